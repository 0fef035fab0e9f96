#include "tuner/trial/burst.h"

#include "platforms/stopwatch.h"

#include <stdlib.h>

rafter_status rf_burst_open(rf_burst *burst, const rafter_device *device) {
    *burst = (rf_burst){.device = device};
    return device->backend->queue_create(device->context, true, &burst->queue);
}

void rf_burst_forget(rf_burst *burst) {
    rf_recording_destroy(burst->recording);
    burst->recording = nullptr;
}

static rafter_status record(rf_burst *burst, const rf_launch *launches, size_t count, size_t runs) {
    rf_launch *all = malloc(runs * count * sizeof *all);
    if (!all)
        return RF_OUT_OF_MEMORY();
    for (size_t i = 0; i < runs * count; i++)
        all[i] = launches[i % count];
    rf_burst_forget(burst);
    burst->runs = runs;
    const rafter_status status =
        rf_recording_create(burst->device, all, runs * count, &burst->recording);
    free(all);
    return status;
}

static rafter_status replay(void *context) {
    const rf_burst *burst = context;
    return rf_replay(burst->recording, burst->queue);
}

rafter_status rf_burst_time(rf_burst *burst, const rf_launch *launches, size_t count, size_t runs,
                            double *seconds) {
    if (!burst->recording || burst->runs != runs)
        RF_TRY(record(burst, launches, count, runs));
    return rf_time_work(burst->device, burst->queue, replay, burst, 1, seconds);
}
