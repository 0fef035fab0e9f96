/* What the files of the CUDA back end share.
 *
 * An rf_memory is the device's address itself, so that a launch passes it like any other value. */
#ifndef RF_CUDA_H
#define RF_CUDA_H

#include "platforms/backend.h"
#include "platforms/cuda/driver.h"

/* It is a device's rf_device_id and its rf_context: every handle shares the primary context. */
typedef struct rf_cuda_device {
    int ordinal, handle;
    int capability;
    int local_bytes;
    _Atomic(void *) context; /* while any handle retains it */
} rf_cuda_device;

typedef struct rf_cuda_queue {
    rf_cuda_device *device;
    void *stream;
    bool is_timed, is_borrowed;
    void *blas; /* cuBLAS's handle, from the first product on */
} rf_cuda_queue;

/* Makes the device's context current, and after the call gives the thread its own back. */
#define RF_CU_ON(device, function, ...) \
    (rf_cuda_enter(device), rf_cuda_leave(RF_CU(function, __VA_ARGS__)))

static inline void rf_cuda_enter(const void *device) {
    rf_cuda.cuCtxPushCurrent(((const rf_cuda_device *)device)->context);
}

static inline rafter_status rf_cuda_leave(rafter_status status) {
    rf_cuda.cuCtxPopCurrent(&(void *){});
    return status;
}

/* Releasing is also cleaning up after a failure, so it leaves the thread's message alone. */
static inline void rf_cuda_release(const void *device, int (*function)(void *), void *handle) {
    if (!handle)
        return;
    rf_cuda_enter(device);
    function(handle);
    rf_cuda_leave(RAFTER_OK);
}

size_t rf_cuda_enumerate(rf_device_entry *entries, size_t capacity);

rafter_status rf_cuda_module_build(rf_context *context, const rf_source *source,
                                   rf_module **module);
rafter_status rf_cuda_module_export(rf_module *module, rf_bytes *binary);
rafter_status rf_cuda_module_load(rf_context *context, const rf_source *source, const void *binary,
                                  size_t bytes, rf_module **module);
void rf_cuda_module_destroy(rf_module *module);
rafter_usage rf_cuda_module_usage(const rf_module *module);
rafter_status rf_cuda_kernel_create(rf_context *context, rf_module *module, const char *name,
                                    rf_kernel **kernel, rf_kernel_facts *facts);

rafter_status rf_cuda_launch(rf_queue *queue, const rf_launch *launch);
bool rf_cuda_is_capturing(rf_queue *queue);
rafter_status rf_cuda_graph_create(rf_context *context, const rf_launch *launches, size_t count,
                                   rf_graph **graph);
rafter_status rf_cuda_graph_launch(rf_queue *queue, rf_graph *graph);
void rf_cuda_graph_destroy(rf_context *context, rf_graph *graph);

rafter_status rf_cuda_gemm(rf_queue *queue, const rf_gemm *product);
void rf_cuda_release_blas(rf_cuda_queue *queue);

#endif
