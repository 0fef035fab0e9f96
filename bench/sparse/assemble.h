/* Two ways to make sorted CSR on all cores. */
#ifndef BENCH_SPARSE_ASSEMBLE_H
#define BENCH_SPARSE_ASSEMBLE_H

#include "bench/sparse/matrices.h"

constexpr int LONGEST_LISTED_ROW = 256;
constexpr int ROWS_PER_CHUNK = 2048;
constexpr int ITEMS_PER_CHUNK = 1 << 16;

/* Writes a row's columns, in any order and perhaps repeated, and returns how many. */
typedef int row_lister(const void *context, int32_t row, int32_t columns[LONGEST_LISTED_ROW]);

/* A square pattern, without values. */
host_matrix assemble_rows(int32_t rows, row_lister *list, const void *context);

/* From COO in the host's memory. Repeated entries become one; f64 values, if there are any, add. */
host_matrix assemble_entries(const rafter_matrix *entries);

/* Turns counts[1..count] into offsets, and returns the last. */
int32_t accumulate(int32_t *counts, size_t count);

#endif
