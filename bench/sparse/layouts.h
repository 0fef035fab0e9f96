/* The peers' other ways to store a matrix. */
#ifndef BENCH_SPARSE_LAYOUTS_H
#define BENCH_SPARSE_LAYOUTS_H

#include "bench/sparse/matrices.h"

constexpr int SLICE_ROWS = 32;

typedef struct layout {
    size_t offset_count, index_count, value_count;
    int32_t *offsets, *indices;
    void *values;
} layout;

/* Whether padding each slice's rows to its longest at most doubles the entries. */
bool is_worth_padding(const host_matrix *matrix, size_t slice_rows);

/* Sliced ELLPACK, if that is worth it: each slice is stored by columns, and padded with zeros in
 * column -1. */
bool make_slices(const host_matrix *matrix, rafter_arithmetic type, layout *slices);

/* BSR, with the matrix's own block. */
layout make_blocks(const host_matrix *matrix, rafter_arithmetic type, bool by_columns);

void free_layout(layout *l);

/* Of a dense matrix. The caller frees it. */
void *transposed(const void *values, rafter_arithmetic type, size_t rows, size_t columns);

#endif
