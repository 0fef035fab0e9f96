#include "platforms/cuda/driver.h"

#include "platforms/library.h"

#include <dlfcn.h>

struct rf_cuda_driver rf_cuda;

#define SYMBOL(name, suffix, ...) {#name #suffix, &rf_cuda.name},

int rf_cuda_load_driver(void) {
    const rf_import imports[] = {RF_CUDA_FUNCTIONS(SYMBOL){}};
    int version = 0;
    if (rf_import_all(dlopen("libcuda.so.1", RTLD_LAZY), imports) && !rf_cuda.cuInit(0))
        rf_cuda.cuDriverGetVersion(&version);
    return version;
}

rafter_status rf_cuda_check(int code, const char *call) {
    if (!code)
        return RAFTER_OK;
    const char *name = nullptr;
    const char *text = nullptr;
    rf_cuda.cuGetErrorName(code, &name);
    rf_cuda.cuGetErrorString(code, &text);
    return RF_FAIL(code == CUDA_ERROR_OUT_OF_MEMORY             ? RAFTER_ERROR_MEMORY
                   : code == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ? RAFTER_ERROR_UNSUPPORTED
                                                                : RAFTER_ERROR_DEVICE,
                   "%s failed with %s: %s", call, name ? name : "an unknown error",
                   text ? text : "no cause is given");
}
