/* The algorithms of the sparse products. */
#ifndef RF_SPARSE_ALGORITHMS_H
#define RF_SPARSE_ALGORITHMS_H

#include "host/sparse/scheme.h"

/* On CSR as it is: */
extern const rf_sparse_algorithm rf_rows, rf_merge_path, rf_dense_rows;
/* On the merged format: */
extern const rf_sparse_algorithm rf_merged, rf_merged_vectors, rf_dense;

enum { RF_LONGEST_RUN = 4096 };
#define RF_OVERLAP RF_PARAMETER("overlap", 0, 1, 2)
#define RF_RUNS RF_PARAMETER("run", 1, 4, 16, 64, 256, 1024, RF_LONGEST_RUN)

/* A run of the `items` that gives each core several groups, if the `terms` repay waking it. */
int rf_cpu_run(const rf_problem *problem, double items, double terms);

/* The most columns of a dense x that one load can take. */
int rf_widest_spread(const rf_sparse_job *job);

/* Those that are expected to pay, for this matrix on this device. */
rf_savings rf_best_savings(const rf_problem *problem);

/* The estimate of the device's algorithm on the merged format, for other savings than the best. */
rf_configuration rf_estimate_with(const rf_problem *problem, rf_savings savings);

/* Gives a configuration on the merged format the best coding for the job's values. */
void rf_fit_value_coding(const rf_sparse_job *job, rf_configuration *configuration);

#endif
