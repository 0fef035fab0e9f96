/* The detector in a worker process. */
#ifndef RF_DETECT_WORKLOAD_H
#define RF_DETECT_WORKLOAD_H

#include "host/cascade/census.h"
#include "tuner/trial/trial.h"
#include "tuner/trial/workload.h"

/* A cascade and images to tune it on, with the reference's results. It must not move. */
typedef struct rf_detect_sample {
    rf_problem problem;
    rf_census census;
    rf_task task;
} rf_detect_sample;

/* Runs the reference. The caller releases the sample, on failure too. */
rafter_status rf_detect_sample_make(rf_detect_sample *sample, rafter_device *device,
                                    const rafter_cascade *cascade, const rafter_image *images,
                                    size_t image_count, const rafter_detect_options *options,
                                    const volatile sig_atomic_t *stop);
void rf_detect_sample_release(rf_detect_sample *sample);

extern const rf_workload rf_detect_workload;

#endif
