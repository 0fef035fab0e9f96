/* Tuning and explaining convolutions and filters. */
#include "base/clock.h"
#include "host/conv/algorithms.h"
#include "host/conv/cost.h"
#include "host/conv/passes.h"
#include "host/conv/ways.h"
#include "host/conv/workload.h"
#include "tuner/explain.h"
#include "tuner/search/search.h"
#include "tuner/trial/pool.h"

#include <stdlib.h>

static rafter_status check_timeable(const rf_conv_job *job) {
    if (job->layer.images == 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "an empty batch has no convolution to time");
    if (!job->has_finite_weights)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "trials cannot be verified with weights that are infinite or NaN");
    return RAFTER_OK;
}

static rafter_status search(rafter_device *device, const rf_conv_job *job,
                            const rafter_tune_options *options, rafter_tune_report *report) {
    const rf_problem problem = rf_conv_problem(device, job);
    rf_task task;
    RF_TRY(check_timeable(job));
    RF_TRY(rf_search_check(&problem, options));
    RF_TRY(rf_write_conv_task(job, &task));
    const rafter_status status = rf_search(&problem, &task, options, report);
    free((void *)task.data);
    return status;
}

static void add_trials(rafter_tune_report *total, const rafter_tune_report *more) {
    total->trials += more->trials;
    total->rejected += more->rejected;
    for (int i = 0; i < RAFTER_OUTCOME_COUNT; i++)
        total->outcomes[i] += more->outcomes[i];
}

static rafter_status time_as_planned(const rf_problem *problem, double *seconds) {
    rf_chosen chosen;
    rf_task task;
    RF_TRY(rf_choose(problem, nullptr, &chosen));
    RF_TRY(rf_write_conv_task(problem->subject, &task));
    const rafter_status status =
        rf_measure(problem, &task, &chosen.configuration, seconds, &(rafter_usage){});
    free((void *)task.data);
    return status;
}

/* A block may run as two layers, so each of those gets a quarter of the budget first. The report is
 * that of the block, with all trials counted, unless the caller ended an earlier search. */
static rafter_status search_block(rafter_device *device, const rf_conv_job *job,
                                  rafter_tune_options whole, rafter_tune_report *report) {
    if ((whole.fixed && *whole.fixed) || whole.discard ||
        (whole.max_trials > 0 && whole.max_trials < 4))
        return search(device, job, &whole, report);
    const double start = rf_seconds();
    const rf_problem problem = rf_conv_problem(device, job);
    rafter_tune_report parts = {};
    RF_TRY(rf_search_check(&problem, &whole));
    RF_TRY(time_as_planned(&problem, &parts.seconds_before));
    if (whole.budget_seconds == 0 && whole.max_trials == 0)
        whole.budget_seconds = RAFTER_DEFAULT_BUDGET_SECONDS;
    rafter_tune_options quarter = whole;
    quarter.budget_seconds /= 4;
    quarter.max_trials /= 4;
    quarter.results_file = nullptr;
    for (int which = 0; which < 2; which++) {
        const rf_conv_job part = rf_block_part(job, which);
        RF_TRY(search(device, &part, &quarter, report));
        if (report->ending == RAFTER_ENDED_BY_CALLER)
            return RAFTER_OK;
        add_trials(&parts, report);
        whole.budget_seconds -= quarter.budget_seconds;
        whole.max_trials -= quarter.max_trials;
    }
    RF_TRY(search(device, job, &whole, report));
    add_trials(report, &parts);
    report->seconds_before = parts.seconds_before;
    report->seconds_spent = rf_seconds() - start;
    return RAFTER_OK;
}

static rafter_status explain(rafter_device *device, const rf_conv_job *job, const char *settings,
                             rafter_conv_explanation *explanation) {
    const rf_problem problem = rf_conv_problem(device, job);
    const rafter_plan_options options = {settings};
    rf_planned planned;
    RF_TRY(check_timeable(job));
    RF_TRY(rf_plan(&problem, &options, &planned));
    const rf_passes *passes = planned.plan;
    const rf_conv_scheme scheme = passes->scheme;
    *explanation = (rafter_conv_explanation){.summary = passes->summary};
    explanation->summary.choice = planned.choice;
    rf_planned_release(&planned);

    rf_task task;
    RF_TRY(rf_write_conv_task(job, &task));
    const rafter_status status = rf_explain(&problem, &task, &options, &explanation->run);
    free((void *)task.data);
    if (job->kind == RF_LAYER)
        rf_rank_ways(&problem, &scheme, explanation);
    if (scheme.winograd)
        explanation->free_skip_seconds = explanation->run.seconds *
                                         rf_free_skip_cycles(&problem, &scheme) /
                                         rf_conv_cycles(&problem, &scheme);
    return status;
}

rafter_status rafter_conv_tune(rafter_device *device, const rafter_convolution *convolution,
                               const rafter_conv_options *options,
                               const rafter_tune_options *tune_options,
                               rafter_tune_report *report) {
    RF_REQUIRE(device);
    RF_REQUIRE(convolution);
    RF_REQUIRE(report);
    rf_conv_job job;
    RF_TRY(rf_conv_job_make(convolution, options, &job));
    RF_TRY(rf_take_sample(&job, options ? options->sample : nullptr));
    RF_TRY(check_timeable(&job));
    if (job.kind == RF_BLOCK)
        return search_block(device, &job, tune_options ? *tune_options : (rafter_tune_options){},
                            report);
    return search(device, &job, tune_options, report);
}

rafter_status rafter_conv_explain(rafter_device *device, const rafter_convolution *convolution,
                                  const rafter_conv_options *options,
                                  rafter_conv_explanation *explanation) {
    RF_REQUIRE(device);
    RF_REQUIRE(convolution);
    RF_REQUIRE(explanation);
    rf_conv_job job;
    RF_TRY(rf_conv_job_make(convolution, options, &job));
    RF_TRY(rf_take_sample(&job, options ? options->sample : nullptr));
    return explain(device, &job, options ? options->configuration : nullptr, explanation);
}

rafter_status rafter_filter_tune(rafter_device *device, const rafter_filtering *filtering,
                                 const rafter_tune_options *options, rafter_tune_report *report) {
    RF_REQUIRE(device);
    RF_REQUIRE(filtering);
    RF_REQUIRE(report);
    rf_conv_job job;
    RF_TRY(rf_filter_job_make(filtering, &job));
    return search(device, &job, options, report);
}

rafter_status rafter_filter_explain(rafter_device *device, const rafter_filtering *filtering,
                                    const rafter_plan_options *options,
                                    rafter_conv_explanation *explanation) {
    RF_REQUIRE(device);
    RF_REQUIRE(filtering);
    RF_REQUIRE(explanation);
    rf_conv_job job;
    RF_TRY(rf_filter_job_make(filtering, &job));
    return explain(device, &job, options ? options->configuration : nullptr, explanation);
}
