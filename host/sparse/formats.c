#include "host/sparse/formats.h"

#include "host/sparse/algorithms.h"
#include "host/sparse/estimates.h"
#include "tuner/roofline/prediction.h"
#include "tuner/space.h"

#include <math.h>
#include <stdlib.h>

typedef struct ranking {
    const rf_problem *problem;
    rf_roofline roofline;
    rf_calibration calibration;
    rafter_spmv_explanation *result;
} ranking;

static rf_demand demand_of(const ranking *r, const rf_configuration *configuration) {
    const rf_cost cost = rf_cost_of(r->problem, configuration);
    return rf_demand_of(&r->roofline, &cost);
}

static void add(ranking *r, const char *name, rf_method method, rf_savings savings) {
    const rf_scheme scheme = rf_estimate_scheme(r->problem, method, savings);
    rafter_spmv_format *format = &r->result->formats[r->result->format_count++];
    *format = (rafter_spmv_format){name, .obstacle = rf_object_to_scheme(r->problem, scheme)};
    if (format->obstacle)
        return;
    const rf_configuration configuration = rf_configuration_of(scheme);
    const rf_demand demand = demand_of(r, &configuration);
    rf_format_configuration(&configuration, format->configuration);
    format->bytes = rf_scheme_bytes(r->problem->subject, scheme);
    format->predicted_seconds = rf_predict(&r->calibration, &demand);
}

static void add_merged(ranking *r, const char *name, rf_savings savings) {
    add(r, name, rf_merged_method(r->problem), savings);
}

static void add_formats(ranking *r) {
    const rf_problem *problem = r->problem;
    const rf_sparse_job *job = problem->subject;
    const rf_savings best = rf_best_savings(problem);
    add(r, "CSR", job->vectors > 1 ? RF_BY_DENSE_ROWS : RF_BY_ROWS, best);
    add_merged(r, "merged", (rf_savings){.block = 1});
    add_merged(r, "merged, narrow columns", (rf_savings){RF_NARROW, .block = 1});
    add_merged(r, "merged, a dictionary of values",
               (rf_savings){best.columns, RF_DICTIONARY, best.block, best.hot});
    add_merged(r, "merged, one value",
               (rf_savings){best.columns, RF_UNIFORM, best.block, best.hot});
    if (job->vectors > 1)
        return;
    if (!rf_is_cpu(problem->device))
        add(r, "CSR by merge path", RF_BY_PATH, best);
    add_merged(r, "merged, shared patterns", (rf_savings){RF_PATTERNS, .block = 1});
    add_merged(
        r, "merged, dense blocks",
        (rf_savings){best.block > 1 ? best.columns : RF_WIDE, .block = RF_MAX(best.block, 2)});
    if (best.hot)
        add_merged(r, "merged, hot columns", (rf_savings){.block = 1, .hot = best.hot});
}

static int from_fastest(const void *a, const void *b) {
    const rafter_spmv_format *one = a;
    const rafter_spmv_format *other = b;
    const double ones = one->obstacle ? INFINITY : one->predicted_seconds;
    const double others = other->obstacle ? INFINITY : other->predicted_seconds;
    return ones == others ? strcmp(one->name, other->name) : ones < others ? -1 : 1;
}

static const char *advise(const rf_problem *problem, const rafter_spmv_explanation *result) {
    const rf_sparse_job *job = problem->subject;
    const rf_savings best = rf_best_savings(problem);
    if (!job->repays_conversion)
        return "so few runs do not repay a conversion: keep the plan, and expect more of them";
    if (result->run.seconds < 2 * result->run.roofline.launch_seconds)
        return "launching takes most of the time: record runs in a CUDA graph, or multiply "
               "several vectors at once";
    if (job->vectors > 1)
        return job->vectors % 4 ? "pad x to a multiple of 4 columns, so that they load together"
                                : "each entry reads a row of x: only fewer entries make it faster";
    if (best.columns == RF_WIDE && best.block == 1)
        return "its rows reach far apart in x: if an ordering such as reverse Cuthill-McKee can "
               "bring its entries near the diagonal, x stays in the cache and columns get narrow";
    if (job->values_change)
        return "its values take most of the bytes: if they repeat and stay, plan without "
               "values_change, so that they can be compressed";
    if (best.values == RF_PLAIN && job->matrix.type == RAFTER_F64)
        return "its values take most of the bytes: f32 would halve them, if that is accurate "
               "enough";
    return "little is left to save on the matrix: multiply several vectors at once, if there are "
           "any";
}

rafter_status rf_rank_formats(const rf_problem *problem, rafter_spmv_explanation *explanation) {
    ranking r = {.problem = problem, .result = explanation};
    rf_configuration own = {};
    RF_TRY(rf_apply_settings(problem, explanation->run.choice.configuration, &own));
    RF_TRY(rf_roofline_obtain(problem->device, false, &r.roofline));
    r.calibration = rf_calibrate(&(rf_timed_run){demand_of(&r, &own), explanation->run.seconds}, 1);
    add_formats(&r);
    qsort(explanation->formats, explanation->format_count, sizeof *explanation->formats,
          from_fastest);
    explanation->advice = advise(problem, explanation);
    return RAFTER_OK;
}
