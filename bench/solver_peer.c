#include "bench/solver_peer.h"

#include "base/array.h"
#include "bench/check.h"
#include "bench/cuda_stream.h"
#include "examples/reals.h"

#include <cuda_runtime_api.h>
#include <math.h>

enum { EVEN_SQUARE, ODD_SQUARE, CURVATURE, SCALAR_COUNT };

/* With a workspace of its own, cuBLAS puts no allocations into graphs. */
constexpr int BLAS_WORKSPACE_BYTES = 32 << 20;

/* In all three libraries, 0 is success. */
static void expect_success(int status, const char *call) {
    if (status != 0)
        GIVE_UP("%s failed with the status %d", call, status);
}

#define CUDA(function, ...) expect_success((int)function(__VA_ARGS__), #function)

#define BLAS(v, name, ...)                                                     \
    ((v)->type == RAFTER_F64 ? CUDA(cublasD##name, (v)->on->blas, __VA_ARGS__) \
                             : CUDA(cublasS##name, (v)->on->blas, __VA_ARGS__))

gpu open_gpu(void) {
    gpu on = {.bed = open_testbed("cuda")};
    CUDA(cublasCreate, &on.blas);
    CUDA(cublasSetStream, on.blas, on.bed.stream);
    on.blas_workspace = allocate_on_gpu(BLAS_WORKSPACE_BYTES);
    CUDA(cublasSetWorkspace, on.blas, on.blas_workspace, BLAS_WORKSPACE_BYTES);
    CUDA(cublasSetPointerMode, on.blas, CUBLAS_POINTER_MODE_DEVICE);
    CUDA(cusparseCreate, &on.sparse);
    CUDA(cusparseSetStream, on.sparse, on.bed.stream);
    return on;
}

void close_gpu(gpu *on) {
    CUDA(cusparseDestroy, on->sparse);
    CUDA(cublasDestroy, on->blas);
    free_on_gpu(on->blas_workspace);
    close_testbed(&on->bed);
}

void blas_dot(const blas_vectors *v, const void *x, const void *y, void *result) {
    BLAS(v, dot, v->length, x, 1, y, 1, result);
}

void blas_norm(const blas_vectors *v, const void *x, void *result) {
    BLAS(v, nrm2, v->length, x, 1, result);
}

void blas_axpy(const blas_vectors *v, const void *alpha, const void *x, void *y) {
    BLAS(v, axpy, v->length, alpha, x, 1, y, 1);
}

void blas_axpby(const blas_vectors *v, const void *alpha, const void *x, const void *beta,
                void *y) {
    const int rows = v->geam_rows;
    if (rows > 0) {
        BLAS(v, geam, CUBLAS_OP_N, CUBLAS_OP_N, rows, v->length / rows, alpha, x, rows, beta, y,
             rows, y, rows);
    } else {
        BLAS(v, scal, v->length, beta, y, 1);
        blas_axpy(v, alpha, x, y);
    }
}

static cudaDataType data_type(const blas_vectors *v) {
    return v->type == RAFTER_F64 ? CUDA_R_64F : CUDA_R_32F;
}

/* cuSPARSE takes these from the host, where it can see that they are 1 and 0. */
static const void *host_constant(const blas_vectors *v, int value) {
    static const float singles[] = {0, 1};
    static const double doubles[] = {0, 1};
    return v->type == RAFTER_F64 ? (const void *)&doubles[value] : &singles[value];
}

/* Its three calls for image = A·direction differ only in their last argument. */
#define SPMV(function, s, last)                                                                  \
    CUDA(function, (s)->vectors.on->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE,                    \
         host_constant(&(s)->vectors, 1), (s)->matrix, (s)->input,                               \
         host_constant(&(s)->vectors, 0), (s)->output, data_type(&(s)->vectors), (s)->algorithm, \
         last)

peer_solver peer_create(blas_vectors vectors, const shared_csr *csr, cusparseSpMVAlg_t algorithm,
                        rafter_vectors *divider) {
    const gpu *on = vectors.on;
    const size_t size = real_bytes(vectors.type);
    const size_t bytes = (size_t)vectors.length * size;
    const void *signs =
        vectors.type == RAFTER_F64 ? (const void *)(const double[]){1, -1} : (const float[]){1, -1};
    peer_solver solver = {.vectors = vectors,
                          .algorithm = algorithm,
                          .residual = upload(&on->bed, nullptr, bytes),
                          .direction = upload(&on->bed, nullptr, bytes),
                          .image = upload(&on->bed, nullptr, bytes),
                          .scalars = upload(&on->bed, nullptr, SCALAR_COUNT * size),
                          .signs = upload(&on->bed, signs, 2 * size),
                          .ratios = upload(&on->bed, nullptr, 2 * size),
                          .divider = divider};
    const cudaDataType type = data_type(&vectors);
    fill_on_gpu(on->bed.stream, solver.image.address, 0, bytes);
    CUDA(cusparseCreateCsr, &solver.matrix, csr->matrix.rows, csr->matrix.columns,
         csr->matrix.entries, csr->offsets.address, csr->columns.address, csr->values.address,
         CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type);
    CUDA(cusparseCreateDnVec, &solver.input, vectors.length, solver.direction.address, type);
    CUDA(cusparseCreateDnVec, &solver.output, vectors.length, solver.image.address, type);
    size_t workspace_bytes = 0;
    SPMV(cusparseSpMV_bufferSize, &solver, &workspace_bytes);
    solver.workspace = upload(&on->bed, nullptr, workspace_bytes);
    SPMV(cusparseSpMV_preprocess, &solver, solver.workspace.address);
    return solver;
}

void peer_destroy(peer_solver *solver) {
    wait_for(&solver->vectors.on->bed);
    CUDA(cusparseDestroySpMat, solver->matrix);
    CUDA(cusparseDestroyDnVec, solver->input);
    CUDA(cusparseDestroyDnVec, solver->output);
    device_array arrays[] = {solver->workspace, solver->residual, solver->direction, solver->image,
                             solver->scalars,   solver->signs,    solver->ratios};
    for (size_t i = 0; i < RF_COUNT(arrays); i++)
        free_array(&arrays[i]);
}

static void *element(const peer_solver *solver, device_array array, int index) {
    return (char *)array.address + (size_t)index * real_bytes(solver->vectors.type);
}

/* One launch, which leaves the ratio and its negative in `ratios`. */
static void divide(const peer_solver *solver, int dividend, int divisor) {
    rafter_buffer *scalars = solver->scalars.buffer;
    const rafter_coefficient ratio = {1, {scalars, dividend}, {scalars, divisor}};
    check(rafter_vectors_axpby(solver->divider, ratio, solver->signs.buffer,
                               (rafter_coefficient){.constant = 0}, solver->ratios.buffer));
}

static int square_after(int iterations) {
    return iterations % 2 ? ODD_SQUARE : EVEN_SQUARE;
}

static void iterate(const peer_solver *solver, int iteration, void *x) {
    const blas_vectors *v = &solver->vectors;
    void *residual = solver->residual.address;
    void *direction = solver->direction.address;
    const void *image = solver->image.address;
    const int old_square = square_after(iteration);
    const int new_square = square_after(iteration + 1);
    SPMV(cusparseSpMV, solver, solver->workspace.address);
    blas_dot(v, direction, image, element(solver, solver->scalars, CURVATURE));
    divide(solver, old_square, CURVATURE);
    blas_axpy(v, element(solver, solver->ratios, 0), direction, x);
    blas_axpy(v, element(solver, solver->ratios, 1), image, residual);
    blas_dot(v, residual, residual, element(solver, solver->scalars, new_square));
    divide(solver, new_square, old_square);
    blas_axpby(v, solver->signs.address, residual, solver->ratios.address, direction);
}

static double read_square(const peer_solver *solver, int iterations) {
    double square;
    const rafter_scalar place = {solver->scalars.buffer, square_after(iterations)};
    check(read_scalar(place, solver->vectors.type, &square));
    return square;
}

cg_outcome peer_solve(const peer_solver *solver, const void *b, void *x, double tolerance,
                      int max_iterations) {
    const blas_vectors *v = &solver->vectors;
    const size_t bytes = (size_t)v->length * real_bytes(v->type);
    cudaStream_t stream = v->on->bed.stream;
    fill_on_gpu(stream, x, 0, bytes);
    CUDA(cudaMemcpyAsync, solver->direction.address, b, bytes, cudaMemcpyDeviceToDevice, stream);
    CUDA(cudaMemcpyAsync, solver->residual.address, b, bytes, cudaMemcpyDeviceToDevice, stream);
    blas_dot(v, b, b, element(solver, solver->scalars, square_after(0)));
    const double start = read_square(solver, 0);
    cg_outcome outcome = {.residual = 1};
    while (outcome.residual > tolerance && outcome.iterations < max_iterations) {
        for (int i = 0; i < CG_CHECK_INTERVAL && outcome.iterations < max_iterations; i++)
            iterate(solver, outcome.iterations++, x);
        outcome.residual = sqrt(read_square(solver, outcome.iterations) / start);
    }
    return outcome;
}
