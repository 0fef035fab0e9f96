/* An open device, as operations see it. */
#ifndef RF_DEVICE_H
#define RF_DEVICE_H

#include "platforms/backend.h"

#include <stdatomic.h>
#include <string.h>

struct rafter_device {
    rafter_device_info info;
    size_t index; /* in this machine's list */
    rf_unit unit;
    const rf_backend *backend;
    rf_context *context;
    rf_queue *queue; /* orders all work on the caller's buffers */
    atomic_int references;
};

struct rafter_buffer {
    rafter_device *device;
    rf_memory *memory;
    size_t bytes;
};

rafter_device *rf_device_retain(rafter_device *device);

/* Drivers do not survive a fork: their threads are gone, and calls would hang. Every entry point
 * that reaches one checks first, and a child's `destroy` leaves the handle alone. */
bool rf_forked(void);
rafter_status rf_refuse_after_fork(void);

/* Checks the device's limit, which some drivers only report at first use. */
rafter_status rf_memory_create(rafter_device *device, size_t bytes, rf_memory **memory);

/* Adds the launch's next argument, from a variable. */
#define RF_PASS(launch, variable)                                                           \
    do {                                                                                    \
        _Static_assert(sizeof(__typeof__(variable)) <= RF_MAX_ARGUMENT_BYTES, "too large"); \
        rf_pass((launch), &(variable), sizeof(__typeof__(variable)));                       \
    } while (0)

static inline void rf_pass(rf_launch *launch, const void *value, size_t bytes) {
    launch->arguments[launch->argument_count].bytes = bytes;
    memcpy(launch->arguments[launch->argument_count++].value, value, bytes);
}

static inline void rf_pass_local(rf_launch *launch, size_t bytes) {
    launch->arguments[launch->argument_count].bytes = bytes;
    launch->arguments[launch->argument_count++].is_local = true;
}

#endif
