/* The tables of the sparse benchmarks. */
#ifndef BENCH_SPARSE_SUITES_H
#define BENCH_SPARSE_SUITES_H

#include "bench/sparse/product.h"
#include "bench/sparse/request.h"

/* `peers` ends with one that has no name. Returns the exit status: 1 if a result was wrong, or a
 * product could not be planned or tuned. */
int run_suite(const request *r, const testbed *bed, const peer *peers);

#endif
