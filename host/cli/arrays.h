/* What the commands share that read an array, run a plan on it and write another. */
#ifndef RF_CLI_ARRAYS_H
#define RF_CLI_ARRAYS_H

#include "host/cli/cli.h"

/* So that its header can be checked before the rest is read: not so with a pipe. */
bool can_be_read_twice(const char *path);

/* As in "8 x 3 x 32 x 32". */
typedef struct shape_text {
    char text[24 * RAFTER_MAX_DIMENSIONS];
} shape_text;
shape_text describe_shape(const rafter_shape *shape);
json_t *shape_as_json(const rafter_shape *shape);

size_t value_count(const rafter_shape *shape);

/* Fails unless the device can hold buffers of these sizes, which the `work` on the file at `path`
 * needs whatever its plan. */
rafter_status check_room(const rafter_device *device, const char *path, const char *work,
                         const size_t bytes[], size_t count);

/* A run's input and output. Starts zeroed, and is released after any call, failed or not. */
typedef struct transfer {
    rafter_buffer *x, *y;
    size_t y_bytes;
    void *result; /* y in the host's memory, once it is downloaded */
} transfer;

/* Makes both buffers, and fills x. */
rafter_status upload(transfer *data, rafter_device *device, const void *x, size_t x_bytes,
                     size_t y_bytes);
rafter_status download(transfer *data);
void release_transfer(transfer *data);

#endif
