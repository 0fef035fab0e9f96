/* The conjugate-gradient method, for a symmetric positive definite matrix. */
#ifndef EXAMPLES_CG_H
#define EXAMPLES_CG_H

#include <rafter/rafter.h>

/* The host waits for the device, to read the residual, once in so many iterations. */
constexpr int CG_CHECK_INTERVAL = 10;

typedef struct cg_solver {
    rafter_arithmetic type;
    rafter_spmv *product;
    rafter_vectors *vectors;
    rafter_buffer *residual, *direction, *image; /* r, p and A·p */
    rafter_buffer *scalars;
} cg_solver;

typedef struct cg_outcome {
    int iterations;
    double residual; /* |r| / |b|, of the r that the iterations carry along; NaN if they diverge */
} cg_outcome;

/* Destroy the solver after a failure too. */
rafter_status cg_create(rafter_device *device, const rafter_matrix *matrix, cg_solver *solver);
void cg_destroy(cg_solver *solver);

/* Solves A·x = b from x = 0, until the residual is within `tolerance` or the iterations run out. */
rafter_status cg_solve(const cg_solver *solver, const rafter_buffer *b, rafter_buffer *x,
                       double tolerance, int max_iterations, cg_outcome *outcome);

/* |b - A·x| / |b|, computed anew. */
rafter_status cg_true_residual(const cg_solver *solver, const rafter_buffer *b,
                               const rafter_buffer *x, double *residual);

/* Waits for the device. */
rafter_status read_scalar(rafter_scalar scalar, rafter_arithmetic type, double *value);

#endif
