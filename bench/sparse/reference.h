/* A random x, and A·x in higher precision to check results against. */
#ifndef BENCH_SPARSE_REFERENCE_H
#define BENCH_SPARSE_REFERENCE_H

#include "bench/sparse/matrices.h"

/* x and y have `vectors` columns, and are stored by rows. */
typedef struct reference {
    const host_matrix *matrix;
    rafter_arithmetic type;
    size_t vectors;
    size_t x_bytes, y_bytes;
    void *x;
    double *y;
    double *tolerances; /* 1e-5 in f32 or 1e-12 in f64, of the sum of the terms' magnitudes */
} reference;

reference make_reference(const host_matrix *matrix, rafter_arithmetic type, size_t vectors);
void free_reference(reference *r);

/* Whether `y`, of the reference's type, is right. If not, it says so, naming `maker`. */
bool agrees(const reference *r, const void *y, const char *maker);

#endif
