#include "tuner/explain.h"

#include "tuner/planner.h"
#include "tuner/roofline/ceilings.h"
#include "tuner/roofline/prediction.h"
#include "tuner/space.h"
#include "tuner/store/journal.h"
#include "tuner/trial/pool.h"

#include <math.h>
#include <stdlib.h>

static const double LITTLE_LEFT_TO_GAIN = 0.85, CLEAR_MARGIN = 0.95, WORTH_TRYING = 0.97;
constexpr int NOTABLE_SPILL_BYTES = 64;

static const char *const resource_names[RF_RESOURCE_COUNT] = {
    [RF_MEMORY] = "global memory",
    [RF_CACHE] = "traffic with the cache",
    [RF_LOCAL] = "local memory and the nearest cache",
    [RF_ISSUE] = "instructions",
    [RF_LATENCY] = "waiting for memory",
    [RF_DISPATCH] = "starting work-groups",
    [RF_SERIAL] = "launches and serial work",
};

typedef struct study {
    const rf_problem *problem;
    rf_configuration configuration;
    rf_roofline roofline;
    rf_journal journal;
    RF_ARRAY(rf_timed_run) earlier; /* of other configurations */
    rf_cost cost;
    rafter_explanation *result;
} study;

static rf_demand demand_of(const study *s, const rf_configuration *configuration) {
    const rf_cost cost = rf_cost_of(s->problem, configuration);
    return rf_demand_of(&s->roofline, &cost);
}

static rafter_status recall(const rf_configuration *configuration, double seconds, void *context) {
    study *s = context;
    if (seconds == 0 || rf_same_configuration(configuration, &s->configuration))
        return RAFTER_OK;
    return RF_APPEND(s->earlier, (rf_timed_run){demand_of(s, configuration), seconds});
}

/* Whether the declared cost leaves it open that this optimisation is missing. */
static bool may_lack(const rf_cost *cost, rf_figure ceiling) {
    switch (ceiling) {
    case RF_UNCOALESCED_BANDWIDTH:
        return cost->coalescing < 1;
    case RF_CONFLICTED_BANDWIDTH:
        return cost->bank_conflicts > 0 ? cost->bank_conflicts > 1 : cost->group_local_bytes > 0;
    case RF_DIVERGENT_RATE:
        return cost->lane_use < 1;
    case RF_UNFUSED_RATE:
        return cost->arithmetic != RAFTER_INTEGER &&
               (cost->instructions == 0 || cost->instructions >= cost->operations);
    default:
        return true;
    }
}

/* The lowest ceiling that the kernel has not clearly broken through. One that stands at the roof
 * costs this device nothing. */
static void find_nearest_ceiling(const study *s, const rf_figure *figures) {
    rafter_explanation *result = s->result;
    const double roof =
        result->bound == RAFTER_MEMORY_BOUND ? result->roof_bandwidth : result->roof_rate;
    double lowest = CLEAR_MARGIN * roof;
    for (int i = 0; i < RAFTER_CEILING_COUNT; i++) {
        const rafter_ceiling *ceiling = &result->roofline.ceilings[i];
        if (ceiling->roof == result->bound && ceiling->share_of_roof < CLEAR_MARGIN &&
            ceiling->height < lowest &&
            ceiling->height > CLEAR_MARGIN * result->share_of_roof * roof &&
            may_lack(&s->cost, figures[i])) {
            lowest = ceiling->height;
            result->nearest_ceiling = i;
        }
    }
}

/* The optimisation that would relieve the resource; RF_FIGURE_COUNT if the cost points to none. */
static rf_figure remedy(const study *s, rf_resource busiest) {
    const rf_cost *cost = &s->cost;
    const bool diverges = cost->lane_use > 0 && cost->lane_use < 0.6;
    switch (busiest) {
    case RF_CACHE:
        return cost->coalescing > 0 && cost->coalescing < 0.9 ? RF_UNCOALESCED_BANDWIDTH
                                                              : RF_CACHED_OPERAND_RATE;
    case RF_LOCAL:
        return cost->bank_conflicts > 1.5 ? RF_CONFLICTED_BANDWIDTH
               : diverges                 ? RF_DIVERGENT_RATE
                                          : RF_LOCAL_OPERAND_RATE;
    case RF_ISSUE:
        if (diverges)
            return RF_DIVERGENT_RATE;
        if (cost->instructions < 0.7 * cost->operations || cost->instructions == 0)
            return RF_FIGURE_COUNT;
        return s->result->bound == RAFTER_MEMORY_BOUND ? RF_ONE_WORD_BANDWIDTH : RF_UNFUSED_RATE;
    case RF_LATENCY:
        return rf_occupancy(&s->roofline, cost) < 0.5 ? RF_CROWDED_BANDWIDTH : RF_STARVED_BANDWIDTH;
    case RF_DISPATCH:
        return RF_ONE_WORD_BANDWIDTH;
    default:
        return RF_FIGURE_COUNT;
    }
}

