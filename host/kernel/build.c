#include "host/kernel/build.h"

#include "platforms/program.h"

#include <stdlib.h>

rafter_status rf_write_entry_point(const rafter_kernel *kernel, const rf_entry_point *entry,
                                   const int *values, rf_source *source) {
    rf_draft text;
    RF_TRY(rf_draft_open(&text));
    for (size_t i = 0; i < kernel->algorithm.parameter_count; i++)
        fprintf(text.out, "#define %s %s\n", kernel->parameters[i].name,
                rf_macro_of(kernel, values, i));
    if (rf_has_constants(kernel)) {
        rf_include_kernel(text.out, "markers.h");
        rf_include_kernel(text.out, "terms.cl");
    }
    fputs(entry->text, text.out);
    RF_TRY(rf_draft_close(&text));
    *source = (rf_source){.text = text.text,
                          .language = kernel->language,
                          .options = kernel->options,
                          .entry = entry->name};
    return RAFTER_OK;
}

void rf_built_kernel_destroy(void *plan) {
    rf_built_kernel *built = plan;
    built->device->backend->kernel_destroy(built->launch.kernel);
    free(built);
}

/* Kernels do take the bits of floats as integers, in a buffer; the reverse is a slip. */
static bool types_agree(const rf_argument *argument, const char *name) {
    rf_type taken;
    const rf_type *given = &argument->type;
    if (!rf_type_named(name, &taken) || rf_is_custom(given))
        return true; /* a typedef or a custom type */
    if (taken.kind == RF_FLOATING)
        return given->kind == RF_FLOATING && given->scalar_bytes == taken.scalar_bytes;
    return given->kind != RF_FLOATING || argument->placement != RF_SCALAR;
}

static bool is_taken(const rf_argument *given, const rf_argument_facts *taken) {
    if (given->placement != taken->placement)
        return false;
    return given->placement == RF_LOCAL_ARRAY ||
           (types_agree(given, taken->type) &&
            (!taken->bytes || taken->bytes == given->type.scalars * given->type.scalar_bytes));
}

static rafter_status match_arguments(const rafter_kernel *kernel, const rf_entry_point *entry,
                                     const rf_kernel_facts *facts) {
    static const char *const placements[] = {
        [RF_SCALAR] = "Scalar", [RF_VECTOR] = "Vector", [RF_LOCAL_ARRAY] = "Local array"};
    if (facts->argument_count != kernel->argument_count)
        return RF_FAIL(RAFTER_ERROR_FORMAT,
                       "KernelSpecification.Arguments: has %zu items, but %s takes %zu",
                       kernel->argument_count, entry->name, facts->argument_count);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const rf_argument_facts *taken = &facts->arguments[i];
        if (*taken->type && !is_taken(&kernel->arguments[i], taken))
            return RF_FAIL(
                RAFTER_ERROR_FORMAT,
                "KernelSpecification.Arguments[%zu]: %s takes a %s of %s here%s", i, entry->name,
                placements[taken->placement], taken->type,
                kernel->arguments[i].placement == RF_LOCAL_ARRAY
                    ? " (through CUDA, its __kernel and __local must stand in no macro or typedef)"
                    : "");
    }
    return RAFTER_OK;
}

/* Drivers' limits on a kernel's groups are not trusted: NVIDIA's is 256 for kernels that run with
 * 1024. A launch that is too large fails by itself. */
static rafter_status set_up(rf_built_kernel *built, const rf_binding *binding,
                            const rf_entry_point *entry, rf_module *module) {
    rf_kernel_facts facts;
    RF_TRY(rf_launch_make(binding, entry, &built->launch));
    const rafter_status status = built->device->backend->kernel_create(
        built->device->context, module, entry->name, &built->launch.kernel, &facts);
    if (status)
        return RF_FAIL(status, "KernelName: %s", rf_error());
    return match_arguments(binding->kernel, entry, &facts);
}

rafter_status rf_build_entry_point(const rf_problem *problem, const rf_entry_point *entry,
                                   const int *values, rf_module *module, rf_built_kernel **built) {
    rf_built_kernel *made = calloc(1, sizeof *made);
    if (!made)
        return RF_OUT_OF_MEMORY();
    made->device = problem->device;
    memcpy(made->values, values, sizeof made->values);
    const rf_binding binding = rf_binding_of(problem->subject, values);
    const rafter_status status = set_up(made, &binding, entry, module);
    if (status)
        rf_built_kernel_destroy(made);
    else
        *built = made;
    return status;
}
