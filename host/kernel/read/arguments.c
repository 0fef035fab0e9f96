/* Arguments, their data, and what they are compared with. */
#include "host/kernel/read/parts.h"

#include <math.h>
#include <strings.h>

constexpr int MAX_CUSTOM_BYTES = 4096;

static bool is_named(const rafter_kernel *kernel, const char *name) {
    return rf_find_symbol(&kernel->formulas, name, strlen(name));
}

static rafter_status read_type(rf_field field, rf_type *type) {
    const rf_field named = rf_member(field, "Type");
    const rf_field size = rf_member(field, "TypeSize");
    const char *name = "";
    RF_TRY(rf_expect_present(named));
    RF_TRY(rf_get_text(named, &name));
    if (rf_type_named(name, type))
        return RAFTER_OK;
    if (strcasecmp(name, "custom") != 0)
        return RF_BAD(named,
                      "\"%.64s\" is none of int8 to int64, uint8 to uint64, bool, half, float, "
                      "double, their vectors such as float4, or custom",
                      name);
    const double bytes = json_number_value(size.json);
    if (bytes < 1 || bytes > MAX_CUSTOM_BYTES || bytes != floor(bytes))
        return RF_BAD(size, "a custom type needs its size, from 1 to %d bytes", MAX_CUSTOM_BYTES);
    *type = (rf_type){RF_UNSIGNED, 1, (size_t)bytes};
    return RAFTER_OK;
}

static rafter_status read_fill(rafter_kernel *kernel, rf_field field, rf_fill *fill) {
    const rf_field value = rf_member(field, "FillValue");
    const rf_field source = rf_member(field, "DataSource");
    int kind = 0;
    double seed = (double)fill->seed;
    RF_TRY(
        rf_get_choice(rf_member(field, "FillType"), "Constant Random Generator BinaryRaw", &kind));
    RF_TRY(rf_get_amount(rf_member(field, "RandomSeed"), &seed));
    *fill = (rf_fill){.kind = (rf_fill_kind)(RF_FILL_CONSTANT + kind),
                      .seed = (uint64_t)fmod(seed, 0x1p64)};
    if (fill->kind < RF_FILL_FORMULA)
        return source.json ? RF_BAD(source, "needs the FillType Generator or BinaryRaw")
                           : rf_get_rule(kernel, value, &fill->rule);
    RF_TRY(rf_expect_present(source));
    if (fill->kind == RF_FILL_FORMULA)
        return rf_get_rule(kernel, source, &fill->rule);
    RF_TRY(rf_spec_print(kernel, &fill->rule.field, "%s", source.place));
    return rf_get_path(kernel, source, &fill->path);
}

/* Room for sums in another order; integers must be equal. */
static rafter_status read_tolerance(rf_field field, const rf_type *type, rf_tolerance *tolerance) {
    const double usual = type->scalar_bytes == 2 ? 1e-2 : type->scalar_bytes == 4 ? 1e-4 : 1e-10;
    *tolerance = (rf_tolerance){};
    if (type->kind != RF_FLOATING)
        return RAFTER_OK;
    if (!field.json)
        *tolerance = (rf_tolerance){.relative = usual, .typical = usual};
    RF_TRY(rf_get_amount(rf_member(field, "Absolute"), &tolerance->absolute));
    return rf_get_amount(rf_member(field, "Relative"), &tolerance->relative);
}

static rafter_status read_scalar(rafter_kernel *kernel, rf_field field, rf_argument *argument) {
    RF_TRY(rf_expect_present(rf_member(field, "FillValue")));
    RF_TRY(read_fill(kernel, field, &argument->input));
    if (argument->input.kind != RF_FILL_CONSTANT)
        return RF_BAD(rf_member(field, "FillType"), "a scalar's must be Constant");
    if (argument->type.scalars * argument->type.scalar_bytes > RF_MAX_ARGUMENT_BYTES)
        return RF_BAD(rf_member(field, "Type"), "a scalar can have at most %d bytes",
                      RF_MAX_ARGUMENT_BYTES);
    return RAFTER_OK;
}

static rafter_status read_vector(rafter_kernel *kernel, rf_field field, rf_argument *argument) {
    int access = RF_READ_WRITE;
    RF_TRY(rf_get_choice(rf_member(field, "AccessType"), "ReadWrite ReadOnly WriteOnly", &access));
    argument->access = (rf_access)access;
    const json_t *output = rf_member(field, "Output").json;
    argument->is_compared =
        access != RF_READ_ONLY &&
        !(json_is_false(output) || (json_is_number(output) && json_number_value(output) == 0));
    /* Zeros would hide most mistakes, so they have to be asked for. */
    const rf_field fill = rf_member(field, "FillType");
    if ((access == RF_READ_ONLY || (access == RF_READ_WRITE && argument->is_compared)) &&
        !fill.json && !rf_member(field, "FillValue").json)
        return RF_BAD(fill,
                      "is missing; a vector needs one, such as Random, unless it is WriteOnly");
    return read_fill(kernel, field, &argument->input);
}

static rafter_status read_constancy(const rafter_kernel *kernel, rf_field field,
                                    rf_argument *argument) {
    if (field.json && !json_is_boolean(field.json))
        return RF_BAD(field, "must be true or false");
    argument->is_constant = json_is_true(field.json);
    if (!argument->is_constant)
        return RAFTER_OK;
    if (argument->placement != RF_VECTOR || argument->access != RF_READ_ONLY ||
        argument->type.kind != RF_FLOATING || argument->type.scalar_bytes != sizeof(float) ||
        argument->type.scalars != 1)
        return RF_BAD(field, "is for a ReadOnly Vector of float");
    return rf_has_constants(kernel)
               ? RF_BAD(field, "an earlier argument is constant; only one can be")
               : RAFTER_OK;
}

