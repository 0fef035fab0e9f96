/* A device, its memory and a stopwatch, which Rafter and its peers share. Any failure ends the
 * program. */
#ifndef BENCH_TESTBED_H
#define BENCH_TESTBED_H

#include <rafter/interop.h>

typedef struct testbed {
    rafter_device *device;
    rafter_buffer *marker;      /* to wait on */
    struct CUstream_st *stream; /* of all work; null on OpenCL, or if built without the toolkit */
} testbed;

/* `spec` is that of rafter_device_open. */
testbed open_testbed(const char *spec);
void close_testbed(testbed *bed);
void wait_for(const testbed *bed);

typedef struct device_array {
    rafter_buffer *buffer;
    void *address; /* where there is a stream */
} device_array;

/* `data` may be null. */
device_array upload(const testbed *bed, const void *data, size_t bytes);
void free_array(device_array *array);

/* Fills it with huge numbers, so that no result is left over from an earlier run. */
void spoil(const testbed *bed, device_array *array, size_t bytes);

typedef void queue_run(void *context);

/* The median time of a run in a burst of them, after a warm-up. With a stream, a burst is a replay
 * of a CUDA graph, and all take about 20 ms; otherwise it is timed by the wall clock. Without
 * `bed`, runs are on the host, and end before they return. */
double median_seconds(const testbed *bed, queue_run *run, void *context);

/* Of one run with its launch, by the wall clock: enough to drop a hopeless variant. */
double probe_seconds(const testbed *bed, queue_run *run, void *context);

#endif
