/* Listing OpenCL devices. A platform that fails is passed over, so that it hides no other. */
#include "platforms/opencl/opencl.h"
#include "platforms/unit.h"

#include <CL/cl_ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_LISTED = 32;
constexpr int MAX_AXES = 16;

#define QUERY(device, name, variable) \
    (clGetDeviceInfo(device, name, sizeof(variable), &(variable), nullptr) == CL_SUCCESS)

static bool has_extension(cl_device_id device, const char *name) {
    size_t bytes = 0;
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, nullptr, &bytes);
    char *extensions = calloc(bytes + 1, 1);
    const bool found =
        extensions &&
        clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, bytes, extensions, nullptr) == CL_SUCCESS &&
        strstr(extensions, name);
    free(extensions);
    return found;
}

static bool describe(cl_device_id device, rafter_device_info *info) {
    char vendor[128];
    char version[192];
    char driver[128];
    cl_device_type type;
    cl_uint units;
    cl_uint lanes;
    cl_bool available;
    cl_bool unified;
    size_t axis_limits[MAX_AXES];
    if (!QUERY(device, CL_DEVICE_NAME, info->name) || !QUERY(device, CL_DEVICE_VENDOR, vendor) ||
        !QUERY(device, CL_DEVICE_VERSION, version) || !QUERY(device, CL_DRIVER_VERSION, driver) ||
        !QUERY(device, CL_DEVICE_TYPE, type) || !QUERY(device, CL_DEVICE_AVAILABLE, available) ||
        !QUERY(device, CL_DEVICE_MAX_COMPUTE_UNITS, units) ||
        !QUERY(device, CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, lanes) ||
        !QUERY(device, CL_DEVICE_HOST_UNIFIED_MEMORY, unified) ||
        !QUERY(device, CL_DEVICE_MAX_WORK_GROUP_SIZE, info->max_group_size) ||
        !QUERY(device, CL_DEVICE_MAX_WORK_ITEM_SIZES, axis_limits) ||
        !QUERY(device, CL_DEVICE_LOCAL_MEM_SIZE, info->local_bytes) ||
        !QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, info->global_bytes) ||
        !QUERY(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, info->max_buffer_bytes) || !available)
        return false;

    info->backend = "opencl";
    snprintf(info->driver, sizeof info->driver, "%s, %s, %s", vendor, version, driver);
    info->type = type & CL_DEVICE_TYPE_GPU   ? RAFTER_DEVICE_GPU
                 : type & CL_DEVICE_TYPE_CPU ? RAFTER_DEVICE_CPU
                                             : RAFTER_DEVICE_OTHER;
    info->compute_units = (int)units;
    info->vector_lanes = (int)lanes;
    info->max_group_size = RF_MIN(info->max_group_size, axis_limits[0]);
    info->shares_host_memory = unified;
    info->limits_registers = has_extension(device, "cl_nv_compiler_options");
    info->has_f64 = has_extension(device, "cl_khr_fp64");
    return true;
}

static rf_unit describe_unit(cl_device_id device, const rafter_device_info *info) {
    cl_uint major;
    cl_uint minor;
    if (has_extension(device, "cl_nv_device_attribute_query") &&
        QUERY(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, major) &&
        QUERY(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, minor))
        return rf_nvidia_unit((int)(10 * major + minor));
    return rf_typical_unit(info);
}

size_t rf_opencl_enumerate(rf_device_entry *entries, size_t capacity) {
    rf_opencl_house_pocl();
    cl_platform_id platforms[MAX_LISTED];
    cl_uint platform_count;
    if (clGetPlatformIDs(MAX_LISTED, platforms, &platform_count) != CL_SUCCESS)
        return 0;
    size_t count = 0;
    for (cl_uint p = 0; p < RF_MIN(platform_count, MAX_LISTED); p++) {
        cl_device_id devices[MAX_LISTED];
        cl_uint device_count;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_LISTED, devices, &device_count))
            continue;
        for (cl_uint d = 0; d < RF_MIN(device_count, MAX_LISTED) && count < capacity; d++) {
            entries[count].backend = &rf_opencl_backend;
            entries[count].id = (rf_device_id *)devices[d];
            if (!describe(devices[d], &entries[count].info))
                continue;
            entries[count].info.ordinal = (int)count;
            entries[count].unit = describe_unit(devices[d], &entries[count].info);
            count++;
        }
    }
    return count;
}
