#include "tuner/search/strategy.h"

#include <math.h>
#include <stdlib.h>

constexpr int MAX_CALIBRATION_RUNS = 200;
constexpr int MAX_CLIMBS = 30;
static const double GOOD_ENOUGH = 0.95; /* of the roof */

rafter_status rf_strategy_make(rf_strategy *strategy, const rf_problem *problem,
                               const rf_roofline *roofline, const char *fixed,
                               const rf_configuration *start, uint64_t seed) {
    *strategy = (rf_strategy){.roofline = roofline, .random = seed};
    return rf_candidates_make(&strategy->candidates, problem, fixed, start, &strategy->random);
}

void rf_strategy_release(rf_strategy *strategy) {
    rf_candidates_release(&strategy->candidates);
    free(strategy->forecasts.items);
}

/* null for a configuration that is not among those searched. */
static rafter_status find(rf_strategy *strategy, const rf_configuration *configuration,
                          rf_candidate **found) {
    *found = nullptr;
    if (!rf_candidates_admit(&strategy->candidates, configuration))
        return RAFTER_OK;
    size_t index;
    RF_TRY(rf_candidates_add(&strategy->candidates, configuration, &index));
    *found = &strategy->candidates.all.items[index];
    return RAFTER_OK;
}

rafter_status rf_strategy_claim(rf_strategy *strategy, const rf_configuration *configuration,
                                bool *is_new) {
    rf_candidate *candidate;
    RF_TRY(find(strategy, configuration, &candidate));
    *is_new = candidate && candidate->standing == RF_UNTRIED;
    if (*is_new)
        candidate->standing = RF_PENDING;
    return RAFTER_OK;
}

/* Broadcasts and the nearest cache can serve local memory's traffic faster than its roof. */
static double local_floor(const rf_roofline *roofline, const rf_cost *cost) {
    return cost->local_bytes / roofline->of[RF_LOCAL_BANDWIDTH] / 2;
}

rafter_status rf_strategy_tell(rf_strategy *strategy, const rf_configuration *configuration,
                               double seconds) {
    rf_candidate *candidate;
    RF_TRY(find(strategy, configuration, &candidate));
    if (candidate) {
        candidate->standing = seconds > 0 ? RF_MEASURED : RF_FAILED;
        candidate->seconds = seconds;
    }
    if (strategy->roofline && seconds > 0) {
        const rf_cost cost = rf_cost_of(strategy->candidates.problem, configuration);
        strategy->floors_are_wrong |= rf_beats_floor(strategy->roofline, &cost, seconds) ||
                                      seconds < local_floor(strategy->roofline, &cost);
    }
    return RAFTER_OK;
}

static rafter_status forecast_new_candidates(rf_strategy *strategy) {
    const rf_candidates *candidates = &strategy->candidates;
    const rf_roofline *roofline = strategy->roofline;
    while (strategy->forecasts.count < candidates->all.count) {
        const rf_configuration *next =
            &candidates->all.items[strategy->forecasts.count].configuration;
        const rf_cost cost = rf_cost_of(candidates->problem, next);
        RF_TRY(RF_APPEND(strategy->forecasts,
                         (rf_forecast){rf_demand_of(roofline, &cost),
                                       fmax(rf_floor(roofline, &cost) / GOOD_ENOUGH,
                                            local_floor(roofline, &cost))}));
    }
    return RAFTER_OK;
}

static rf_calibration calibrate(const rf_strategy *strategy) {
    rf_timed_run runs[MAX_CALIBRATION_RUNS];
    size_t count = 0;
    const rf_candidate *all = strategy->candidates.all.items;
    for (size_t i = 0; i < strategy->forecasts.count && count < MAX_CALIBRATION_RUNS; i++)
        if (all[i].standing == RF_MEASURED)
            runs[count++] = (rf_timed_run){strategy->forecasts.items[i].demand, all[i].seconds};
    return rf_calibrate(runs, count);
}

/* The candidate with the least measured or predicted time; SIZE_MAX if none has one. */
static size_t fastest(const rf_candidates *candidates, bool as_predicted) {
    size_t found = SIZE_MAX;
    double least = INFINITY;
    for (size_t i = 0; i < candidates->all.count; i++) {
        const rf_candidate *candidate = &candidates->all.items[i];
        const double seconds = as_predicted ? candidate->predicted : candidate->seconds;
        if (seconds > 0 && seconds < least) {
            least = seconds;
            found = i;
        }
    }
    return found;
}

/* In a sample of a vast space, the model's best is found by climbing. */
static rafter_status predict(rf_strategy *strategy) {
    rf_candidates *candidates = &strategy->candidates;
    RF_TRY(forecast_new_candidates(strategy));
    const rf_calibration calibration = calibrate(strategy);
    size_t done = 0;
    for (int climb = 0; done < candidates->all.count; climb++) {
        RF_TRY(forecast_new_candidates(strategy));
        for (; done < candidates->all.count; done++)
            candidates->all.items[done].predicted =
                rf_predict(&calibration, &strategy->forecasts.items[done].demand);
        const size_t best = fastest(candidates, true);
        if (!candidates->complete && climb < MAX_CLIMBS && best != SIZE_MAX)
            RF_TRY(rf_candidates_add_neighbours(candidates, best));
    }
    return RAFTER_OK;
}

/* Afresh each time, as a resumed search may find its best slower than it was. */
static void rule_out(rf_strategy *strategy, double best_seconds) {
    strategy->ruled_out = 0;
    for (size_t i = 0; i < strategy->forecasts.count; i++) {
        rf_candidate *candidate = &strategy->candidates.all.items[i];
        if (candidate->standing != RF_UNTRIED && candidate->standing != RF_RULED_OUT)
            continue;
        const bool hopeless = !strategy->floors_are_wrong &&
                              best_seconds <= strategy->forecasts.items[i].hopeless_from;
        candidate->standing = hopeless ? RF_RULED_OUT : RF_UNTRIED;
        strategy->ruled_out += hopeless;
    }
}

/* Where valid configurations are too rare to be drawn, they are found next to the known ones. */
static rafter_status widen(rf_candidates *candidates, size_t best) {
    if (best != SIZE_MAX)
        RF_TRY(rf_candidates_add_neighbours(candidates, best));
    size_t untried = 0;
    const size_t known = candidates->all.count;
    for (size_t i = 0; i < known; i++)
        untried += candidates->all.items[i].standing == RF_UNTRIED ||
                   candidates->all.items[i].standing == RF_RULED_OUT;
    for (size_t i = 0; i < known && untried < RF_MAX_BATCH; i++)
        RF_TRY(rf_candidates_add_neighbours(candidates, i));
    return RAFTER_OK;
}

rafter_status rf_strategy_ask(rf_strategy *strategy, rf_configuration *chosen, size_t *count) {
    rf_candidates *candidates = &strategy->candidates;
    const size_t best = fastest(candidates, false);
    if (!candidates->complete)
        RF_TRY(widen(candidates, best));
    if (strategy->roofline) {
        RF_TRY(predict(strategy));
        rule_out(strategy, best == SIZE_MAX ? INFINITY : candidates->all.items[best].seconds);
    }
    size_t indices[RF_MAX_BATCH];
    RF_TRY(rf_surrogate_choose(candidates->all.items, candidates->all.count, &strategy->random,
                               indices, count));
    for (size_t i = 0; i < *count; i++)
        chosen[i] = candidates->all.items[indices[i]].configuration;
    return RAFTER_OK;
}
