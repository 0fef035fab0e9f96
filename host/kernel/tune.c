/* The public API of users' kernels: all that runs in workers. */
#include "host/kernel/operation.h"
#include "host/kernel/workload.h"
#include "tuner/explain.h"
#include "tuner/planner.h"
#include "tuner/search/candidates.h"
#include "tuner/search/search.h"
#include "tuner/space.h"
#include "tuner/trial/pool.h"

#include <math.h>
#include <stdlib.h>

static rafter_status pose(rafter_device *device, const rafter_kernel *kernel, rf_problem *problem,
                          rf_task *task) {
    RF_REQUIRE(device);
    RF_REQUIRE(kernel);
    RF_TRY(rf_kernel_problem(device, kernel, problem));
    return rf_kernel_task(problem, task);
}

/* Of a vast space, a share is one of the sample that a search starts from. */
static rafter_status apply_budget(const rf_problem *problem, rafter_tune_options *options) {
    const rafter_kernel *kernel = problem->subject;
    if (options->budget_seconds != 0 || options->max_trials != 0)
        return RAFTER_OK;
    double trials = kernel->budget_trials;
    rafter_status status = RAFTER_OK;
    if (kernel->budget_share > 0) {
        rf_candidates valid;
        const rf_configuration start = rf_estimate(problem, &kernel->algorithm);
        status = rf_candidates_make(&valid, problem, "", &start, &(uint64_t){});
        trials =
            fmin(trials > 0 ? trials : INFINITY, kernel->budget_share * (double)valid.all.count);
        rf_candidates_release(&valid);
    }
    options->budget_seconds = kernel->budget_seconds;
    options->max_trials = (int)fmin(ceil(trials), INT_MAX);
    return status;
}

rafter_status rafter_kernel_tune(rafter_device *device, const rafter_kernel *kernel,
                                 const rafter_tune_options *options, rafter_tune_report *report) {
    RF_REQUIRE(report);
    for (size_t i = 0; options && kernel && i < kernel->files.count; i++)
        RF_TRY(rf_protect_input(options->results_file, kernel->files.items[i]));
    rf_problem problem;
    rf_task task;
    RF_TRY(pose(device, kernel, &problem, &task));
    rafter_tune_options wanted = options ? *options : (rafter_tune_options){};
    rafter_status status = apply_budget(&problem, &wanted);
    if (!status)
        status = rf_search(&problem, &task, &wanted, report);
    free((void *)task.data);
    return status;
}

rafter_status rafter_kernel_measure(rafter_device *device, const rafter_kernel *kernel,
                                    const rafter_plan_options *options, double *seconds) {
    RF_REQUIRE(seconds);
    rf_problem problem;
    rf_task task;
    RF_TRY(pose(device, kernel, &problem, &task));
    rf_chosen chosen;
    rafter_status status = rf_choose(&problem, options ? options->configuration : nullptr, &chosen);
    if (!status)
        status = rf_measure(&problem, &task, &chosen.configuration, seconds, &(rafter_usage){});
    free((void *)task.data);
    return status;
}

rafter_status rafter_kernel_explain(rafter_device *device, const rafter_kernel *kernel,
                                    const rafter_plan_options *options,
                                    rafter_explanation *explanation) {
    RF_REQUIRE(explanation);
    rf_problem problem;
    rf_task task;
    RF_TRY(pose(device, kernel, &problem, &task));
    const rafter_status status = rf_explain(&problem, &task, options, explanation);
    free((void *)task.data);
    return status;
}
