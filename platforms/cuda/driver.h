/* The part of CUDA's driver API that Rafter uses. It is declared here and loaded at run time, so
 * that Rafter builds and runs without CUDA. Handles are `void *`, and addresses too. */
#ifndef RF_CUDA_DRIVER_H
#define RF_CUDA_DRIVER_H

#include "base/error.h"

#include <stddef.h>

typedef struct rf_cuda_launch_attribute {
    int id;
    union {
        int flag;
        alignas(8) char room[64];
    };
} rf_cuda_launch_attribute;

typedef struct rf_cuda_launch_config {
    unsigned groups[3], group_size[3];
    unsigned shared_bytes;
    void *stream;
    const rf_cuda_launch_attribute *attributes;
    unsigned attribute_count;
} rf_cuda_launch_config;

/* X(name, the suffix of its symbol, parameters) */
#define RF_CUDA_FUNCTIONS(X)                                                                     \
    X(cuInit, , unsigned flags)                                                                  \
    X(cuDriverGetVersion, , int *version)                                                        \
    X(cuGetErrorName, , int code, const char **name)                                             \
    X(cuGetErrorString, , int code, const char **text)                                           \
    X(cuDeviceGetCount, , int *count)                                                            \
    X(cuDeviceGet, , int *device, int ordinal)                                                   \
    X(cuDeviceGetName, , char *name, int room, int device)                                       \
    X(cuDeviceGetAttribute, , int *value, int attribute, int device)                             \
    X(cuDeviceTotalMem, _v2, size_t *bytes, int device)                                          \
    X(cuDevicePrimaryCtxRetain, , void **context, int device)                                    \
    X(cuDevicePrimaryCtxRelease, _v2, int device)                                                \
    X(cuCtxPushCurrent, _v2, void *context)                                                      \
    X(cuCtxPopCurrent, _v2, void **context)                                                      \
    X(cuStreamCreate, , void **stream, unsigned flags)                                           \
    X(cuStreamDestroy, _v2, void *stream)                                                        \
    X(cuStreamGetCtx, , void *stream, void **context)                                            \
    X(cuCtxSynchronize, , void)                                                                  \
    X(cuStreamSynchronize, , void *stream)                                                       \
    X(cuStreamWaitEvent, , void *stream, void *event, unsigned flags)                            \
    X(cuStreamIsCapturing, , void *stream, int *state)                                           \
    X(cuStreamBeginCapture, _v2, void *stream, int mode)                                         \
    X(cuStreamEndCapture, , void *stream, void **graph)                                          \
    X(cuGraphInstantiateWithFlags, , void **executable, void *graph, unsigned long long flags)   \
    X(cuGraphLaunch, , void *executable, void *stream)                                           \
    X(cuGraphExecDestroy, , void *executable)                                                    \
    X(cuGraphDestroy, , void *graph)                                                             \
    X(cuMemAlloc, _v2, void **address, size_t bytes)                                             \
    X(cuMemFree, _v2, void *address)                                                             \
    X(cuMemHostAlloc, , void **host, size_t bytes, unsigned flags)                               \
    X(cuMemFreeHost, , void *host)                                                               \
    X(cuMemcpyHtoDAsync, _v2, void *to, const void *from, size_t bytes, void *stream)            \
    X(cuMemcpyDtoHAsync, _v2, void *to, const void *from, size_t bytes, void *stream)            \
    X(cuMemcpyDtoDAsync, _v2, void *to, const void *from, size_t bytes, void *stream)            \
    X(cuMemsetD32Async, , void *to, unsigned word, size_t words, void *stream)                   \
    X(cuPointerGetAttributes, , unsigned count, int *attributes, void **values, const void *of)  \
    X(cuEventCreate, , void **event, unsigned flags)                                             \
    X(cuEventRecord, , void *event, void *stream)                                                \
    X(cuEventSynchronize, , void *event)                                                         \
    X(cuEventElapsedTime, , float *milliseconds, void *start, void *end)                         \
    X(cuEventDestroy, _v2, void *event)                                                          \
    X(cuModuleLoadData, , void **module, const void *image)                                      \
    X(cuModuleUnload, , void *module)                                                            \
    X(cuModuleGetFunction, , void **function, void *module, const char *name)                    \
    X(cuFuncGetAttribute, , int *value, int attribute, void *function)                           \
    X(cuFuncSetAttribute, , void *function, int attribute, int value)                            \
    X(cuLaunchKernelEx, , const rf_cuda_launch_config *config, void *function, void **arguments, \
      void **extra)

#define RF_DECLARE_POINTER(name, suffix, ...) int (*name)(__VA_ARGS__);

/* Set once rf_cuda_load_driver has succeeded. */
extern struct rf_cuda_driver {
    RF_CUDA_FUNCTIONS(RF_DECLARE_POINTER)
} rf_cuda;

constexpr int CUDA_ERROR_OUT_OF_MEMORY = 2;
constexpr int CUDA_ERROR_NOT_FOUND = 500;
constexpr int CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES = 701;

constexpr int CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 1;
constexpr int CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT = 16;
constexpr int CU_DEVICE_ATTRIBUTE_INTEGRATED = 18;
constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75;
constexpr int CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76;
constexpr int CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97;

constexpr int CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0;
constexpr int CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1;
constexpr int CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8;

constexpr int CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2;
constexpr int CU_POINTER_ATTRIBUTE_IS_MANAGED = 8;
constexpr int CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9;
constexpr int CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11;
constexpr int CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12;
constexpr int CU_MEMORYTYPE_DEVICE = 2;

constexpr int CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6;
constexpr int CU_STREAM_NON_BLOCKING = 1;
constexpr int CU_STREAM_CAPTURE_MODE_RELAXED = 2;
constexpr int CU_EVENT_DISABLE_TIMING = 2;

/* Loads and starts the driver. Gives its CUDA version, as 13000 for 13.0, or 0 without one. */
int rf_cuda_load_driver(void);

/* Turns the result of `call` into a status and a message. */
rafter_status rf_cuda_check(int code, const char *call);

#define RF_CU(function, ...) rf_cuda_check(rf_cuda.function(__VA_ARGS__), #function)

#endif
