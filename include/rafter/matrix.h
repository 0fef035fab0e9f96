/* Sparse matrices, as callers hold them. */
#ifndef RAFTER_MATRIX_H
#define RAFTER_MATRIX_H

#include <rafter/roofline.h>

/* Of rows, of columns and of entries. */
#define RAFTER_MAX_MATRIX_SIZE INT64_C(2000000000)

/* An array in the host's memory or in a device's: at most one of the two is set. */
typedef struct rafter_array {
    const void *host;
    const rafter_buffer *buffer;
} rafter_array;

typedef enum rafter_matrix_format { RAFTER_CSR, RAFTER_COO } rafter_matrix_format;

typedef enum rafter_index_type { RAFTER_INT32, RAFTER_INT64 } rafter_index_type;

/* Indices count from 0. Entries may come in any order, and repeated ones add up. */
typedef struct rafter_matrix {
    int64_t rows, columns, entries;
    rafter_matrix_format format;
    rafter_index_type index_type;
    rafter_arithmetic value_type; /* RAFTER_F32 or RAFTER_F64 */
    rafter_array row_indices; /* CSR: rows + 1 offsets, from 0 to `entries`. COO: each entry's */
    rafter_array column_indices;
    rafter_array values; /* without any, every entry is 1 */
} rafter_matrix;

#endif
