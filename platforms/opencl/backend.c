/* The device interface on OpenCL 1.2. */
#include "platforms/opencl/opencl.h"

#include <stdlib.h>
#include <string.h>

/* Contexts and queues */

static rafter_status queue_create(rf_context *context, bool timed, rf_queue **queue) {
    const rf_opencl_context *cl = (rf_opencl_context *)context;
    cl_int code;
    *queue = (rf_queue *)clCreateCommandQueue(cl->context, cl->device,
                                              timed ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    return rf_opencl_check(code, "clCreateCommandQueue");
}

static void queue_destroy(rf_queue *queue) {
    if (!queue)
        return;
    clFinish((cl_command_queue)queue);
    clReleaseCommandQueue((cl_command_queue)queue);
}

static rafter_status flush(rf_queue *queue) {
    return RF_CL(clFlush, (cl_command_queue)queue);
}

static rafter_status finish(rf_queue *queue) {
    return RF_CL(clFinish, (cl_command_queue)queue);
}

static bool is_capturing(rf_queue *queue) {
    (void)queue;
    return false;
}

static void context_destroy(rf_context *context) {
    rf_opencl_context *cl = (rf_opencl_context *)context;
    if (!cl)
        return;
    queue_destroy((rf_queue *)cl->mapping_queue);
    clReleaseContext(cl->context);
    free(cl);
}

rafter_status rf_opencl_context_retain(cl_context native, cl_device_id device,
                                       rf_context **context) {
    rf_opencl_context *cl = malloc(sizeof *cl);
    if (!cl)
        return RF_OUT_OF_MEMORY();
    *cl = (rf_opencl_context){.context = native, .device = device};
    clRetainContext(native);
    rf_queue *queue = nullptr;
    const rafter_status status = queue_create((rf_context *)cl, false, &queue);
    cl->mapping_queue = (cl_command_queue)queue;
    if (status)
        context_destroy((rf_context *)cl);
    else
        *context = (rf_context *)cl;
    return status;
}

static rafter_status context_create(const rf_device_entry *entry, rf_context **context) {
    cl_device_id device = (cl_device_id)entry->id;
    cl_int code;
    cl_context native = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &code);
    RF_TRY(rf_opencl_check(code, "clCreateContext"));
    const rafter_status status = rf_opencl_context_retain(native, device, context);
    clReleaseContext(native);
    return status;
}

static bool same_context(const rf_context *one, const rf_context *other) {
    const rf_opencl_context *a = (const rf_opencl_context *)one;
    const rf_opencl_context *b = (const rf_opencl_context *)other;
    return a->context == b->context && a->device == b->device;
}

/* Memory */

static rafter_status memory_create(rf_context *context, size_t bytes, rf_memory **memory) {
    const rf_opencl_context *cl = (rf_opencl_context *)context;
    cl_int code;
    *memory = (rf_memory *)clCreateBuffer(cl->context, CL_MEM_READ_WRITE, bytes, nullptr, &code);
    return rf_opencl_check(code, "clCreateBuffer");
}

static rafter_status memory_slice(rf_memory *whole, size_t offset, size_t bytes, rf_memory **part) {
    cl_int code;
    *part = (rf_memory *)clCreateSubBuffer((cl_mem)whole, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                           &(cl_buffer_region){offset, bytes}, &code);
    return rf_opencl_check(code, "clCreateSubBuffer");
}

static void view_destroy(rf_memory *view) {
    if (view)
        clReleaseMemObject((cl_mem)view);
}

static void memory_destroy(rf_context *context, rf_memory *memory) {
    (void)context;
    view_destroy(memory);
}

