#include "bench/testbed.h"

#include "base/array.h"
#include "base/clock.h"
#include "bench/check.h"
#include "bench/cuda_stream.h"

#include <string.h>

constexpr int HUGE_BYTE = 0x7e;
constexpr int LONGEST_BURST = 200;
constexpr int LEAST_SAMPLES = 5;
constexpr int MOST_SAMPLES = 21;

static const double burst_seconds = 2e-3, wall_clock_seconds = 0.2;

testbed open_testbed(const char *spec) {
    testbed bed = {};
    size_t index;
    check(rafter_device_find(spec, &index));
    const rafter_device_info *info = rafter_device_at(index);
    if (BENCH_CUDA && !strcmp(info->backend, "cuda")) {
        bed.stream = open_stream(info->ordinal);
        check(rafter_device_from_cuda(info->ordinal, bed.stream, &bed.device));
    } else {
        check(rafter_device_open(spec, &bed.device));
    }
    check(rafter_buffer_create(bed.device, 1, &bed.marker));
    return bed;
}

void close_testbed(testbed *bed) {
    rafter_buffer_destroy(bed->marker);
    rafter_device_close(bed->device);
    if (BENCH_CUDA && bed->stream)
        close_stream(bed->stream);
}

/* A read of nothing only waits. */
void wait_for(const testbed *bed) {
    char nothing;
    check(rafter_buffer_read(bed->marker, 0, &nothing, 0));
}

device_array upload(const testbed *bed, const void *data, size_t bytes) {
    device_array array = {};
    const size_t room = RF_MAX(bytes, 1);
    if (BENCH_CUDA && bed->stream) {
        array.address = allocate_on_gpu(room);
        check(rafter_buffer_from_cuda(bed->device, array.address, room, &array.buffer));
    } else {
        check(rafter_buffer_create(bed->device, room, &array.buffer));
    }
    if (data)
        check(rafter_buffer_write(array.buffer, 0, data, bytes));
    return array;
}

void free_array(device_array *array) {
    rafter_buffer_destroy(array->buffer);
    if (BENCH_CUDA && array->address)
        free_on_gpu(array->address);
}

void spoil(const testbed *bed, device_array *array, size_t bytes) {
    if (BENCH_CUDA && bed->stream) {
        fill_on_gpu(bed->stream, array->address, HUGE_BYTE, bytes);
        return;
    }
    void *huge = memset(allocate(bytes, 1), HUGE_BYTE, bytes);
    check(rafter_buffer_write(array->buffer, 0, huge, bytes));
    free(huge);
}

static double time_burst(const testbed *bed, queue_run *run, void *context, int burst) {
    if (bed)
        wait_for(bed);
    const double start = rf_seconds();
    for (int i = 0; i < burst; i++)
        run(context);
    if (bed)
        wait_for(bed);
    return rf_seconds() - start;
}

double probe_seconds(const testbed *bed, queue_run *run, void *context) {
    return time_burst(bed, run, context, 1);
}

/* OpenMP's threads spin for some milliseconds after their work, and would slow the next side. */
static void let_threads_fall_asleep(void) {
    nanosleep(&(struct timespec){.tv_nsec = 30000000}, nullptr);
}

double median_seconds(const testbed *bed, queue_run *run, void *context) {
    if (!bed || rafter_device_describe(bed->device)->type == RAFTER_DEVICE_CPU)
        let_threads_fall_asleep();
    run(context);
    const double probe = probe_seconds(bed, run, context);
    const int burst = (int)RF_MIN(burst_seconds / probe + 1, LONGEST_BURST);
    if (BENCH_CUDA && bed && bed->stream)
        return median_replay_seconds(bed->stream, run, context, burst,
                                     probe > 2 * burst_seconds ? 3 : MOST_REPLAYS);
    double samples[MOST_SAMPLES], total = 0;
    size_t count = 0;
    while (count < LEAST_SAMPLES || (count < MOST_SAMPLES && total < wall_clock_seconds))
        total += samples[count++] = time_burst(bed, run, context, burst);
    return rf_median(samples, count) / burst;
}
