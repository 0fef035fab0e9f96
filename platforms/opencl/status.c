#include "platforms/opencl/opencl.h"

#define NAMED(code, status) \
    { code, status, #code }

static const struct {
    cl_int code;
    rafter_status status;
    const char *name;
} codes[] = {
    NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE, RAFTER_ERROR_MEMORY),
    NAMED(CL_OUT_OF_HOST_MEMORY, RAFTER_ERROR_MEMORY),
    NAMED(CL_INVALID_BUFFER_SIZE, RAFTER_ERROR_MEMORY),
    NAMED(CL_INVALID_WORK_GROUP_SIZE, RAFTER_ERROR_UNSUPPORTED),
    NAMED(CL_INVALID_WORK_ITEM_SIZE, RAFTER_ERROR_UNSUPPORTED),
    NAMED(CL_COMPILER_NOT_AVAILABLE, RAFTER_ERROR_UNSUPPORTED),
    NAMED(CL_OUT_OF_RESOURCES, RAFTER_ERROR_DEVICE),
    NAMED(CL_DEVICE_NOT_AVAILABLE, RAFTER_ERROR_DEVICE),
    NAMED(CL_BUILD_PROGRAM_FAILURE, RAFTER_ERROR_DEVICE),
    NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, RAFTER_ERROR_DEVICE),
    NAMED(CL_INVALID_BINARY, RAFTER_ERROR_DEVICE),
    NAMED(CL_INVALID_COMMAND_QUEUE, RAFTER_ERROR_DEVICE),
    NAMED(CL_INVALID_KERNEL_NAME, RAFTER_ERROR_DEVICE),
    NAMED(CL_INVALID_KERNEL_ARGS, RAFTER_ERROR_DEVICE),
    NAMED(CL_INVALID_VALUE, RAFTER_ERROR_DEVICE),
};

rafter_status rf_opencl_check(cl_int code, const char *call) {
    if (code == CL_SUCCESS)
        return RAFTER_OK;
    for (size_t i = 0; i < RF_COUNT(codes); i++)
        if (codes[i].code == code)
            return RF_FAIL(codes[i].status, "%s failed with %s", call, codes[i].name);
    return RF_FAIL(RAFTER_ERROR_DEVICE, "%s failed with OpenCL error %d", call, code);
}