/* OpenCL has no call for it: drivers pin a host-allocated buffer while it is mapped. */
static rafter_status pinned_create(rf_context *context, size_t bytes, rf_pinned *pinned) {
    const rf_opencl_context *cl = (rf_opencl_context *)context;
    cl_int code;
    cl_mem owner = clCreateBuffer(cl->context, CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, &code);
    RF_TRY(rf_opencl_check(code, "clCreateBuffer"));
    void *host = clEnqueueMapBuffer(cl->mapping_queue, owner, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                    0, bytes, 0, nullptr, nullptr, &code);
    if (code == CL_SUCCESS)
        *pinned = (rf_pinned){host, owner};
    else
        clReleaseMemObject(owner);
    return rf_opencl_check(code, "clEnqueueMapBuffer");
}

static void pinned_destroy(rf_context *context, rf_pinned pinned) {
    const rf_opencl_context *cl = (rf_opencl_context *)context;
    if (!pinned.owner)
        return;
    clEnqueueUnmapMemObject(cl->mapping_queue, pinned.owner, pinned.host, 0, nullptr, nullptr);
    clFinish(cl->mapping_queue);
    clReleaseMemObject(pinned.owner);
}

static rafter_status write_memory(rf_queue *queue, rf_memory *to, size_t offset, const void *from,
                                  size_t bytes) {
    return RF_CL(clEnqueueWriteBuffer, (cl_command_queue)queue, (cl_mem)to, CL_FALSE, offset, bytes,
                 from, 0, nullptr, nullptr);
}

static rafter_status read_memory(rf_queue *queue, rf_memory *from, size_t offset, void *to,
                                 size_t bytes) {
    return RF_CL(clEnqueueReadBuffer, (cl_command_queue)queue, (cl_mem)from, CL_FALSE, offset,
                 bytes, to, 0, nullptr, nullptr);
}

static rafter_status copy(rf_queue *queue, rf_memory *to, rf_memory *from, size_t bytes) {
    return RF_CL(clEnqueueCopyBuffer, (cl_command_queue)queue, (cl_mem)from, (cl_mem)to, 0, 0,
                 bytes, 0, nullptr, nullptr);
}

static rafter_status fill(rf_queue *queue, rf_memory *memory, uint32_t word, size_t words) {
    return RF_CL(clEnqueueFillBuffer, (cl_command_queue)queue, (cl_mem)memory, &word, sizeof word,
                 0, words * sizeof word, 0, nullptr, nullptr);
}

/* Events */

static rafter_status event_record(rf_queue *queue, rf_event **event) {
    cl_event marker;
    RF_TRY(RF_CL(clEnqueueMarkerWithWaitList, (cl_command_queue)queue, 0, nullptr, &marker));
    /* Another queue may only wait for an event whose queue was flushed. */
    const rafter_status status = flush(queue);
    if (status)
        clReleaseEvent(marker);
    else
        *event = (rf_event *)marker;
    return status;
}

static rafter_status event_wait(rf_event *event) {
    cl_event native = (cl_event)event;
    return RF_CL(clWaitForEvents, 1, &native);
}

static rafter_status queue_after(rf_queue *queue, rf_event *event) {
    cl_event native = (cl_event)event;
    return RF_CL(clEnqueueBarrierWithWaitList, (cl_command_queue)queue, 1, &native, nullptr);
}

static rafter_status event_time(rf_event *event, cl_ulong *nanoseconds) {
    RF_TRY(event_wait(event));
    return RF_CL(clGetEventProfilingInfo, (cl_event)event, CL_PROFILING_COMMAND_END,
                 sizeof *nanoseconds, nanoseconds, nullptr);
}

static rafter_status event_elapsed(rf_event *start, rf_event *end, double *seconds) {
    cl_ulong from;
    cl_ulong to;
    RF_TRY(event_time(start, &from));
    RF_TRY(event_time(end, &to));
    *seconds = (double)(cl_long)(to - from) * 1e-9;
    return RAFTER_OK;
}

static void event_destroy(rf_event *event) {
    if (event)
        clReleaseEvent((cl_event)event);
}

/* Kernels */