static rafter_status read_argument(rafter_kernel *kernel, rf_field field, size_t index) {
    rf_argument *argument = &kernel->arguments[index];
    const rf_field size = rf_member(field, "Size");
    RF_TRY(rf_expect_object(field,
                            "Name Type TypeSize MemoryType AccessType Size FillType FillValue "
                            "DataSource RandomSeed Output Constant",
                            true));
    RF_TRY(rf_spec_print(kernel, &argument->name, "argument%zu", index));
    RF_TRY(rf_get_text(rf_member(field, "Name"), &argument->name));
    RF_TRY(read_type(field, &argument->type));
    int placement = size.json ? RF_VECTOR : RF_SCALAR;
    RF_TRY(rf_get_choice(rf_member(field, "MemoryType"), "Scalar Vector Local", &placement));
    if (placement == RF_LOCAL_ARRAY && kernel->language == RF_CUDA_CPP)
        return RF_BAD(rf_member(field, "MemoryType"),
                      "CUDA has no Local arguments; give the bytes in SharedMemory");
    argument->placement = (rf_placement)placement;
    argument->input.seed = index + 1;
    if (placement == RF_SCALAR) {
        RF_TRY(read_scalar(kernel, field, argument));
    } else {
        RF_TRY(rf_expect_present(size));
        RF_TRY(rf_get_rule(kernel, size, &argument->count));
    }
    if (placement == RF_VECTOR)
        RF_TRY(read_vector(kernel, field, argument));
    RF_TRY(read_constancy(kernel, rf_member(field, "Constant"), argument));
    for (size_t other = 0; other < index; other++)
        if (strcmp(kernel->arguments[other].name, argument->name) == 0)
            return RF_BAD(rf_member(field, "Name"), "another argument is named %s", argument->name);
    /* A scalar often has the name of the size that it passes. */
    if (placement == RF_LOCAL_ARRAY || (placement == RF_SCALAR && is_named(kernel, argument->name)))
        return RAFTER_OK;
    return rf_declare(kernel, rf_member(field, "Name"),
                      (rf_symbol){argument->name,
                                  placement == RF_SCALAR ? argument->input.rule.formula : 0,
                                  RF_IS_ARGUMENT, index});
}

static rafter_status read_reference(rafter_kernel *kernel, rf_field field) {
    enum { TOTAL, ABSOLUTE, RELATIVE };
    const rf_field target = rf_member(field, "TargetName");
    const char *name = "";
    RF_TRY(rf_expect_object(field,
                            "Name TargetName FillType FillValue DataSource RandomSeed "
                            "ValidationMethod ValidationThreshold",
                            true));
    RF_TRY(rf_expect_present(target));
    RF_TRY(rf_get_text(target, &name));
    rf_argument *argument = kernel->arguments;
    while (argument < kernel->arguments + kernel->argument_count &&
           strcmp(argument->name, name) != 0)
        argument++;
    if (argument == kernel->arguments + kernel->argument_count || !argument->is_compared)
        return RF_BAD(target, "no output is named %.64s", name);
    RF_TRY(rf_expect_present(rf_member(field, "FillType")));
    RF_TRY(read_fill(kernel, field, &argument->reference));

    const rf_field threshold = rf_member(field, "ValidationThreshold");
    int method = ABSOLUTE;
    double limit = 0;
    RF_TRY(rf_get_choice(rf_member(field, "ValidationMethod"),
                         "AbsoluteDifference SideBySideComparison SideBySideRelativeComparison",
                         &method));
    RF_TRY(rf_get_amount(threshold, &limit));
    if (threshold.json)
        argument->tolerance = (rf_tolerance){method == RELATIVE ? 0 : limit,
                                             method == RELATIVE ? limit : 0, 0, method == TOTAL};
    return RAFTER_OK;
}

rafter_status rf_read_arguments(rafter_kernel *kernel, rf_field described) {
    const rf_field list = rf_member(described, "Arguments");
    const rf_field references = rf_member(described, "ReferenceArguments");
    const rf_field tolerance = rf_member(described, "Tolerance");
    RF_TRY(rf_expect_present(list));
    RF_TRY(rf_expect_array(list, RF_MAX_ARGUMENTS));
    RF_TRY(rf_expect_array(references, RF_MAX_ARGUMENTS));
    RF_TRY(rf_expect_object(tolerance, "Absolute Relative", false));
    if (!is_named(kernel, "i"))
        RF_TRY(rf_declare(kernel, list, (rf_symbol){"i", .kind = RF_IS_INDEX}));
    bool has_output = false;
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        rf_argument *argument = &kernel->arguments[i];
        RF_TRY(read_argument(kernel, rf_item(list, i), i));
        RF_TRY(read_tolerance(tolerance, &argument->type, &argument->tolerance));
        has_output |= argument->is_compared;
        kernel->argument_count++;
    }
    if (!has_output)
        return RF_BAD(list, "has no output to verify: a Vector that is WriteOnly or ReadWrite");
    for (size_t i = 0; i < json_array_size(references.json); i++)
        RF_TRY(read_reference(kernel, rf_item(references, i)));
    return RAFTER_OK;
}
