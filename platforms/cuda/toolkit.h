/* NVRTC and the other parts of the CUDA toolkit, which the driver does not bring. */
#ifndef RF_CUDA_TOOLKIT_H
#define RF_CUDA_TOOLKIT_H

#include "platforms/cuda/driver.h"

#include <limits.h>
#include <stdint.h>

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
    X(nvrtcGetPTXSize, , void *program, size_t *bytes)                                            \
    X(nvrtcGetPTX, , void *program, char *ptx)                                                    \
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

#define RF_NVJITLINK_FUNCTIONS(X)                                                    \
    X(nvJitLinkVersion, , unsigned *major, unsigned *minor)                          \
    X(nvJitLinkCreate, , void **linker, uint32_t option_count, const char **options) \
    X(nvJitLinkDestroy, , void **linker)                                             \
    X(nvJitLinkAddData, , void *linker, int kind, const void *data, size_t bytes,    \
      const char *name)                                                              \
    X(nvJitLinkComplete, , void *linker)                                             \
    X(nvJitLinkGetLinkedCubinSize, , void *linker, size_t *bytes)                    \
    X(nvJitLinkGetLinkedCubin, , void *linker, char *cubin)                          \
    X(nvJitLinkGetErrorLogSize, , void *linker, size_t *bytes)                       \
    X(nvJitLinkGetErrorLog, , void *linker, char *log)                               \
    X(nvJitLinkGetInfoLogSize, , void *linker, size_t *bytes)                        \
    X(nvJitLinkGetInfoLog, , void *linker, char *log)

extern struct rf_nvjitlink {
    RF_NVJITLINK_FUNCTIONS(RF_DECLARE_POINTER)
} rf_nvjitlink;

/* Whether there is one that reads the PTX of the NVRTC that is loaded. Any thread may ask. */
bool rf_nvjitlink_load(void);

/* dlopen for a library of the toolkit, such as "cublas". */
void *rf_toolkit_open(const char *name, int major);

#endif
