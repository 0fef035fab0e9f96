#include "tuner/planner.h"

#include "platforms/program.h"
#include "tuner/space.h"
#include "tuner/store.h"

#include <math.h>
#include <stdlib.h>

typedef struct lookup {
    const rf_problem *problem;
    rafter_origin store; /* the one being visited */
    double distance;
    rf_chosen best;
} lookup;

/* Of equally near tunings the first stays, so the user's own outrank the shipped ones. */
static void consider(const rf_tuning *tuning, void *context) {
    lookup *search = context;
    const rf_problem *problem = search->problem;
    if (strcmp(tuning->operation, problem->operation->name) != 0)
        return;
    const bool stale = tuning->kernel_version != problem->operation->kernel_version ||
                       (search->store == RAFTER_ORIGIN_DATABASE &&
                        strcmp(tuning->driver, problem->device->info.driver) != 0);
    const double distance = rf_distance(problem, tuning->problem) + (stale ? 0.01 : 0);
    rf_configuration configuration = {0};
    if (distance >= search->distance ||
        rf_apply_settings(problem, tuning->configuration, &configuration) != RAFTER_OK)
        return;
    search->distance = distance;
    search->best =
        (rf_chosen){configuration, distance > 0 ? RAFTER_ORIGIN_NEAREST : search->store};
}

/* The first valid estimate: of the algorithms that suit, and else of the spares. */
static rafter_status first_estimate(const rf_problem *problem, rf_chosen *candidate) {
    const rf_operation *operation = problem->operation;
    for (int suited = 1; suited >= 0; suited--) {
        for (size_t i = 0; i < operation->algorithm_count; i++) {
            *candidate = (rf_chosen){rf_estimate(problem, operation->algorithms[i]),
                                        RAFTER_ORIGIN_DEFAULT};
            if (operation->algorithms[i]->suits(problem) == suited &&
                rf_check_configuration(problem, &candidate->configuration) == RAFTER_OK)
                return RAFTER_OK;
        }
    }
    return RAFTER_ERROR_UNSUPPORTED;
}

rafter_status rf_choose(const rf_problem *problem, const char *settings, rf_chosen *chosen) {
    lookup search = {.problem = problem, .store = RAFTER_ORIGIN_DATABASE, .distance = INFINITY};
    rf_visit_database(&problem->device->info, consider, &search);
    search.store = RAFTER_ORIGIN_SHIPPED;
    rf_visit_tables(&problem->device->info, consider, &search);
    if (!search.best.configuration.algorithm)
        RF_TRY(first_estimate(problem, &search.best));

    *chosen = search.best;
    if (settings)
        RF_TRY(rf_apply_settings(problem, settings, &chosen->configuration));
    if (!rf_same_configuration(&chosen->configuration, &search.best.configuration))
        chosen->origin = RAFTER_ORIGIN_CALLER;
    return RAFTER_OK;
}

static rafter_status realise(const rf_problem *problem, const rf_chosen *candidate,
                             rf_planned *planned) {
    const rf_operation *operation = problem->operation;
    rf_source source;
    RF_TRY(operation->write_source(problem, &candidate->configuration, &source));
    *planned = (rf_planned){.choice.origin = candidate->origin,
                            .configuration = candidate->configuration,
                            .operation = operation,
                            .device = rf_device_retain(problem->device)};
    rf_format_configuration(&candidate->configuration, planned->choice.configuration);
    rafter_status status = rf_program_obtain(problem->device, &source, &planned->module);
    free(source.text);
    if (!status)
        status = operation->instantiate(problem, &candidate->configuration, planned->module,
                                        &planned->plan);
    if (status)
        rf_planned_release(planned);
    return status;
}

rafter_status rf_plan(const rf_problem *problem, const rafter_plan_options *options,
                      rf_planned *planned) {
    RF_TRY(rf_refuse_after_fork());
    const char *settings = options ? options->configuration : NULL;
    rf_chosen candidate;
    RF_TRY(rf_choose(problem, settings, &candidate));
    rafter_status status = realise(problem, &candidate, planned);
    /* A kernel's own limit on groups shows only once it is built, so ever smaller ones are tried.
     * The caller's settings are never replaced. */
    rf_problem smaller = *problem;
    while (status == RAFTER_ERROR_UNSUPPORTED && !settings && rf_group_limit(&smaller) > 1) {
        smaller.group_halvings++;
        if (rf_check_configuration(&smaller, &candidate.configuration) == RAFTER_OK)
            continue;
        RF_TRY(rf_choose(&smaller, NULL, &candidate));
        status = realise(&smaller, &candidate, planned);
    }
    return status;
}

void rf_planned_release(rf_planned *planned) {
    if (planned->plan)
        planned->operation->destroy(planned->plan);
    planned->device->backend->module_destroy(planned->module);
    rafter_device_close(planned->device);
    *planned = (rf_planned){0};
}
