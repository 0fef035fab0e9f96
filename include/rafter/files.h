/* Matrices and arrays in files: see docs/matrix-files.md.
 *
 * Matrix Market and .npy files, plain or gzipped, are told apart by their content. Values are
 * converted to `type`, which is RAFTER_F32 or RAFTER_F64. */
#ifndef RAFTER_FILES_H
#define RAFTER_FILES_H

#include <rafter/filter.h>
#include <rafter/matrix.h>

/* Gives COO with 32-bit indices, in the host's memory: both halves of a symmetric matrix, no values
 * for a pattern, and the non-zeros of a dense array. */
RAFTER_API rafter_status rafter_matrix_load(const char *path, rafter_arithmetic type,
                                            rafter_matrix **matrix);

/* Only for a matrix that was loaded. */
RAFTER_API void rafter_matrix_destroy(rafter_matrix *matrix);

enum { RAFTER_MAX_DIMENSIONS = 8 };

typedef struct rafter_shape {
    int dimensions;
    int64_t sizes[RAFTER_MAX_DIMENSIONS];
} rafter_shape;

/* In the host's memory, with the last index running fastest. */
typedef struct rafter_dense {
    rafter_shape shape;
    rafter_arithmetic type;
    void *values;
} rafter_dense;

RAFTER_API rafter_status rafter_dense_load(const char *path, rafter_arithmetic type,
                                           rafter_dense **dense);

/* Only for an array that was loaded. */
RAFTER_API void rafter_dense_destroy(rafter_dense *dense);

/* Writes a .npy file, which appears whole or not at all. */
RAFTER_API rafter_status rafter_dense_save(const rafter_dense *dense, const char *path);

/* An array as a filter takes it, in the same order as rafter_dense. */
typedef struct rafter_samples {
    rafter_shape shape;
    rafter_sample_type type;
    void *values;
} rafter_samples;

/* A .npy file of uint8 stays so, and any other gives f32. The caller frees the values. */
RAFTER_API rafter_status rafter_samples_load(const char *path, rafter_samples *samples);

/* As rafter_dense_save. */
RAFTER_API rafter_status rafter_samples_save(const rafter_samples *samples, const char *path);

/* Reads only the header. `entries` is how many a sparse file lists, and 0 for a dense one. */
RAFTER_API rafter_status rafter_file_shape(const char *path, rafter_shape *shape, int64_t *entries);

#endif
