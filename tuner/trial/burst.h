/* Timing a workload's launches. A small run is over sooner than the host can launch the next, so
 * bursts of them are recorded. */
#ifndef RF_BURST_H
#define RF_BURST_H

#include "platforms/recording.h"

typedef struct rf_burst {
    const rafter_device *device;
    rf_queue *queue;
    rf_recording *recording;
    size_t runs;
} rf_burst;

rafter_status rf_burst_open(rf_burst *burst, const rafter_device *device);

/* Of so many runs of these launches, which stay the same until they are forgotten. */
rafter_status rf_burst_time(rf_burst *burst, const rf_launch *launches, size_t count, size_t runs,
                            double *seconds);
void rf_burst_forget(rf_burst *burst);

#endif
