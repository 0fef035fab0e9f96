#include "host/kernel/scope.h"

#include <math.h>

static const double MAX_COUNT = 0x1p48;

const char *rf_macro_of(const rafter_kernel *kernel, const int *values, size_t parameter) {
    size_t position = 0;
    while (kernel->parameters[parameter].values[position] != values[parameter])
        position++;
    return kernel->macros[parameter][position];
}

rf_binding rf_binding_of(const rafter_kernel *kernel, const int *values) {
    return (rf_binding){.kernel = kernel, .sizes = &kernel->sizes, .values = values};
}

static bool value_of(const void *context, const rf_symbol *symbol, rf_value *value) {
    const rf_binding *binding = context;
    const rafter_kernel *kernel = binding->kernel;
    const size_t i = symbol->index;
    if (symbol->kind == RF_IS_PARAMETER && kernel->parameters[i].count == 1)
        *value = kernel->values[i][0];
    else if (symbol->kind == RF_IS_PARAMETER && binding->values)
        *value = kernel->parameters[i].labels ? kernel->values[i][binding->values[i]]
                                              : (rf_value){binding->values[i], nullptr};
    else if (symbol->kind == RF_IS_SIZE && binding->sizes)
        *value = (rf_value){(double)binding->sizes->of[i], nullptr};
    else if (symbol->kind == RF_IS_INDEX && binding->index)
        *value = (rf_value){(double)*binding->index, nullptr};
    else
        return false;
    return true;
}

/* As a list, a parameter is all its values. */
static size_t length_of(const void *context, const rf_symbol *symbol) {
    const rf_binding *binding = context;
    switch (symbol->kind) {
    case RF_IS_PARAMETER:
        return binding->kernel->parameters[symbol->index].count;
    case RF_IS_PROBLEM_SIZE:
        return binding->sizes ? binding->kernel->size_count : 0;
    case RF_IS_ARGUMENT:
        return binding->inputs ? binding->inputs[symbol->index].scalars : 0;
    default:
        return 0;
    }
}

static rf_value element_of(const void *context, const rf_symbol *symbol, size_t index) {
    const rf_binding *binding = context;
    const rafter_kernel *kernel = binding->kernel;
    if (symbol->kind == RF_IS_PARAMETER)
        return kernel->values[symbol->index][index];
    if (symbol->kind == RF_IS_PROBLEM_SIZE)
        return (rf_value){(double)binding->sizes->of[index], nullptr};
    return (rf_value){rf_scalar_get(&kernel->arguments[symbol->index].type,
                                    binding->inputs[symbol->index].data, index),
                      nullptr};
}

rf_scope rf_scope_of(const rf_binding *binding) {
    return (rf_scope){&binding->kernel->formulas, binding, value_of, length_of, element_of};
}

rafter_status rf_evaluate(const rf_binding *binding, rf_rule rule, double *number) {
    const rf_scope scope = rf_scope_of(binding);
    const rafter_status status = rf_formula_number(&scope, rule.formula, number);
    if (status && binding->index)
        rf_set_error("%s, where i is %zu", rf_error(), *binding->index);
    return status ? RF_FAIL(status, "%s: %s", rule.field, rf_error()) : RAFTER_OK;
}

/* Rounded up, from 1 to 2^48. */
static rafter_status evaluate_count(const rf_binding *binding, rf_rule rule, size_t *count) {
    double number = 1;
    if (rule.formula)
        RF_TRY(rf_evaluate(binding, rule, &number));
    if (!(number > 0 && number <= MAX_COUNT))
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: it is %.0f, and must be from 1 to 2^48",
                       rule.field, number);
    *count = (size_t)ceil(number);
    return RAFTER_OK;
}

rafter_status rf_argument_bytes(const rf_binding *binding, const rf_argument *argument,
                                size_t *bytes) {
    const rf_binding fixed = {.kernel = binding->kernel, .sizes = binding->sizes};
    RF_TRY(evaluate_count(argument->placement == RF_VECTOR ? &fixed : binding, argument->count,
                          bytes));
    *bytes *= argument->type.scalars * argument->type.scalar_bytes;
    return RAFTER_OK;
}

static rafter_status evaluate_shared_bytes(const rf_binding *binding, rf_rule rule, size_t *bytes) {
    double number = 0;
    if (rule.formula)
        RF_TRY(rf_evaluate(binding, rule, &number));
    *bytes = 0;
    return number == 0 ? RAFTER_OK : evaluate_count(binding, rule, bytes);
}

rafter_status rf_launch_shape(const rf_binding *binding, const rf_entry_point *entry,
                              rf_launch *launch) {
    for (int axis = 0; axis < 3; axis++) {
        RF_TRY(evaluate_count(binding, entry->local[axis], &launch->group_size[axis]));
        RF_TRY(evaluate_count(binding, entry->global[axis], &launch->groups[axis]));
        if (!entry->counts_groups)
            launch->groups[axis] = rf_divide_up(launch->groups[axis], launch->group_size[axis]);
    }
    return evaluate_shared_bytes(binding, entry->shared_bytes, &launch->shared_bytes);
}

static rafter_status pass_scalar(const rf_binding *binding, const rf_argument *argument,
                                 rf_launch *launch) {
    const rf_type *type = &argument->type;
    double value;
    RF_TRY(rf_evaluate(binding, argument->input.rule, &value));
    double scalars[RF_MAX_ARGUMENT_BYTES / sizeof(double)];
    for (size_t i = 0; i < type->scalars; i++)
        rf_scalar_set(type, scalars, i, value);
    if (type->kind != RF_FLOATING && rf_scalar_get(type, scalars, 0) != value)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: its type cannot hold %.15g",
                       argument->input.rule.field, value);
    rf_pass(launch, scalars, type->scalars * type->scalar_bytes);
    return RAFTER_OK;
}

rafter_status rf_launch_make(const rf_binding *binding, const rf_entry_point *entry,
                             rf_launch *launch) {
    *launch = (rf_launch){};
    const rafter_kernel *kernel = binding->kernel;
    for (const rf_argument *argument = kernel->arguments;
         argument < kernel->arguments + kernel->argument_count; argument++) {
        const rf_memory *none = nullptr;
        size_t bytes;
        if (argument->placement == RF_SCALAR) {
            RF_TRY(pass_scalar(binding, argument, launch));
        } else if (argument->placement == RF_LOCAL_ARRAY) {
            RF_TRY(rf_argument_bytes(binding, argument, &bytes));
            rf_pass_local(launch, bytes);
        } else {
            RF_PASS(launch, none);
        }
    }
    return rf_launch_shape(binding, entry, launch);
}