static rafter_status describe_kernel(cl_kernel kernel, cl_device_id device,
                                     rf_kernel_facts *facts) {
    cl_uint arguments;
    RF_TRY(
        RF_CL(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, nullptr));
    *facts = (rf_kernel_facts){.argument_count = arguments};
    for (cl_uint i = 0; i < RF_MIN(arguments, RF_MAX_ARGUMENTS); i++) {
        char *type = facts->arguments[i].type;
        cl_kernel_arg_address_qualifier space;
        if (clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                               nullptr) ||
            clGetKernelArgInfo(kernel, i, CL_KERNEL_ARG_TYPE_NAME, sizeof facts->arguments[i].type,
                               type, nullptr))
            continue;
        type[strcspn(type, "*")] = '\0';
        facts->arguments[i].placement = space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? RF_SCALAR
                                        : space == CL_KERNEL_ARG_ADDRESS_LOCAL ? RF_LOCAL_ARRAY
                                                                               : RF_VECTOR;
    }
    return RF_CL(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE,
                 sizeof facts->max_group_size, &facts->max_group_size, nullptr);
}

static rafter_status kernel_create(rf_context *context, rf_module *module, const char *name,
                                   rf_kernel **kernel, rf_kernel_facts *facts) {
    const rf_opencl_context *cl = (rf_opencl_context *)context;
    cl_int code;
    cl_kernel native = clCreateKernel((cl_program)module, name, &code);
    if (code == CL_INVALID_KERNEL_NAME)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "the source has no kernel named \"%s\"", name);
    RF_TRY(rf_opencl_check(code, "clCreateKernel"));
    const rafter_status status = describe_kernel(native, cl->device, facts);
    if (status)
        clReleaseKernel(native);
    else
        *kernel = (rf_kernel *)native;
    return status;
}

static void kernel_destroy(rf_kernel *kernel) {
    if (kernel)
        clReleaseKernel((cl_kernel)kernel);
}

static rafter_status launch_kernel(rf_queue *queue, const rf_launch *launch) {
    cl_kernel kernel = (cl_kernel)launch->kernel;
    for (cl_uint i = 0; i < launch->argument_count; i++) {
        const rafter_status status =
            RF_CL(clSetKernelArg, kernel, i, launch->arguments[i].bytes,
                  launch->arguments[i].is_local ? nullptr : launch->arguments[i].value);
        if (status)
            return RF_FAIL(status, "the kernel's argument %u is of another type: %s", i,
                           rf_error());
    }
    size_t group[3];
    size_t items[3];
    for (int axis = 0; axis < 3; axis++) {
        group[axis] = RF_MAX(launch->group_size[axis], 1);
        items[axis] = RF_MAX(launch->groups[axis], 1) * group[axis];
    }
    return RF_CL(clEnqueueNDRangeKernel, (cl_command_queue)queue, kernel, 3, nullptr, items, group,
                 0, nullptr, nullptr);
}

/* OpenCL has no query for registers. */
static rafter_usage module_usage(const rf_module *module) {
    (void)module;
    return (rafter_usage){};
}

const rf_backend rf_opencl_backend = {
    .language = RF_OPENCL_C,
    .enumerate = rf_opencl_enumerate,
    .context_create = context_create,
    .context_destroy = context_destroy,
    .same_context = same_context,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .flush = flush,
    .finish = finish,
    .finish_former = finish,
    .is_capturing = is_capturing,
    .memory_create = memory_create,
    .memory_slice = memory_slice,
    .memory_destroy = memory_destroy,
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
    .module_build = rf_opencl_module_build,
    .module_export = rf_opencl_module_export,
    .module_load = rf_opencl_module_load,
    .module_destroy = rf_opencl_module_destroy,
    .module_usage = module_usage,
    .kernel_create = kernel_create,
    .kernel_destroy = kernel_destroy,
    .launch = launch_kernel,
    .gemm = rf_opencl_gemm,
};
