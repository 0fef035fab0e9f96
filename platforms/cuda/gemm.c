/* GEMM from cuBLAS, loaded at first use. */
#include "platforms/cuda/cuda.h"
#include "platforms/cuda/toolkit.h"
#include "platforms/library.h"

#include <pthread.h>

constexpr int NO_TRANSPOSE = 0;

static int (*create)(void **handle);
static int (*destroy)(void *handle);
static int (*set_stream)(void *handle, void *stream);
static int (*sgemm)(void *handle, int transpose_a, int transpose_b, int64_t m, int64_t n, int64_t k,
                    const float *alpha, const void *a, int64_t a_stride, const void *b,
                    int64_t b_stride, const float *beta, void *c, int64_t c_stride);
static bool is_installed;

static void load_cublas(void) {
    const rf_import imports[] = {{"cublasCreate_v2", &create},
                                 {"cublasDestroy_v2", &destroy},
                                 {"cublasSetStream_v2", &set_stream},
                                 {"cublasSgemm_v2_64", &sgemm},
                                 {}};
    is_installed = rf_import_all(rf_toolkit_open("cublas", rf_nvrtc.major), imports);
}

/* cuBLAS is column-major, so it is asked for the transposed product. */
static int multiply(rf_cuda_queue *queue, const rf_gemm *product) {
    const int64_t m = (int64_t)product->m;
    const int64_t n = (int64_t)product->n;
    const int64_t k = (int64_t)product->k;
    int code = queue->blas ? 0 : create(&queue->blas);
    if (!code)
        code = set_stream(queue->blas, queue->stream);
    return code ? code
                : sgemm(queue->blas, NO_TRANSPOSE, NO_TRANSPOSE, n, m, k, &product->alpha,
                        product->b, n, product->a, k, &product->beta, product->c, n);
}

rafter_status rf_cuda_gemm(rf_queue *queue, const rf_gemm *product) {
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    pthread_once(&loaded, load_cublas);
    if (!is_installed)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "cuBLAS (libcublas.so.%d) is not installed",
                       rf_nvrtc.major);
    rf_cuda_queue *cuda = (rf_cuda_queue *)queue;
    rf_cuda_enter(cuda->device);
    const int code = multiply(cuda, product);
    return rf_cuda_leave(code ? RF_FAIL(RAFTER_ERROR_DEVICE, "cuBLAS failed with status %d", code)
                              : RAFTER_OK);
}

void rf_cuda_release_blas(rf_cuda_queue *queue) {
    rf_cuda_release(queue->device, destroy, queue->blas);
}
