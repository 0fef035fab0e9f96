#include "host/kernel/operation.h"

#include "base/random.h"

#include <math.h>
#include <stddef.h>
#include <stdlib.h>

enum { BYTES, OPERATIONS, LOCAL_MEMORY, MAX_TRIES = 1 << 20 };

const rf_cost_field rf_cost_fields[RF_COST_FIELDS] = {
    [BYTES] = {"Bytes", offsetof(rf_cost, bytes)},
    [OPERATIONS] = {"Operations", offsetof(rf_cost, operations)},
    [LOCAL_MEMORY] = {"LocalMemory", offsetof(rf_cost, group_local_bytes)},
    {"CacheBytes", offsetof(rf_cost, cache_bytes)},
    {"Coalescing", offsetof(rf_cost, coalescing)},
    {"LocalBytes", offsetof(rf_cost, local_bytes)},
    {"BankConflicts", offsetof(rf_cost, bank_conflicts)},
    {"Instructions", offsetof(rf_cost, instructions)},
    {"LaneUse", offsetof(rf_cost, lane_use)},
    {"RoundTrips", offsetof(rf_cost, round_trips)},
    {"Registers", offsetof(rf_cost, registers)},
};

static rf_setting setting_of(const rf_problem *problem, const int *values) {
    const rafter_kernel *kernel = problem->subject;
    return (rf_setting){.kernel = kernel, .sizes = &kernel->sizes, .values = values};
}

static double product(const size_t factors[3]) {
    return (double)factors[0] * (double)factors[1] * (double)factors[2];
}

static double passed_local_bytes(const rf_launch *launch) {
    double bytes = 0;
    for (size_t i = 0; i < launch->argument_count; i++)
        bytes += launch->arguments[i].is_local ? (double)launch->arguments[i].bytes : 0;
    return bytes;
}

/* The space */

/* A condition that cannot be evaluated, as one that divides by zero, does not hold. */
const char *rf_kernel_objection(const rafter_device *device, const rf_setting *setting) {
    const rafter_kernel *kernel = setting->kernel;
    const rf_scope scope = rf_scope_of(setting);
    for (size_t i = 0; i < kernel->conditions.count; i++) {
        const rf_condition *condition = &kernel->conditions.items[i];
        double holds;
        if (rf_formula_number(&scope, condition->formula, &holds)) {
            rf_set_error("%s: %s", condition->objection, rf_error());
            return rf_error();
        }
        if (holds == 0)
            return condition->objection;
    }
    rf_launch launch;
    double local_bytes = 0;
    if (rf_launch_make(setting, &kernel->tuned, &launch) ||
        (kernel->costs[LOCAL_MEMORY].formula &&
         rf_evaluate(setting, kernel->costs[LOCAL_MEMORY], &local_bytes)))
        return rf_error();
    if (product(launch.group_size) > (double)device->info.max_group_size)
        return "the group is larger than the device allows";
    if (product(launch.groups) * product(launch.group_size) > 0x1p48)
        return "it has more than 2^48 work-items";
    if (fmax(local_bytes, passed_local_bytes(&launch)) > (double)device->info.local_bytes)
        return "it needs more local memory than the device has";
    return NULL;
}

static const char *objection(const rf_problem *problem, const int *values) {
    const rf_setting setting = setting_of(problem, values);
    return rf_kernel_objection(problem->device, &setting);
}

static bool suits(const rf_problem *problem) {
    (void)problem;
    return true;
}

/* The defaults or, if they are not valid here, a valid configuration with few changes from them. */
static void estimate(const rf_problem *problem, int *values) {
    const rafter_kernel *kernel = problem->subject;
    const size_t count = kernel->algorithm.parameter_count;
    uint64_t random = 0;
    for (size_t try = 0; try < MAX_TRIES; try++) {
        memcpy(values, kernel->defaults, count * sizeof *values);
        for (size_t changes = try; changes > 0 && count > 0; changes /= try < 1 << 16 ? 8 : 2) {
            const size_t p = rf_random_below(&random, count);
            values[p] =
                kernel->parameters[p].values[rf_random_below(&random, kernel->parameters[p].count)];
        }
        if (!objection(problem, values))
            return;
    }
    memcpy(values, kernel->defaults, count * sizeof *values);
}

/* Without a declaration, each vector is taken to move once in each of its directions. */
static rafter_status count_cost(const rf_setting *setting, rf_cost *cost) {
    const rafter_kernel *kernel = setting->kernel;
    rf_launch launch;
    RF_TRY(rf_launch_make(setting, &kernel->tuned, &launch));
    *cost = (rf_cost){.arithmetic = kernel->arithmetic,
                      .is_assumed = !kernel->costs[BYTES].formula,
                      .launches = 1,
                      .groups = product(launch.groups),
                      .group_size = product(launch.group_size),
                      .group_local_bytes = passed_local_bytes(&launch)};
    double written = 0;
    for (const rf_argument *argument = kernel->arguments;
         argument < kernel->arguments + kernel->argument_count; argument++) {
        size_t bytes = 0;
        if (argument->placement == RF_VECTOR)
            RF_TRY(rf_argument_bytes(setting, argument, &bytes));
        cost->bytes += (double)bytes * (argument->access == RF_READ_WRITE ? 2 : 1);
        written += argument->access == RF_READ_ONLY ? 0 : (double)bytes;
    }
    cost->mostly_reads = written < cost->bytes / 10;
    for (size_t i = 0; i < RF_COST_FIELDS; i++) {
        double *amount = (double *)((char *)cost + rf_cost_fields[i].offset);
        if (kernel->costs[i].formula)
            RF_TRY(rf_evaluate(setting, kernel->costs[i], amount));
        if (*amount < 0 || (i == BYTES && *amount == 0))
            return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: it must be positive", kernel->costs[i].field);
    }
    return RAFTER_OK;
}

