/* NVRTC and the other parts of the CUDA toolkit, which the driver does not bring. */
#ifndef RF_CUDA_TOOLKIT_H
#define RF_CUDA_TOOLKIT_H

#include "platforms/cuda/driver.h"

#include <limits.h>
#include <stdbool.h>

#define RF_NVRTC_FUNCTIONS(X)                                                                     \
    X(nvrtcVersion, , int *major, int *minor)                                                     \
    X(nvrtcGetNumSupportedArchs, , int *count)                                                    \
    X(nvrtcGetSupportedArchs, , int *capabilities)                                                \
    X(nvrtcCreateProgram, , void **program, const char *text, const char *name, int header_count, \
      const char *const *headers, const char *const *header_names)                                \
    X(nvrtcDestroyProgram, , void **program)                                                      \
    X(nvrtcAddNameExpression, , void *program, const char *expression)                            \
    X(nvrtcCompileProgram, , void *program, int option_count, const char *const *options)         \
    X(nvrtcGetLoweredName, , void *program, const char *expression, const char **symbol)          \
    X(nvrtcGetProgramLogSize, , void *program, size_t *bytes)                                     \
    X(nvrtcGetProgramLog, , void *program, char *log)                                             \
    X(nvrtcGetCUBINSize, , void *program, size_t *bytes)                                          \
    X(nvrtcGetCUBIN, , void *program, char *cubin)

/* Set once rf_nvrtc_load has succeeded. */
extern struct rf_nvrtc {
    RF_NVRTC_FUNCTIONS(RF_DECLARE_POINTER)
    int major, minor;
    char folder[PATH_MAX]; /* of the library, with a slash at its end */
} rf_nvrtc;

/* Takes the newest NVRTC up to that major version: a driver cannot load a later one's code. */
bool rf_nvrtc_load(int latest_major);

/* `capability` is 90 for compute capability 9.0. */
bool rf_nvrtc_supports(int capability);

/* dlopen for a library of the toolkit, such as "cublas". */
void *rf_toolkit_open(const char *name, int major);

#endif
