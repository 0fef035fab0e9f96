#include "tuner/planner.h"

#include "platforms/program.h"
#include "tuner/space.h"
#include "tuner/store/database.h"
#include "tuner/store/tables.h"

#include <math.h>
#include <stdlib.h>

typedef struct lookup {
    const rf_problem *problem;
    bool elsewhere;
    rafter_origin store; /* the one being visited */
    double distance;
    rf_chosen best;
} lookup;

/* Names that start alike are of one vendor, and then of one family. */
static double device_distance(const char *a, const char *b) {
    size_t shared = 0;
    while (a[shared] && a[shared] == b[shared])
        shared++;
    return 8.0 / (1 + (double)shared);
}

/* Of equally near tunings the first stays, so the user's own outrank the shipped ones. */
static void consider(const rf_record *record, void *context) {
    lookup *search = context;
    const rafter_tuning *tuning = &record->tuning;
    const rf_problem *problem = search->problem;
    const rafter_device_info *device = &problem->device->info;
    const bool is_own = search->store == RAFTER_ORIGIN_DATABASE;
    const bool here = is_own ? strcmp(tuning->device, device->name) == 0
                             : rf_table_serves(tuning->device, device);
    if (record->roofline || here == search->elsewhere ||
        strcmp(tuning->operation, problem->operation->name) != 0)
        return;
    const bool stale = tuning->kernel_version != problem->operation->kernel_version ||
                       (is_own ? strcmp(tuning->driver, device->driver) != 0
                               : !rf_same_backend(tuning->driver, device));
    const double distance = rf_distance(problem, tuning->problem) + (stale ? 0.01 : 0) +
                            (here ? 0 : device_distance(tuning->device, device->name));
    rf_configuration configuration = {};
    if (distance >= search->distance ||
        rf_apply_settings(problem, tuning->configuration, &configuration) != RAFTER_OK ||
        (!here && !rf_suits(problem, configuration.algorithm)))
        return;
    search->distance = distance;
    search->best.configuration = configuration;
    rafter_choice *choice = &search->best.choice;
    choice->origin = distance > 0 ? RAFTER_ORIGIN_NEAREST : search->store;
    snprintf(choice->source, sizeof choice->source, "%s on %s%s", tuning->problem, tuning->device,
             stale ? ", with another driver or release" : "");
}

static lookup look_up(const rf_problem *problem, bool elsewhere) {
    lookup search = {.problem = problem,
                     .elsewhere = elsewhere,
                     .store = RAFTER_ORIGIN_DATABASE,
                     .distance = INFINITY};
    (void)rf_database_visit(consider, &search);
    search.store = RAFTER_ORIGIN_SHIPPED;
    rf_tables_visit(consider, &search);
    return search;
}

bool rf_nearest_tuning(const rf_problem *problem, bool elsewhere, rf_configuration *configuration) {
    *configuration = look_up(problem, elsewhere).best.configuration;
    return configuration->algorithm != nullptr;
}

static bool take_estimate(const rf_problem *problem, rf_configuration estimate, rf_chosen *chosen) {
    *chosen = (rf_chosen){estimate, {.origin = RAFTER_ORIGIN_DEFAULT}};
    return rf_check_configuration(problem, &chosen->configuration) == RAFTER_OK;
}

/* The first valid estimate: of the favourite, of the algorithms that suit, and else of the spares.
 */
static rafter_status first_estimate(const rf_problem *problem, rf_chosen *chosen) {
    const rf_operation *operation = problem->operation;
    if (operation->favourite && take_estimate(problem, operation->favourite(problem), chosen))
        return RAFTER_OK;
    for (int suited = 1; suited >= 0; suited--)
        for (size_t i = 0; i < operation->algorithm_count; i++)
            if (rf_suits(problem, operation->algorithms[i]) == suited &&
                take_estimate(problem, rf_estimate(problem, operation->algorithms[i]), chosen))
                return RAFTER_OK;
    return RAFTER_ERROR_UNSUPPORTED;
}

rafter_status rf_choose(const rf_problem *problem, const char *settings, rf_chosen *chosen) {
    const lookup search = look_up(problem, false);
    *chosen = search.best;
    const rf_operation *operation = problem->operation;
    const bool is_tuned =
        operation->distrusts_near_tunings ? search.distance == 0 : !isinf(search.distance);
    if (!is_tuned && settings && operation->algorithms[0]->name && rf_is_set(settings, "algorithm"))
        *chosen = (rf_chosen){};
    else if (!is_tuned)
        RF_TRY(first_estimate(problem, chosen));

    const rf_configuration found = chosen->configuration;
    if (settings)
        RF_TRY(rf_apply_settings(problem, settings, &chosen->configuration));
    if (!rf_same_configuration(&chosen->configuration, &found))
        chosen->choice = (rafter_choice){.origin = RAFTER_ORIGIN_CALLER};
    rf_format_configuration(&chosen->configuration, chosen->choice.configuration);
    return RAFTER_OK;
}

static rafter_status realise(const rf_problem *problem, const rf_chosen *chosen,
                             rf_planned *planned) {
    const rf_operation *operation = problem->operation;
    rf_source source;
    RF_TRY(operation->write_source(problem, &chosen->configuration, &source));
    *planned = (rf_planned){.choice = chosen->choice,
                            .operation = operation,
                            .device = rf_device_retain(problem->device)};
    rafter_status status = rf_program_obtain(problem->device, &source, &planned->module);
    free(source.text);
    if (!status)
        status = operation->instantiate(problem, &chosen->configuration, planned->module,
                                        &planned->plan);
    if (status)
        rf_planned_release(planned);
    return status;
}

rafter_status rf_plan(const rf_problem *problem, const rafter_plan_options *options,
                      rf_planned *planned) {
    RF_TRY(rf_refuse_after_fork());
    const char *settings = options ? options->configuration : nullptr;
    rf_chosen chosen;
    RF_TRY(rf_choose(problem, settings, &chosen));
    rafter_status status = realise(problem, &chosen, planned);
    /* A kernel's own limit on groups shows only once it is built, so ever smaller ones are tried,
     * unless the caller has set the group. */
    const bool may_shrink = !settings || !rf_is_set(settings, "group");
    rf_problem smaller = *problem;
    while (status == RAFTER_ERROR_UNSUPPORTED && may_shrink && rf_group_limit(&smaller) > 1) {
        smaller.group_halvings++;
        if (rf_check_configuration(&smaller, &chosen.configuration) == RAFTER_OK)
            continue;
        RF_TRY(rf_choose(&smaller, settings, &chosen));
        status = realise(&smaller, &chosen, planned);
    }
    return status;
}

void rf_planned_release(rf_planned *planned) {
    if (planned->plan)
        planned->operation->destroy(planned->plan);
    planned->device->backend->module_destroy(planned->module);
    rafter_device_close(planned->device);
    *planned = (rf_planned){};
}
