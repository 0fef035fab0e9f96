/* One trial: making a plan of a built configuration, verifying it and timing it. */
#ifndef RF_TRIAL_H
#define RF_TRIAL_H

#include "tuner/problem.h"

/* The data that an operation is tuned on. */
typedef struct rf_workload {
    void *context;
    /* Once, before all else: computes the reference. It does not count against the budget. */
    rafter_status (*prepare)(void *context);
    /* Gets ready to run `plan`, and fails unless its output equals the host reference's. */
    rafter_status (*begin)(void *context, void *plan);
    /* Runs it once, to completion. */
    rafter_status (*run)(void *context);
    /* Follows every `begin`, also one that failed. */
    void (*end)(void *context);
} rf_workload;

/* The median time of a run. A trial that is clearly slower than `to_beat` is cut short, and one
 * that beats it must do so twice. */
rafter_status rf_trial(const rf_problem *problem, const rf_workload *workload,
                       const rf_configuration *configuration, rf_module *module, double to_beat,
                       double *seconds);

#endif
