/* Kernels' names and launch sizes. */
#include "host/kernel/read/parts.h"

constexpr int MAX_CPP_NAME = 120;

static const char *const axis_names[] = {"X", "Y", "Z"};

static rafter_status read_axes(rafter_kernel *kernel, rf_field field, rf_rule rules[3]) {
    RF_TRY(rf_expect_present(field));
    RF_TRY(rf_expect_object(field, "X Y Z", false));
    RF_TRY(rf_expect_present(rf_member(field, "X")));
    for (int axis = 0; axis < 3; axis++)
        RF_TRY(rf_get_rule(kernel, rf_member(field, axis_names[axis]), &rules[axis]));
    return RAFTER_OK;
}

/* Kernel Tuner's way: along each axis, the problem's size over a product, by default the group's.
 */
static rafter_status read_grid_divisors(rafter_kernel *kernel, rf_field owner,
                                        rf_entry_point *entry, bool *found) {
    static const char *const names[] = {"GridDivX", "GridDivY", "GridDivZ"};
    *found = false;
    for (int axis = 0; axis < 3; axis++)
        *found |= json_array_size(rf_member(owner, names[axis]).json) > 0;
    for (size_t axis = 0; *found && axis < 3; axis++) {
        rf_field divisors = rf_member(owner, names[axis]);
        const size_t count = json_array_size(divisors.json);
        RF_TRY(rf_expect_array(divisors, RF_MAX_PARAMETERS));
        const char *text = "1";
        /* Its GEMM gives a third size, which is no axis. */
        if (count > 0 || (axis < kernel->size_count && axis < 2))
            RF_TRY(rf_spec_print(kernel, &text, "ProblemSize[%zu]", axis));
        for (size_t i = 0; i < RF_MAX(count, 1); i++) {
            const rf_field divisor =
                count ? rf_item(divisors, i)
                      : rf_member(rf_member(owner, "LocalSize"), axis_names[axis]);
            RF_TRY(json_is_string(divisor.json)
                       ? rf_spec_print(kernel, &text, "%s / (%s)", text,
                                       json_string_value(divisor.json))
                       : rf_spec_print(kernel, &text, "%s / %.0f", text,
                                       divisor.json ? json_number_value(divisor.json) : 1));
        }
        divisors.json = json_string(text);
        const rafter_status status = rf_get_rule(kernel, divisors, &entry->global[axis]);
        json_decref(divisors.json);
        RF_TRY(status);
    }
    return RAFTER_OK;
}

/* In C++ it may be in a namespace, and have template arguments, parameters among them. */
static rafter_status check_name(const rafter_kernel *kernel, rf_field field, const char *name) {
    if (kernel->language == RF_OPENCL_C)
        return rf_check_identifier(field, name);
    const char *end = name;
    while (rf_name_length(end) > 0 || (end > name && strspn(end, "0123456789:<>,*+- ") > 0))
        end += RF_MAX(rf_name_length(end), 1);
    if (end == name || *end || end - name > MAX_CPP_NAME)
        return RF_BAD(field,
                      "\"%.80s\" is not a name of up to %d characters, such as scale<float, 4>",
                      name, MAX_CPP_NAME);
    return RAFTER_OK;
}

static rafter_status read_entry_point(rafter_kernel *kernel, rf_field owner,
                                      rf_entry_point *entry) {
    const rf_field name = rf_member(owner, "KernelName");
    RF_TRY(rf_expect_present(name));
    RF_TRY(rf_get_text(name, &entry->name));
    RF_TRY(check_name(kernel, name, entry->name));
    if (kernel->language == RF_CUDA_CPP)
        RF_TRY(rf_get_rule(kernel, rf_member(owner, "SharedMemory"), &entry->shared_bytes));
    RF_TRY(read_axes(kernel, rf_member(owner, "LocalSize"), entry->local));
    RF_TRY(read_grid_divisors(kernel, owner, entry, &entry->counts_groups));
    if (entry->counts_groups)
        return RAFTER_OK;
    int convention = 0;
    RF_TRY(rf_get_choice(rf_member(owner, "GlobalSizeType"), "OpenCL CUDA Vulkan", &convention));
    entry->counts_groups = convention > 0;
    return read_axes(kernel, rf_member(owner, "GlobalSize"), entry->global);
}

rafter_status rf_read_launches(rafter_kernel *kernel, rf_field described) {
    const rf_field reference = rf_member(described, "ReferenceKernel");
    int language = RF_OPENCL_C;
    RF_TRY(rf_get_choice(rf_member(described, "Language"), "OpenCL CUDA", &language));
    kernel->language = (rf_language)language;
    RF_TRY(read_entry_point(kernel, described, &kernel->tuned));
    RF_TRY(rf_expect_object(
        reference,
        "KernelName KernelFile KernelSource GlobalSizeType GlobalSize LocalSize SharedMemory",
        false));
    return reference.json ? read_entry_point(kernel, reference, &kernel->reference) : RAFTER_OK;
}
