/* GEMM from CLBlast, loaded at first use, so that Rafter builds and runs without it. */
#include "platforms/library.h"
#include "platforms/opencl/opencl.h"

#include <dlfcn.h>
#include <pthread.h>

/* The values of clblast_c.h, which are those of CBLAS. */
constexpr int ROW_MAJOR = 101;
constexpr int NO_TRANSPOSE = 111;

static int (*sgemm)(int layout, int transpose_a, int transpose_b, size_t m, size_t n, size_t k,
                    float alpha, cl_mem a, size_t a_offset, size_t a_stride, cl_mem b,
                    size_t b_offset, size_t b_stride, float beta, cl_mem c, size_t c_offset,
                    size_t c_stride, cl_command_queue *queue, cl_event *event);

static void load_clblast(void) {
    const rf_import imports[] = {{"CLBlastSgemm", &sgemm}, {}};
    (void)rf_import_all(dlopen("libclblast.so.1", RTLD_NOW | RTLD_LOCAL), imports);
}

rafter_status rf_opencl_gemm(rf_queue *queue, const rf_gemm *product) {
    static pthread_once_t loaded = PTHREAD_ONCE_INIT;
    pthread_once(&loaded, load_clblast);
    if (!sgemm)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "CLBlast (libclblast.so.1) is not installed");
    cl_command_queue native = (cl_command_queue)queue;
    const int code =
        sgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, product->m, product->n, product->k,
              product->alpha, (cl_mem)product->a, 0, product->k, (cl_mem)product->b, 0, product->n,
              product->beta, (cl_mem)product->c, 0, product->n, &native, nullptr);
    return rf_opencl_check(code, "CLBlastSgemm");
}
