/* The device interface on CUDA's driver API. */
#include "platforms/cuda/cuda.h"

#include <stdlib.h>

/* A call that ends with the queue's stream. */
#define ON_STREAM(queue, function, ...)                                 \
    RF_CU_ON(((rf_cuda_queue *)(queue))->device, function, __VA_ARGS__, \
             ((rf_cuda_queue *)(queue))->stream)

/* Contexts and queues */

static rafter_status context_create(const rf_device_entry *entry, rf_context **context) {
    rf_cuda_device *device = (rf_cuda_device *)entry->id;
    void *primary;
    RF_TRY(RF_CU(cuDevicePrimaryCtxRetain, &primary, device->handle));
    device->context = primary;
    *context = (rf_context *)device;
    return RAFTER_OK;
}

static void context_destroy(rf_context *context) {
    if (context)
        rf_cuda.cuDevicePrimaryCtxRelease(((rf_cuda_device *)context)->handle);
}

static bool same_context(const rf_context *one, const rf_context *other) {
    return one == other;
}

static rafter_status queue_create(rf_context *context, bool timed, rf_queue **queue) {
    rf_cuda_queue *made = malloc(sizeof *made);
    if (!made)
        return RF_OUT_OF_MEMORY();
    *made = (rf_cuda_queue){.device = (rf_cuda_device *)context, .is_timed = timed};
    const rafter_status status =
        RF_CU_ON(context, cuStreamCreate, &made->stream, CU_STREAM_NON_BLOCKING);
    if (status)
        free(made);
    else
        *queue = (rf_queue *)made;
    return status;
}

static void queue_destroy(rf_queue *queue) {
    rf_cuda_queue *cuda = (rf_cuda_queue *)queue;
    if (!cuda)
        return;
    rf_cuda_release_blas(cuda);
    if (!cuda->is_borrowed) {
        rf_cuda_enter(cuda->device);
        rf_cuda.cuStreamSynchronize(cuda->stream);
        rf_cuda.cuStreamDestroy(cuda->stream);
        rf_cuda_leave(RAFTER_OK);
    }
    free(cuda);
}

/* The driver submits work as it is queued. */
static rafter_status flush(rf_queue *queue) {
    (void)queue;
    return RAFTER_OK;
}

static rafter_status finish(rf_queue *queue) {
    const rf_cuda_queue *cuda = (rf_cuda_queue *)queue;
    return RF_CU_ON(cuda->device, cuStreamSynchronize, cuda->stream);
}

static rafter_status finish_former(rf_queue *queue) {
    const rf_cuda_queue *cuda = (rf_cuda_queue *)queue;
    return cuda->is_borrowed ? RF_CU_ON(cuda->device, cuCtxSynchronize, ) : finish(queue);
}

/* Memory */

static rafter_status memory_create(rf_context *context, size_t bytes, rf_memory **memory) {
    void *address = nullptr;
    const rafter_status status = RF_CU_ON(context, cuMemAlloc, &address, bytes);
    *memory = address;
    return status;
}

/* The driver first waits for the device's work. */
static void memory_destroy(rf_context *context, rf_memory *memory) {
    rf_cuda_release(context, rf_cuda.cuMemFree, memory);
}

static rafter_status memory_slice(rf_memory *whole, size_t offset, size_t bytes, rf_memory **part) {
    (void)bytes;
    *part = (rf_memory *)((char *)whole + offset);
    return RAFTER_OK;
}

static void view_destroy(rf_memory *view) {
    (void)view;
}

static rafter_status pinned_create(rf_context *context, size_t bytes, rf_pinned *pinned) {
    return RF_CU_ON(context, cuMemHostAlloc, &pinned->host, bytes, 0);
}

static void pinned_destroy(rf_context *context, rf_pinned pinned) {
    rf_cuda_release(context, rf_cuda.cuMemFreeHost, pinned.host);
}

static rafter_status write_memory(rf_queue *queue, rf_memory *to, size_t offset, const void *from,
                                  size_t bytes) {
    return ON_STREAM(queue, cuMemcpyHtoDAsync, (char *)to + offset, from, bytes);
}

