/* The caller's own streams and device memory. */
#include "platforms/cuda/cuda.h"
#include "platforms/device.h"

#include <rafter/interop.h>
#include <stdlib.h>

static rafter_status borrow_stream(rafter_device *device, void *stream) {
    rf_cuda_device *cuda = (rf_cuda_device *)device->context;
    void *context;
    RF_TRY(RF_CU_ON(cuda, cuStreamGetCtx, stream, &context));
    if (context != cuda->context)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the stream is not of the primary context of cuda:%d",
                       cuda->ordinal);
    rf_cuda_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return RF_OUT_OF_MEMORY();
    *queue = (rf_cuda_queue){.device = cuda, .stream = stream, .is_borrowed = true};
    device->queue = (rf_queue *)queue;
    return RAFTER_OK;
}

rafter_status rafter_device_from_cuda(int ordinal, struct CUstream_st *stream,
                                      rafter_device **device) {
    RF_REQUIRE(device);
    *device = nullptr;
    char spec[32];
    snprintf(spec, sizeof spec, "cuda:%d", ordinal);
    RF_TRY(rf_device_open_context(spec, RF_CUDA_CPP, device));
    return rf_device_keep_unless(borrow_stream(*device, stream), device);
}

/* A kernel's access to a wrong address would ruin the caller's whole context. */
static rafter_status check_memory(const rf_cuda_device *device, const char *address, size_t bytes) {
    int type = 0;
    int is_managed = 0;
    int ordinal = 0;
    const char *start = nullptr;
    size_t size = 0;
    int attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    void *values[] = {&type, &is_managed, &ordinal, &start, &size};
    RF_TRY(RF_CU_ON(device, cuPointerGetAttributes, RF_COUNT(values), attributes, values, address));
    if (type != CU_MEMORYTYPE_DEVICE || (!is_managed && ordinal != device->ordinal))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%p is no address in the memory of cuda:%d",
                       (const void *)address, device->ordinal);
    const size_t left = size - (size_t)(address - start);
    if (size > 0 && bytes > left)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the allocation has %zu bytes from %p on, not %zu",
                       left, (const void *)address, bytes);
    return RAFTER_OK;
}

rafter_status rafter_buffer_from_cuda(rafter_device *device, void *address, size_t bytes,
                                      rafter_buffer **buffer) {
    RF_REQUIRE(buffer);
    *buffer = nullptr;
    RF_REQUIRE(device);
    RF_TRY(rf_expect_backend(device, "cuda"));
    RF_TRY(check_memory((rf_cuda_device *)device->context, address, bytes));
    return rf_buffer_adopt(
        (rafter_buffer){device, address, bytes, .is_view = true, .address = (uintptr_t)address},
        buffer);
}
