#include "tuner/trial.h"

#include "base/clock.h"

enum { MIN_SAMPLES = 5, MAX_SAMPLES = 201 };
static const double ENOUGH_SECONDS = 0.05;
static const double CLEARLY_SLOWER = 1.5;

static rafter_status time_runs(const rf_workload *workload, double to_beat, double *seconds) {
    double samples[MAX_SAMPLES];
    size_t count = 0;
    double total = 0;
    while (count < MIN_SAMPLES || (total < ENOUGH_SECONDS && count < MAX_SAMPLES)) {
        const double start = rf_seconds();
        RF_TRY(workload->run(workload->context));
        samples[count] = rf_seconds() - start;
        total += samples[count++];
        if (count == 2 && RF_MIN(samples[0], samples[1]) > CLEARLY_SLOWER * to_beat)
            break;
    }
    *seconds = rf_median(samples, count);
    return *seconds > 0 ? RAFTER_OK : RF_FAIL(RAFTER_ERROR_DEVICE, "a run took no time");
}

static rafter_status measure(const rf_workload *workload, void *plan, double to_beat,
                             double *seconds) {
    RF_TRY(workload->begin(workload->context, plan)); /* its runs are the warm-up too */
    RF_TRY(time_runs(workload, to_beat, seconds));
    /* Of many near-equal trials one is lucky, so a winner is judged by a fresh measurement. */
    return *seconds < to_beat ? time_runs(workload, to_beat, seconds) : RAFTER_OK;
}

rafter_status rf_trial(const rf_problem *problem, const rf_workload *workload,
                       const rf_configuration *configuration, rf_module *module, double to_beat,
                       double *seconds) {
    void *plan;
    RF_TRY(problem->operation->instantiate(problem, configuration, module, &plan));
    const rafter_status status = measure(workload, plan, to_beat, seconds);
    workload->end(workload->context);
    problem->operation->destroy(plan);
    return status;
}
