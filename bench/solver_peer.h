/* Conjugate gradients from cuSPARSE and cuBLAS, with every scalar on the device.
 * Any failure ends the program. */
#ifndef BENCH_SOLVER_PEER_H
#define BENCH_SOLVER_PEER_H

#include "bench/testbed.h"
#include "examples/cg.h"

#include <cublas_v2.h>
#include <cusparse.h>

/* Both sides work on its one stream. */
typedef struct gpu {
    testbed bed;
    cublasHandle_t blas;
    void *blas_workspace;
    cusparseHandle_t sparse;
} gpu;

gpu open_gpu(void);
void close_gpu(gpu *on);

typedef struct shared_csr {
    rafter_matrix matrix; /* of the three buffers */
    device_array offsets, columns, values;
} shared_csr;

/* cuBLAS on vectors of one type and length. Scalars are addresses on the device. */
typedef struct blas_vectors {
    const gpu *on;
    rafter_arithmetic type;
    int length;
    /* cuBLAS has no axpby. It is geam, on the vectors as matrices of so many rows, which divide the
     * length; or with 0, scal and axpy. */
    int geam_rows;
} blas_vectors;

void blas_dot(const blas_vectors *v, const void *x, const void *y, void *result);
void blas_norm(const blas_vectors *v, const void *x, void *result);
void blas_axpy(const blas_vectors *v, const void *alpha, const void *x, void *y);
void blas_axpby(const blas_vectors *v, const void *alpha, const void *x, const void *beta, void *y);

typedef struct peer_solver {
    blas_vectors vectors;
    cusparseSpMVAlg_t algorithm;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t input, output;
    device_array workspace, residual, direction, image;
    device_array scalars, signs, ratios; /* the last two are (1, -1) and a multiple of that */
    rafter_vectors *divider;
} peer_solver;

/* Neither library divides two scalars, so programs bring a tiny kernel for that. Here it is an
 * axpby of `divider`, a plan for the length 2. */
peer_solver peer_create(blas_vectors vectors, const shared_csr *csr, cusparseSpMVAlg_t algorithm,
                        rafter_vectors *divider);
void peer_destroy(peer_solver *solver);

/* As cg_solve. */
cg_outcome peer_solve(const peer_solver *solver, const void *b, void *x, double tolerance,
                      int max_iterations);

#endif
