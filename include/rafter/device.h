/* Devices and their memory. */
#ifndef RAFTER_DEVICE_H
#define RAFTER_DEVICE_H

#include <rafter/status.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct rafter_device rafter_device;
typedef struct rafter_buffer rafter_buffer;

typedef enum rafter_device_type {
    RAFTER_DEVICE_CPU,
    RAFTER_DEVICE_GPU,
    RAFTER_DEVICE_OTHER
} rafter_device_type;

/* Owned by the library. */
typedef struct rafter_device_info {
    const char *backend; /* "cuda" or "opencl" */
    char name[256];
    char driver[512]; /* the platform and its versions */
    rafter_device_type type;
    int compute_units;
    int vector_lanes;      /* 32-bit lanes in one work-item's native vector */
    size_t max_group_size; /* work-items, along the first axis */
    uint64_t local_bytes;
    uint64_t global_bytes;
    uint64_t max_buffer_bytes;
    bool shares_host_memory;
    bool limits_registers; /* its compiler takes a cap on registers per work-item */
    bool has_f64;
    int ordinal; /* within its back end, as in "cuda:0" */
} rafter_device_info;

/* The device at `index` in this machine's list, or NULL past its end. */
RAFTER_API const rafter_device_info *rafter_device_at(size_t index);

/* What to do about a GPU that is present but in no driver's list; NULL if there is none. */
RAFTER_API const char *rafter_device_advice(void);

/* The index of the best device that matches `spec`: an index, "cuda", "opencl", "cuda:1", "cpu",
 * "gpu" or part of a name, in any letter case. NULL stands for $RAFTER_DEVICE or, without it, for
 * any device. One of CUDA's comes before any of OpenCL's. */
RAFTER_API rafter_status rafter_device_find(const char *spec, size_t *index);

/* Opens the device that rafter_device_find gives. */
RAFTER_API rafter_status rafter_device_open(const char *spec, rafter_device **device);

/* Plans and buffers keep their device alive, so they may be destroyed before or after this. */
RAFTER_API void rafter_device_close(rafter_device *device);

RAFTER_API const rafter_device_info *rafter_device_describe(const rafter_device *device);

RAFTER_API rafter_status rafter_buffer_create(rafter_device *device, size_t bytes,
                                              rafter_buffer **buffer);
RAFTER_API void rafter_buffer_destroy(rafter_buffer *buffer);

/* Both come after all earlier work on the buffer, and return when the copy is complete. */
RAFTER_API rafter_status rafter_buffer_write(rafter_buffer *buffer, size_t offset, const void *data,
                                             size_t bytes);
RAFTER_API rafter_status rafter_buffer_read(const rafter_buffer *buffer, size_t offset, void *data,
                                            size_t bytes);

#endif
