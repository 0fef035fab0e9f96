#include "bench/replayer.h"

#include <math.h>

static const char *objection(const rf_problem *problem, const rf_configuration *configuration) {
    const replayer *r = problem->subject;
    return find_row(r->space, configuration->values) ? nullptr : "it is not in the recording";
}

rf_cost modelled_cost(const replayer *r, rf_configuration recorded) {
    recorded.algorithm = r->modelled->operation->algorithms[0];
    return rf_cost_of(r->modelled, &recorded);
}

static rf_cost cost(const rf_problem *problem, const rf_configuration *configuration) {
    return modelled_cost(problem->subject, *configuration);
}

static rafter_status run(const replayer *r, rf_strategy *strategy, size_t trials, double *best) {
    double least = INFINITY;
    for (size_t done = 0; done < trials;) {
        rf_configuration chosen[RF_MAX_BATCH];
        size_t count = RF_MIN(r->batch, trials - done);
        RF_TRY(rf_strategy_ask(strategy, chosen, &count));
        for (size_t i = 0; i < count; i++) {
            const double milliseconds = find_row(r->space, chosen[i].values)->milliseconds;
            RF_TRY(rf_strategy_tell(strategy, &chosen[i],
                                    isfinite(milliseconds) ? milliseconds / 1e3 : 0));
            best[done++] = least = fmin(least, milliseconds);
        }
        while (count == 0 && done < trials)
            best[done++] = least;
    }
    return RAFTER_OK;
}

rafter_status replay_search(const replayer *r, uint64_t seed, size_t trials, double *best) {
    rf_algorithm algorithm = r->space->algorithm;
    algorithm.objection = objection;
    algorithm.cost = cost;
    const rf_operation operation = {
        .name = "replay", .algorithms = (const rf_algorithm *[]){&algorithm}, .algorithm_count = 1};
    const rf_problem problem = {.operation = &operation, .subject = r};
    rf_strategy strategy;
    rafter_status status = rf_strategy_make(&strategy, &problem, r->roofline, "",
                                            &(rf_configuration){&algorithm, {}}, seed);
    if (!status)
        status = run(r, &strategy, trials, best);
    rf_strategy_release(&strategy);
    return status;
}