/* A formula that fails for some values leaves those without a model. */
static rf_cost cost_of(const rf_problem *problem, const int *values) {
    const rf_setting setting = setting_of(problem, values);
    rf_cost cost;
    return count_cost(&setting, &cost) ? (rf_cost){.bytes = 1, .is_assumed = true} : cost;
}

/* Building */

rafter_status rf_write_entry_point(const rafter_kernel *kernel, const rf_entry_point *entry,
                                   const int *values, rf_source *source) {
    rf_draft text;
    RF_TRY(rf_draft_open(&text));
    fprintf(text.out, "/* %llx */\n", (unsigned long long)kernel->source_hash);
    for (size_t i = 0; i < kernel->algorithm.parameter_count; i++)
        fprintf(text.out, "#define %s %s\n", kernel->parameters[i].name,
                kernel->macros[i][rf_value_position(&kernel->parameters[i], values[i])]);
    fputs(entry->text, text.out);
    RF_TRY(rf_draft_close(&text));
    *source = (rf_source){.text = text.text, .options = kernel->options};
    return RAFTER_OK;
}

static rafter_status write_source(const rf_problem *problem, const rf_configuration *configuration,
                                  rf_source *source) {
    const rafter_kernel *kernel = problem->subject;
    return rf_write_entry_point(kernel, &kernel->tuned, configuration->values, source);
}

static void destroy(void *plan) {
    rf_built_kernel *built = plan;
    built->device->backend->kernel_destroy(built->launch.kernel);
    free(built);
}

/* Drivers' limits on a kernel's groups are not trusted: NVIDIA's is 256 for kernels that run with
 * 1024. A launch that is too large fails by itself. */
static rafter_status set_up(rf_built_kernel *built, const rf_setting *setting,
                            const rf_entry_point *entry, rf_module *module) {
    rf_kernel_facts facts;
    RF_TRY(rf_launch_make(setting, entry, &built->launch));
    RF_TRY(built->device->backend->kernel_create(built->device->context, module, entry->name,
                                                 &built->launch.kernel, &facts));
    if (facts.argument_count != built->launch.argument_count)
        return RF_FAIL(RAFTER_ERROR_FORMAT,
                       "KernelSpecification.Arguments: has %zu items, but %s takes %zu",
                       built->launch.argument_count, entry->name, facts.argument_count);
    return RAFTER_OK;
}

rafter_status rf_build_entry_point(const rf_problem *problem, const rf_entry_point *entry,
                                   const int *values, rf_module *module, rf_built_kernel **built) {
    rf_built_kernel *made = calloc(1, sizeof *made);
    if (!made)
        return RF_OUT_OF_MEMORY();
    made->device = problem->device;
    memcpy(made->values, values, sizeof made->values);
    const rf_setting setting = setting_of(problem, values);
    const rafter_status status = set_up(made, &setting, entry, module);
    if (status)
        destroy(made);
    else
        *built = made;
    return status;
}

static rafter_status instantiate(const rf_problem *problem, const rf_configuration *configuration,
                                 rf_module *module, void **plan) {
    const rafter_kernel *kernel = problem->subject;
    rf_built_kernel *built;
    RF_TRY(rf_build_entry_point(problem, &kernel->tuned, configuration->values, module, &built));
    *plan = built;
    return RAFTER_OK;
}

void rf_describe_operation(rafter_kernel *kernel, const char *name, int version) {
    kernel->algorithm = (rf_algorithm){.parameters = kernel->parameters,
                                       .parameter_count = kernel->algorithm.parameter_count,
                                       .suits = suits,
                                       .estimate = estimate,
                                       .objection = objection,
                                       .cost = cost_of};
    kernel->algorithms[0] = &kernel->algorithm;
    kernel->operation = (rf_operation){.name = name,
                                       .kernel_version = version,
                                       .algorithms = kernel->algorithms,
                                       .algorithm_count = 1,
                                       .write_source = write_source,
                                       .instantiate = instantiate,
                                       .destroy = destroy,
                                       .distrusts_near_tunings = true};
}

static rafter_status try_formulas(const rf_problem *problem) {
    int values[RF_MAX_PARAMETERS] = {0};
    estimate(problem, values);
    const char *broken = objection(problem, values);
    if (broken)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "no configuration is valid on %s; as for the default one, %s",
                       problem->device->info.name, broken);
    const rf_setting setting = setting_of(problem, values);
    return count_cost(&setting, &(rf_cost){0});
}

rafter_status rf_kernel_problem(rafter_device *device, const rafter_kernel *kernel,
                                rf_problem *problem) {
    *problem = (rf_problem){.operation = &kernel->operation, .device = device, .subject = kernel};
    for (size_t i = 0; i < kernel->size_count; i++)
        problem->traits[i] = (rf_trait){kernel->size_names[i], kernel->sizes.of[i], 1};
    return rf_in_spec(kernel, try_formulas(problem));
}
