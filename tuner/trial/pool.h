/* Workers that build and verify trials at once, and then time them one by one.
 *
 * A candidate that hangs, crashes or strays costs its worker and nothing else. */
#ifndef RF_POOL_H
#define RF_POOL_H

#include "tuner/trial/trial.h"

constexpr int RF_MAX_WORKERS = 64;

typedef struct rf_pool rf_pool;

/* Of the options it takes `workers`, `timeout_seconds` and `stop`. Workers start when needed. */
rafter_status rf_pool_create(const rf_problem *problem, const rf_task *task,
                             const rafter_tune_options *options, rf_pool **pool);
void rf_pool_destroy(rf_pool *pool);

size_t rf_pool_size(const rf_pool *pool);

/* Builds and verifies a trial in each of the first `count` workers. Those that are rejected are
 * finished; those still at work at the time `give_up` (by rf_seconds) are given up.
 * It fails only where no trial could run, as when the reference does not. */
rafter_status rf_pool_check(rf_pool *pool, rf_trial *trials, size_t count, double give_up);

/* Finishes the trial at `index` of the latest check, if it passed. One that is clearly slower than
 * `to_beat` is cut short, and one that beats it must do so twice. */
rafter_status rf_pool_time(rf_pool *pool, size_t index, double to_beat);

/* A rejection as an error. */
rafter_status rf_trial_failure(const rf_trial *trial);

/* One whole trial in a pool of its own, which fails unless the trial is good. */
rafter_status rf_measure(const rf_problem *problem, const rf_task *task,
                         const rf_configuration *configuration, double *seconds,
                         rafter_usage *usage);

#endif