static rafter_status read_memory(rf_queue *queue, rf_memory *from, size_t offset, void *to,
                                 size_t bytes) {
    return ON_STREAM(queue, cuMemcpyDtoHAsync, to, (char *)from + offset, bytes);
}

static rafter_status copy(rf_queue *queue, rf_memory *to, rf_memory *from, size_t bytes) {
    return ON_STREAM(queue, cuMemcpyDtoDAsync, to, from, bytes);
}

static rafter_status fill(rf_queue *queue, rf_memory *memory, uint32_t word, size_t words) {
    return ON_STREAM(queue, cuMemsetD32Async, memory, word, words);
}

/* Events */

typedef struct marker {
    const rf_cuda_device *device;
    void *event;
} marker;

static void event_destroy(rf_event *event) {
    marker *mark = (marker *)event;
    if (mark)
        rf_cuda_release(mark->device, rf_cuda.cuEventDestroy, mark->event);
    free(mark);
}

static rafter_status event_record(rf_queue *queue, rf_event **event) {
    const rf_cuda_queue *cuda = (rf_cuda_queue *)queue;
    marker *mark = calloc(1, sizeof *mark);
    if (!mark)
        return RF_OUT_OF_MEMORY();
    mark->device = cuda->device;
    rafter_status status = RF_CU_ON(cuda->device, cuEventCreate, &mark->event,
                                    cuda->is_timed ? 0 : CU_EVENT_DISABLE_TIMING);
    if (!status)
        status = ON_STREAM(queue, cuEventRecord, mark->event);
    if (status)
        event_destroy((rf_event *)mark);
    else
        *event = (rf_event *)mark;
    return status;
}

static rafter_status event_wait(rf_event *event) {
    const marker *mark = (marker *)event;
    return RF_CU_ON(mark->device, cuEventSynchronize, mark->event);
}

static rafter_status queue_after(rf_queue *queue, rf_event *event) {
    const rf_cuda_queue *cuda = (rf_cuda_queue *)queue;
    return RF_CU_ON(cuda->device, cuStreamWaitEvent, cuda->stream, ((marker *)event)->event, 0);
}

static rafter_status event_elapsed(rf_event *start, rf_event *end, double *seconds) {
    const marker *from = (marker *)start;
    float milliseconds;
    RF_TRY(event_wait(end));
    RF_TRY(RF_CU_ON(from->device, cuEventElapsedTime, &milliseconds, from->event,
                    ((marker *)end)->event));
    *seconds = milliseconds * 1e-3;
    return RAFTER_OK;
}

/* A function belongs to its module. */
static void kernel_destroy(rf_kernel *kernel) {
    (void)kernel;
}

const rf_backend rf_cuda_backend = {
    .language = RF_CUDA_CPP,
    .enumerate = rf_cuda_enumerate,
    .context_create = context_create,
    .context_destroy = context_destroy,
    .same_context = same_context,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .flush = flush,
    .finish = finish,
    .finish_former = finish_former,
    .is_capturing = rf_cuda_is_capturing,
    .memory_create = memory_create,
    .memory_destroy = memory_destroy,
    .memory_slice = memory_slice,
    .view_destroy = view_destroy,
    .pinned_create = pinned_create,
    .pinned_destroy = pinned_destroy,
    .write = write_memory,
    .read = read_memory,
    .copy = copy,
    .fill = fill,
    .event_record = event_record,
    .event_wait = event_wait,
    .queue_after = queue_after,
    .event_elapsed = event_elapsed,
    .event_destroy = event_destroy,
    .module_build = rf_cuda_module_build,
    .module_export = rf_cuda_module_export,
    .module_load = rf_cuda_module_load,
    .module_destroy = rf_cuda_module_destroy,
    .module_usage = rf_cuda_module_usage,
    .kernel_create = rf_cuda_kernel_create,
    .kernel_destroy = kernel_destroy,
    .launch = rf_cuda_launch,
    .graph_create = rf_cuda_graph_create,
    .graph_launch = rf_cuda_graph_launch,
    .graph_destroy = rf_cuda_graph_destroy,
    .gemm = rf_cuda_gemm,
};
