/* An open device, as operations see it. */
#ifndef RF_DEVICE_H
#define RF_DEVICE_H

#include "platforms/backend.h"

#include <stdatomic.h>
#include <string.h>

struct rafter_device {
    rafter_device_info info;
    rf_unit unit;
    atomic_int references;
    const rf_backend *backend;
    rf_context *context;
    rf_queue *queue; /* orders all work on the buffers that were made with this handle */
};

struct rafter_buffer {
    rafter_device *device;
    rf_memory *memory;
    size_t bytes;
    bool is_view;      /* of the caller's own memory */
    uintptr_t address; /* of a view, where the back end has addresses; or 0 */
};

static inline bool rf_is_cpu(const rafter_device *device) {
    return device->info.type == RAFTER_DEVICE_CPU;
}

/* Fails unless it is f32, or f64 on a device that has it. `subject` is a plural. */
rafter_status rf_check_real_type(const rafter_device *device, const char *subject,
                                 rafter_arithmetic type);

/* null past the end of this machine's list. */
const rf_device_entry *rf_device_entry_at(size_t index);

/* As the public calls. Of one GPU's two entries they take that whose own language is `preferred`.
 */
rafter_status rf_device_find(const char *spec, rf_language preferred, size_t *index);
rafter_status rf_device_open(const char *spec, rf_language preferred, rafter_device **device);

/* Opening in steps: a handle without its context and queue, or one without its queue alone, which
 * is closed again on failure. */
rafter_status rf_device_start(const rf_device_entry *entry, rafter_device **device);
rafter_status rf_device_open_context(const char *spec, rf_language preferred,
                                     rafter_device **device);
rafter_status rf_device_keep_unless(rafter_status status, rafter_device **device);

rafter_device *rf_device_retain(rafter_device *device);

/* It also refuses after a fork. */
rafter_status rf_expect_backend(const rafter_device *device, const char *name);

/* Fails unless a plan on the one can run on the buffers, and the queue, of the other. */
rafter_status rf_expect_same_context(const rafter_device *planned, const rafter_device *given);

/* As far as can be told: OpenCL's sub-buffers are taken to be apart. */
bool rf_buffers_overlap(const rafter_buffer *a, const rafter_buffer *b);

/* Makes a handle that owns `contents.memory`, or else releases that. */
rafter_status rf_buffer_adopt(rafter_buffer contents, rafter_buffer **buffer);

/* Drivers do not survive a fork: their threads are gone, and calls would hang. Every entry point
 * that reaches one checks first, and a child's `destroy` leaves the handle alone. */
bool rf_forked(void);
rafter_status rf_refuse_after_fork(void);

/* Checks the device's limit, which some drivers only report at first use. */
rafter_status rf_memory_create(rafter_device *device, size_t bytes, rf_memory **memory);
void rf_memory_destroy(const rafter_device *device, rf_memory *memory);

/* Adds the launch's next argument, from a variable. */
#define RF_PASS(launch, variable)                                                      \
    do {                                                                               \
        static_assert(sizeof(typeof(variable)) <= RF_MAX_ARGUMENT_BYTES, "too large"); \
        rf_pass((launch), &(variable), sizeof(typeof(variable)));                      \
    } while (0)

static inline void rf_pass(rf_launch *launch, const void *value, size_t bytes) {
    launch->arguments[launch->argument_count].bytes = bytes;
    memcpy(launch->arguments[launch->argument_count++].value, value, bytes);
}

static inline size_t rf_real_bytes(rafter_arithmetic type) {
    return type == RAFTER_F64 ? sizeof(double) : sizeof(float);
}

static inline void rf_pass_real(rf_launch *launch, rafter_arithmetic type, double value) {
    const float single = (float)value;
    rf_pass(launch, type == RAFTER_F64 ? (const void *)&value : &single, rf_real_bytes(type));
}

/* The value must last as long as the launch is used. */
static inline void rf_pass_large(rf_launch *launch, const void *value) {
    launch->arguments[launch->argument_count++].large_value = value;
}

static inline void rf_pass_local(rf_launch *launch, size_t bytes) {
    launch->arguments[launch->argument_count].bytes = bytes;
    launch->arguments[launch->argument_count++].is_local = true;
}

#endif
