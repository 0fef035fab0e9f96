/* A product that is to be planned: its matrix on the device, and the problem that the tuner sees.
 */
#ifndef RF_SPARSE_JOB_H
#define RF_SPARSE_JOB_H

#include "host/sparse/census.h"
#include "tuner/problem.h"

#include <rafter/spmv.h>

typedef struct rf_product rf_product;

typedef struct rf_sparse_job {
    rf_workshop *shop;
    rf_csr matrix;
    rf_matrix_census census;
    uint32_t vectors;
    bool values_change;
    bool repays_conversion;
    const rf_product *predecessor; /* has the structure that is wanted, with other values */
} rf_sparse_job;

/* The caller closes the workshop, which starts zeroed, on failure too. */
rafter_status rf_sparse_job_make(rf_sparse_job *job, rf_workshop *shop, rafter_device *device,
                                 const rafter_matrix *matrix, const rafter_spmv_options *options);

/* Gives back the memory of the matrix and its census, and keeps their figures. */
void rf_sparse_job_release(rf_sparse_job *job);

/* It borrows the job. */
rf_problem rf_sparse_problem(const rf_sparse_job *job);

static inline double rf_mean_length(const rf_csr *matrix) {
    return (double)matrix->entries / RF_MAX(matrix->rows, 1);
}

#endif
