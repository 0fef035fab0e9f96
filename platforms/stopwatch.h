/* Timing work by the device's own clock. */
#ifndef RF_STOPWATCH_H
#define RF_STOPWATCH_H

#include "platforms/device.h"

/* Puts some work on the queue that it is timed on. */
typedef rafter_status rf_enqueue(void *context);

/* The time of `repeats` runs back to back, on a `timed` queue, which it leaves idle. */
rafter_status rf_time_work(const rafter_device *device, rf_queue *queue, rf_enqueue *work,
                           void *context, size_t repeats, double *seconds);

#endif
