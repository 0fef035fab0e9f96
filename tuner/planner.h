/* Choosing a configuration without running anything, and making a plan of it. */
#ifndef RF_PLANNER_H
#define RF_PLANNER_H

#include "tuner/problem.h"

typedef struct rf_chosen {
    rf_configuration configuration;
    rafter_choice choice;
} rf_chosen;

/* The best valid configuration among the user's tunings, the shipped ones and the estimates, with
 * `settings` (if not null) applied on top. */
rafter_status rf_choose(const rf_problem *problem, const char *settings, rf_chosen *chosen);

/* The tuning of the nearest problem on the device, stale or not, or with `elsewhere` on the most
 * similar other device: a start for a search. False if there is none. */
bool rf_nearest_tuning(const rf_problem *problem, bool elsewhere, rf_configuration *configuration);

typedef struct rf_planned {
    void *plan; /* the operation's */
    rafter_choice choice;
    const rf_operation *operation;
    rafter_device *device;
    rf_module *module;
} rf_planned;

rafter_status rf_plan(const rf_problem *problem, const rafter_plan_options *options,
                      rf_planned *planned);
void rf_planned_release(rf_planned *planned);

#endif
