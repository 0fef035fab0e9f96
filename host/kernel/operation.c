#include "host/kernel/operation.h"

#include "base/random.h"
#include "host/kernel/build.h"
#include "host/kernel/cost.h"
#include "tuner/space.h"

constexpr int MAX_TRIES = 1 << 20;

/* A condition that cannot be evaluated, as one that divides by zero, does not hold. */
const char *rf_kernel_objection(const rafter_device *device, const rf_binding *binding) {
    const rafter_kernel *kernel = binding->kernel;
    const rf_scope scope = rf_scope_of(binding);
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
    rf_cost needs;
    if (rf_kernel_needs(binding, &needs))
        return rf_error();
    if (needs.group_size > (double)device->info.max_group_size)
        return "the group is larger than the device allows";
    if (needs.groups * needs.group_size > 0x1p48)
        return "it has more than 2^48 work-items";
    if (needs.group_local_bytes > (double)device->info.local_bytes)
        return "it needs more local memory than the device has";
    return nullptr;
}

static const char *objection(const rf_problem *problem, const rf_configuration *configuration) {
    const rf_binding binding = rf_binding_of(problem->subject, configuration->values);
    return rf_kernel_objection(problem->device, &binding);
}

/* The defaults or, if they are not valid here, a valid configuration with few changes from them. */
static void estimate(const rf_problem *problem, rf_configuration *configuration) {
    int *values = configuration->values;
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
        if (!objection(problem, configuration))
            return;
    }
    memcpy(values, kernel->defaults, count * sizeof *values);
}

/* A formula that fails for some values leaves those without a model. */
static rf_cost cost_of(const rf_problem *problem, const rf_configuration *configuration) {
    const rf_binding binding = rf_binding_of(problem->subject, configuration->values);
    rf_cost cost;
    return rf_kernel_cost(&binding, &cost) ? (rf_cost){.bytes = 1, .is_assumed = true} : cost;
}

static rafter_status write_source(const rf_problem *problem, const rf_configuration *configuration,
                                  rf_source *source) {
    const rafter_kernel *kernel = problem->subject;
    return rf_write_entry_point(kernel, &kernel->tuned, configuration->values, source);
}

static rafter_status instantiate(const rf_problem *problem, const rf_configuration *configuration,
                                 rf_module *module, void **plan) {
    const rafter_kernel *kernel = problem->subject;
    rf_built_kernel *built;
    RF_TRY(rf_in_spec(kernel, rf_build_entry_point(problem, &kernel->tuned, configuration->values,
                                                   module, &built)));
    *plan = built;
    return RAFTER_OK;
}

void rf_describe_operation(rafter_kernel *kernel, const char *name, int version) {
    kernel->algorithm = (rf_algorithm){.parameters = kernel->parameters,
                                       .parameter_count = kernel->algorithm.parameter_count,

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
                                       .destroy = rf_built_kernel_destroy,
                                       .distrusts_near_tunings = true};
}

static rafter_status try_formulas(const rf_problem *problem) {
    const rf_configuration first = rf_estimate(problem, problem->operation->algorithms[0]);
    const char *broken = objection(problem, &first);
    if (broken)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "no configuration is valid on %s; as for the default one, %s",
                       problem->device->info.name, broken);
    const rf_binding binding = rf_binding_of(problem->subject, first.values);
    return rf_kernel_cost(&binding, &(rf_cost){});
}

rafter_status rf_kernel_problem(rafter_device *device, const rafter_kernel *kernel,
                                rf_problem *problem) {
    if (kernel->language == RF_CUDA_CPP && device->backend->language != RF_CUDA_CPP)
        return rf_in_spec(
            kernel,
            RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                    "KernelSpecification.Language: CUDA needs a CUDA device, not %s through OpenCL",
                    device->info.name));
    *problem = (rf_problem){.operation = &kernel->operation, .device = device, .subject = kernel};
    for (size_t i = 0; i < kernel->size_count; i++)
        problem->traits[i] = (rf_trait){kernel->size_names[i], kernel->sizes.of[i], 1};
    return rf_in_spec(kernel, try_formulas(problem));
}
