/* A trial: building one configuration, verifying it and timing it, in a worker process. */
#ifndef RF_TRIAL_H
#define RF_TRIAL_H

#include "tuner/problem.h"

/* A problem and its sample, written out for workers with rf_pack. */
typedef struct rf_task {
    const char *workload; /* the name of the rf_workload that reads it */
    const void *data;
    size_t bytes;
    uint64_t identity;   /* of the sample: times on another do not compare */
    size_t worker_bytes; /* about what each worker holds, on the host and on the device */
} rf_task;

constexpr int RF_MAX_SAMPLES = 15;

typedef struct rf_timing {
    double seconds; /* the samples' median */
    double samples[RF_MAX_SAMPLES];
    size_t count;
} rf_timing;

typedef struct rf_trial {
    rf_configuration configuration;
    bool finished; /* timed or rejected; if not, it was given up */
    rafter_outcome outcome;
    bool may_pass_later; /* it was rejected for want of memory */
    char cause[RF_MESSAGE_SIZE];
    double build_seconds, check_seconds;
    rafter_usage usage;
    rf_timing timing;
} rf_trial;

#endif
