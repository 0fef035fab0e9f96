/* What to try next. The roofline rules out what cannot win, the performance model says where to
 * begin, and the surrogate learns from the trials where the model is wrong. It runs nothing. */
#ifndef RF_STRATEGY_H
#define RF_STRATEGY_H

#include "tuner/roofline/prediction.h"
#include "tuner/search/candidates.h"

constexpr int RF_MAX_BATCH = 64;

typedef struct rf_forecast {
    rf_demand demand;
    double hopeless_from; /* it cannot gain much on a best time under this */
} rf_forecast;

typedef struct rf_strategy {
    rf_candidates candidates;
    const rf_roofline *roofline;
    RF_ARRAY(rf_forecast) forecasts; /* one for each candidate, if there is a roofline */
    uint64_t random;
    size_t ruled_out;
    bool floors_are_wrong; /* a trial beat its own, so none rules anything out */
} rf_strategy;

/* `start` keeps the fixed settings. A null roofline switches the model off.
 * The caller releases the strategy, on failure too. */
rafter_status rf_strategy_make(rf_strategy *strategy, const rf_problem *problem,
                               const rf_roofline *roofline, const char *fixed,
                               const rf_configuration *start, uint64_t seed);
void rf_strategy_release(rf_strategy *strategy);

/* Marks a configuration that the caller will try of its own accord. `is_new` is false if it was
 * claimed or tried before, breaks the fixed settings, or is not valid. */
rafter_status rf_strategy_claim(rf_strategy *strategy, const rf_configuration *configuration,
                                bool *is_new);

/* Chooses up to `*count`, at most RF_MAX_BATCH, and sets that to how many: 0 once none are left. */
rafter_status rf_strategy_ask(rf_strategy *strategy, rf_configuration *chosen, size_t *count);

/* `seconds` is 0 for a trial that was rejected. */
rafter_status rf_strategy_tell(rf_strategy *strategy, const rf_configuration *configuration,
                               double seconds);

#endif
