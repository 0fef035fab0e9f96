/* A kernel's arguments at one set of sizes, on the device, with what a run must leave in them. */
#ifndef RF_CASE_H
#define RF_CASE_H

#include "host/kernel/build.h"

/* A worker's means to run a kernel. */
typedef struct rf_runner {
    rafter_device *device;
    rf_queue *queue;
    const rafter_kernel *kernel;
    const rf_entry_point *reference_entry; /* these two are null if all references are data */
    const rf_built_kernel *reference;
} rf_runner;

typedef struct rf_case {
    const rf_runner *runner;
    rf_sizes sizes;
    rf_array inputs[RF_MAX_ARGUMENTS], expected[RF_MAX_ARGUMENTS];
    rf_memory *buffers[RF_MAX_ARGUMENTS];
    rf_memory
        *originals[RF_MAX_ARGUMENTS];  /* of those that a run may change; poison if WriteOnly */
    bool is_updated[RF_MAX_ARGUMENTS]; /* a run reads it and changes it */
    void *readback;
    rf_launch launch; /* the latest */
} rf_case;

/* The caller closes it, on failure too. */
rafter_status rf_case_open(rf_case *c, const rf_runner *runner, const rf_sizes *sizes);
void rf_case_close(rf_case *c);

/* Restores the arguments, runs the kernel and verifies all that it left. */
rafter_status rf_case_check(rf_case *c, const rf_built_kernel *built, rafter_outcome *outcome);

/* Runs the kernel that was last checked. */
rafter_status rf_case_time(rf_case *c, size_t runs, double *seconds);

#endif
