/* The tuner's own strategy, with a recording in place of a device. */
#ifndef BENCH_REPLAYER_H
#define BENCH_REPLAYER_H

#include "bench/recording.h"
#include "tuner/search/strategy.h"

typedef struct replayer {
    const recording *space;
    /* For the model, or both null: the problem whose first algorithm was recorded, and its device.
     */
    const rf_problem *modelled;
    const rf_roofline *roofline;
    size_t batch;
} replayer;

/* It starts from nothing: no default, no tuning. best[i] gets the least time of the first i + 1
 * trials, in ms. */
rafter_status replay_search(const replayer *r, uint64_t seed, size_t trials, double *best);

/* Of a configuration of the recording. */
rf_cost modelled_cost(const replayer *r, rf_configuration recorded);

#endif
