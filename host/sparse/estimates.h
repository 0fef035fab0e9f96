/* The untuned choice: a scheme for each method, from the matrix's census and the device's size. */
#ifndef RF_SPARSE_ESTIMATES_H
#define RF_SPARSE_ESTIMATES_H

#include "host/sparse/scheme.h"

bool rf_method_suits(const rf_problem *problem, rf_method method);

/* The one by which the device multiplies the merged format. */
rf_method rf_merged_method(const rf_problem *problem);

int rf_best_value_coding(const rf_sparse_job *job);

/* Those that are expected to pay, for this matrix on this device. */
rf_savings rf_best_savings(const rf_problem *problem);

/* The methods on CSR ignore the savings. */
rf_scheme rf_estimate_scheme(const rf_problem *problem, rf_method method, rf_savings savings);

#endif
