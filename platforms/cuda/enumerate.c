/* Listing CUDA devices: those that the installed NVRTC can compile for. */
#include "platforms/cuda/cuda.h"
#include "platforms/cuda/sass.h"
#include "platforms/cuda/toolkit.h"
#include "platforms/unit.h"

static rf_cuda_device devices[RF_MAX_DEVICES];

static int attribute(const rf_cuda_device *device, int which) {
    int value = 0;
    rf_cuda.cuDeviceGetAttribute(&value, which, device->handle);
    return value;
}

static bool describe(rf_cuda_device *device, int driver_version, rafter_device_info *info) {
    size_t bytes;
    if (rf_cuda.cuDeviceGet(&device->handle, device->ordinal) ||
        rf_cuda.cuDeviceTotalMem(&bytes, device->handle))
        return false;
    device->capability = 10 * attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                         attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    device->local_bytes = attribute(device, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    *info = (rafter_device_info){
        .backend = "cuda",
        .ordinal = device->ordinal,
        .type = RAFTER_DEVICE_GPU,
        .compute_units = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .vector_lanes = 1,
        .max_group_size = (size_t)attribute(device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
        .local_bytes = (uint64_t)device->local_bytes,
        .global_bytes = bytes,
        .max_buffer_bytes = bytes,
        .shares_host_memory = attribute(device, CU_DEVICE_ATTRIBUTE_INTEGRATED),
        .limits_registers = true,
        .has_f64 = true};
    snprintf(info->driver, sizeof info->driver, "CUDA %d.%d, NVRTC %d.%d", driver_version / 1000,
             driver_version % 1000 / 10, rf_nvrtc.major, rf_nvrtc.minor);
    return !rf_cuda.cuDeviceGetName(info->name, sizeof info->name, device->handle) &&
           rf_nvrtc_supports(device->capability);
}

size_t rf_cuda_enumerate(rf_device_entry *entries, size_t capacity) {
    const int version = rf_cuda_load_driver();
    int present;
    if (!version || rf_cuda.cuDeviceGetCount(&present) || !rf_nvrtc_load(version / 1000))
        return 0;
    size_t count = 0;
    for (int ordinal = 0; ordinal < present && count < capacity; ordinal++) {
        rf_cuda_device *device = &devices[count];
        rf_device_entry *entry = &entries[count];
        device->ordinal = ordinal;
        if (!describe(device, version, &entry->info))
            continue;
        entry->unit = rf_nvidia_unit(device->capability);
        /* Graphs take in such launches since CUDA 12.3. */
        entry->unit.has_known_encoding = device->capability == RF_PATCHED_CAPABILITY;
        entry->unit.overlaps_launches = device->capability >= 90 && version >= 12030;
        entry->backend = &rf_cuda_backend;
        entry->id = (rf_device_id *)device;
        count++;
    }
    return count;
}
