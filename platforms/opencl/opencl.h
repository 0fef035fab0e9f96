/* What the files of the OpenCL back end share. */
#ifndef RF_OPENCL_H
#define RF_OPENCL_H

#include "platforms/backend.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

typedef struct rf_opencl_context {
    cl_context context;
    cl_device_id device;
    cl_command_queue mapping_queue; /* maps pinned memory, without waiting for other work */
} rf_opencl_context;

/* Turns the result of `call` into a status and a message. */
rafter_status rf_opencl_check(cl_int code, const char *call);

#define RF_CL(function, ...) rf_opencl_check(function(__VA_ARGS__), #function)

/* Before the first call to a driver. */
void rf_opencl_house_pocl(void);

size_t rf_opencl_enumerate(rf_device_entry *entries, size_t capacity);

rafter_status rf_opencl_context_retain(cl_context native, cl_device_id device,
                                       rf_context **context);

rafter_status rf_opencl_module_build(rf_context *context, const rf_source *source,
                                     rf_module **module);
rafter_status rf_opencl_module_export(rf_module *module, rf_bytes *binary);
rafter_status rf_opencl_module_load(rf_context *context, const rf_source *source,
                                    const void *binary, size_t bytes, rf_module **module);
void rf_opencl_module_destroy(rf_module *module);

rafter_status rf_opencl_gemm(rf_queue *queue, const rf_gemm *product);

#endif
