/* The caller's own command queues and buffers. */
#include "platforms/device.h"
#include "platforms/opencl/opencl.h"

#include <rafter/interop.h>

#define QUERY(function, object, name, variable) \
    RF_CL(function, object, name, sizeof(typeof(variable)), &(variable), nullptr)

static const rf_device_entry *entry_of(cl_device_id id) {
    const rf_device_entry *entry;
    for (size_t i = 0; (entry = rf_device_entry_at(i)) && entry->id != (rf_device_id *)id;)
        i++;
    return entry;
}

rafter_status rafter_device_from_opencl(cl_command_queue queue, rafter_device **device) {
    RF_REQUIRE(device);
    *device = nullptr;
    RF_REQUIRE(queue);
    RF_TRY(rf_refuse_after_fork());
    cl_context context;
    cl_device_id id;
    cl_command_queue_properties properties;
    RF_TRY(QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, context));
    RF_TRY(QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, id));
    RF_TRY(QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, properties));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "the queue must run its commands in order");
    if (!entry_of(id))
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "the queue must be on a whole device");
    RF_TRY(rf_device_start(entry_of(id), device));
    clRetainCommandQueue(queue);
    (*device)->queue = (rf_queue *)queue;
    return rf_device_keep_unless(rf_opencl_context_retain(context, id, &(*device)->context),
                                 device);
}

rafter_status rafter_buffer_from_opencl(rafter_device *device, cl_mem memory,
                                        rafter_buffer **buffer) {
    RF_REQUIRE(buffer);
    *buffer = nullptr;
    RF_REQUIRE(device);
    RF_REQUIRE(memory);
    RF_TRY(rf_expect_backend(device, "opencl"));
    cl_context context;
    cl_mem_object_type type;
    size_t bytes;
    RF_TRY(QUERY(clGetMemObjectInfo, memory, CL_MEM_CONTEXT, context));
    RF_TRY(QUERY(clGetMemObjectInfo, memory, CL_MEM_TYPE, type));
    RF_TRY(QUERY(clGetMemObjectInfo, memory, CL_MEM_SIZE, bytes));
    if (type != CL_MEM_OBJECT_BUFFER || context != ((rf_opencl_context *)device->context)->context)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "the cl_mem must be a buffer in the context of the device's queue");
    clRetainMemObject(memory);
    return rf_buffer_adopt((rafter_buffer){device, (rf_memory *)memory, bytes, .is_view = true},
                           buffer);
}