static const char *next_step(const study *s, rf_resource busiest) {
    const rafter_explanation *result = s->result;
    if (result->cost == RAFTER_COST_MISSING)
        return "declare Cost.Bytes and Cost.Operations in the spec, to place it under the roofline";
    if (result->cost == RAFTER_COST_OVERSTATED)
        return "it beat the roof: lower Cost.Bytes or Cost.Operations, or measure the roofline "
               "again";
    if (result->share_of_roof >= LITTLE_LEFT_TO_GAIN)
        return result->bound == RAFTER_MEMORY_BOUND
                   ? "it is near the roof: to gain much, move fewer bytes"
                   : "it is near the roof: to gain much, do fewer operations";
    if (result->usage.spill_store_bytes >= NOTABLE_SPILL_BYTES)
        return "it spills registers: give each work-item less to hold, or allow it more of them";
    if (busiest == RF_SERIAL)
        return "give the device more to do at once: larger problems, or fewer launches";
    const rf_figure lacking = remedy(s, busiest);
    if (lacking != RF_FIGURE_COUNT)
        return rf_ceiling(&s->roofline, lacking).advice;
    return result->nearest_ceiling >= 0 ? result->roofline.ceilings[result->nearest_ceiling].advice
                                        : "it is above every ceiling: tune the trade-off between "
                                          "work per item and occupancy";
}

/* The change of one parameter that the model expects most of, among those not yet tried. */
static void find_next_setting(const study *s, const rf_calibration *calibration) {
    rafter_explanation *result = s->result;
    const rf_algorithm *algorithm = s->configuration.algorithm;
    const rf_demand own = rf_demand_of(&s->roofline, &s->cost);
    const double scale = result->seconds / rf_predict(calibration, &own);
    double least = WORTH_TRYING * result->seconds;
    for (size_t p = 0; p < algorithm->parameter_count; p++) {
        const rf_parameter *parameter = &algorithm->parameters[p];
        rf_configuration other = s->configuration;
        for (size_t v = 0; v < parameter->count; v++) {
            other.values[p] = parameter->values[v];
            if (rf_objection(s->problem, &other) || rf_journal_seconds(&s->journal, &other) >= 0)
                continue;
            const rf_demand demand = demand_of(s, &other);
            const double seconds = scale * rf_predict(calibration, &demand);
            if (seconds < least) {
                result->next_seconds = least = seconds;
                result->next_setting[0] = '\0';
                rf_format_setting(parameter, other.values[p], result->next_setting);
            }
        }
    }
}

static int from_fastest(const void *one, const void *other) {
    const rf_timed_run *a = one;
    const rf_timed_run *b = other;
    return (a->seconds > b->seconds) - (a->seconds < b->seconds);
}

static void apply_model(const study *s) {
    rafter_explanation *result = s->result;
    rf_timed_run runs[RF_CALIBRATION_RUNS + 1];
    const size_t count = RF_MIN(s->earlier.count, RF_CALIBRATION_RUNS);
    if (count > 0) {
        qsort(s->earlier.items, s->earlier.count, sizeof *runs, from_fastest);
        memcpy(runs, s->earlier.items, count * sizeof *runs);
    }
    runs[count] = (rf_timed_run){rf_demand_of(&s->roofline, &s->cost), result->seconds};
    const rf_calibration unseen = rf_calibrate(runs, count);
    result->calibration_runs = (int)count;
    result->predicted_seconds = rf_predict(&unseen, &runs[count].demand);

    const rf_calibration seen = rf_calibrate(runs, count + 1);
    const rf_resource busiest = rf_busiest(&seen, &runs[count].demand);
    result->busiest = result->cost < RAFTER_COST_MISSING ? resource_names[busiest] : "unknown";
    result->next_step = next_step(s, busiest);
    if (result->cost < RAFTER_COST_MISSING)
        find_next_setting(s, &seen);
}

static void place_under_roofs(const study *s) {
    rafter_explanation *result = s->result;
    const rf_roofs roofs = rf_roofs_over(&s->roofline, &s->cost);
    result->bytes = s->cost.bytes;
    result->operations = s->cost.operations;
    if (s->cost.is_assumed)
        result->cost = s->cost.operations > 0 ? RAFTER_COST_BYTES_ASSUMED : RAFTER_COST_MISSING;
    else if (rf_beats_floor(&s->roofline, &s->cost, result->seconds))
        result->cost = RAFTER_COST_OVERSTATED;
    result->arithmetic = s->cost.arithmetic;
    result->roof_bandwidth = roofs.bandwidth;
    result->roof_rate = roofs.rate;
    result->fits_in_cache = roofs.fits_in_cache;
    result->bound = roofs.bound;
    result->share_of_roof = roofs.seconds / result->seconds;
    rf_figure figures[RAFTER_CEILING_COUNT];
    rf_roofline_publish(&s->roofline, &result->roofline, figures);
    result->nearest_ceiling = -1;
    if (result->cost < RAFTER_COST_MISSING)
        find_nearest_ceiling(s, figures);
}

rafter_status rf_explain(const rf_problem *problem, const rf_task *task,
                         const rafter_plan_options *options, rafter_explanation *explanation) {
    rf_chosen chosen;
    RF_TRY(rf_choose(problem, options ? options->configuration : nullptr, &chosen));
    *explanation = (rafter_explanation){.choice = chosen.choice};
    snprintf(explanation->operation, sizeof explanation->operation, "%s", problem->operation->name);
    rf_format_traits(problem, explanation->problem);
    study s = {.problem = problem,
               .configuration = chosen.configuration,
               .result = explanation,
               .cost = rf_cost_of(problem, &chosen.configuration)};
    RF_TRY(rf_measure(problem, task, &s.configuration, &explanation->seconds, &explanation->usage));
    RF_TRY(rf_roofline_obtain(problem->device, false, &s.roofline));
    place_under_roofs(&s);

    rf_journal_open(&s.journal, problem, task, true);
    const rafter_status status = rf_journal_visit(&s.journal, recall, &s);
    if (!status)
        apply_model(&s);
    rf_journal_close(&s.journal);
    free(s.earlier.items);
    return status;
}
