/* An operation's side of a worker process. */
#ifndef RF_WORKLOAD_H
#define RF_WORKLOAD_H

#include "tuner/problem.h"

/* It lives as long as the process, which is killed rather than closed. */
typedef struct rf_workload {
    const char *name;
    /* Reads back what the operation wrote as its rf_task, which stays in place. */
    rafter_status (*open)(rafter_device *device, const char *task, rf_problem *problem,
                          void **context);
    /* Gets ready to run `plan`, and fails unless its output is the reference's. A failure counts as
     * one of the run, unless it sets another outcome. */
    rafter_status (*check)(void *context, void *plan, rafter_outcome *outcome);
    /* The device's time for so many runs. */
    rafter_status (*time)(void *context, size_t runs, double *seconds);
    /* Follows every `check`, also one that failed. */
    void (*end)(void *context);
} rf_workload;

/* A worker's main function. */
int rf_serve(int argc, char **argv, const rf_workload *const *workloads, size_t count);

#endif
