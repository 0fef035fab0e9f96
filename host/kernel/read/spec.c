#include "host/kernel/spec.h"

#include "base/hash.h"
#include "host/kernel/cost.h"
#include "host/kernel/operation.h"
#include "host/kernel/read/parts.h"

#include <stdlib.h>
#include <unistd.h>

constexpr int MAX_SPEC_BYTES = 16 << 20;
constexpr int MAX_BUDGETS = 8;

rafter_status rf_spec_keep(rafter_kernel *kernel, void *memory) {
    const rafter_status status = memory ? RF_APPEND(kernel->owned, memory) : RF_OUT_OF_MEMORY();
    if (status)
        free(memory);
    return status;
}

void rf_spec_destroy(rafter_kernel *kernel) {
    if (!kernel)
        return;
    for (size_t i = 0; i < kernel->owned.count; i++)
        free(kernel->owned.items[i]);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        free((void *)kernel->arguments[i].input.data);
        free((void *)kernel->arguments[i].reference.data);
    }
    free(kernel->owned.items);
    free(kernel->files.items);
    free(kernel->conditions.items);
    rf_formulas_release(&kernel->formulas);
    json_decref(kernel->document);
    free(kernel);
}

rafter_status rf_in_spec(const rafter_kernel *kernel, rafter_status status) {
    return status && *kernel->path ? RF_FAIL(status, "%s: %s", kernel->path, rf_error()) : status;
}

static rafter_status read_cost(rafter_kernel *kernel, rf_field cost) {
    const char *known = "Arithmetic";
    for (size_t i = 0; i < RF_COST_FIELDS; i++) {
        RF_TRY(rf_get_rule(kernel, rf_member(cost, rf_cost_fields[i].name), &kernel->costs[i]));
        RF_TRY(rf_spec_print(kernel, &known, "%s %s", known, rf_cost_fields[i].name));
    }
    RF_TRY(rf_expect_object(cost, known, false));
    int arithmetic = RAFTER_F32;
    RF_TRY(rf_get_choice(rf_member(cost, "Arithmetic"), "f32 f64 integer", &arithmetic));
    kernel->arithmetic = (rafter_arithmetic)arithmetic;
    return RAFTER_OK;
}

static rafter_status read_budget(rafter_kernel *kernel, rf_field list) {
    double *const limits[] = {&kernel->budget_seconds, &kernel->budget_trials,
                              &kernel->budget_share};
    RF_TRY(rf_expect_array(list, MAX_BUDGETS));
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        const rf_field type = rf_member(rf_item(list, i), "Type");
        const rf_field value = rf_member(rf_item(list, i), "BudgetValue");
        int kind = 0;
        RF_TRY(rf_expect_present(type));
        RF_TRY(rf_expect_present(value));
        RF_TRY(
            rf_get_choice(type, "TuningDuration ConfigurationCount ConfigurationFraction", &kind));
        RF_TRY(rf_get_amount(value, limits[kind]));
    }
    return RAFTER_OK;
}

static uint64_t hash_json(uint64_t hash, const json_t *json) {
    char *text = json_dumps(json, JSON_SORT_KEYS | JSON_ENCODE_ANY);
    hash = rf_hash(hash, text, text ? strlen(text) : 0);
    free(text);
    return hash;
}

/* Of all that decides whether a configuration is right, but for the sizes: they are the problem. */
static int version_of(const rafter_kernel *kernel, rf_field space, rf_field described) {
    const uint64_t hash =
        hash_json(rf_hash(0, kernel->tuned.text, strlen(kernel->tuned.text)), space.json);
    const char *key;
    json_t *value;
    uint64_t members = rf_hash(0, kernel->reference.text, strlen(kernel->reference.text));
    json_object_foreach (described.json, key, value) {
        if (value != rf_member(described, "Sizes").json &&
            value != rf_member(described, "Cost").json)
            members += hash_json(rf_hash(hash, key, strlen(key)), value); /* in any order */
    }
    return (int)(members >> 33);
}

static rafter_status read_document(rafter_kernel *kernel, const rf_spec_origin *origin) {
    const rf_field root = {kernel->document, ""};
    const rf_field space = rf_member(root, "ConfigurationSpace");
    const rf_field described = rf_member(root, "KernelSpecification");
    RF_TRY(rf_expect_object(root, "ConfigurationSpace KernelSpecification General Search Budget",
                            true));
    RF_TRY(rf_expect_present(described));
    RF_TRY(rf_expect_object(described,
                            "Language KernelName KernelFile KernelSource CompilerOptions "
                            "GlobalSizeType GlobalSize LocalSize SharedMemory "
                            "GridDivX GridDivY GridDivZ ProblemSize Sizes Arguments "
                            "ReferenceArguments ReferenceKernel Tolerance Cost",
                            true));
    RF_TRY(rf_read_sizes(kernel, described));
    RF_TRY(rf_read_space(kernel, space));
    RF_TRY(rf_read_launches(kernel, described));
    RF_TRY(rf_read_sources(kernel, described, origin));
    RF_TRY(rf_read_arguments(kernel, described));
    RF_TRY(read_cost(kernel, rf_member(described, "Cost")));
    RF_TRY(read_budget(kernel, rf_member(root, "Budget")));
    const char *name;
    RF_TRY(rf_spec_print(kernel, &name, "kernel:%s", kernel->tuned.name));
    rf_describe_operation(kernel, name, version_of(kernel, space, described));
    return RAFTER_OK;
}

static rafter_status locate(rafter_kernel *kernel, const rf_spec_origin *origin) {
    const char *path = origin->path;
    RF_TRY(rf_spec_print(kernel, &kernel->path, "%s", path));
    if (origin->folder)
        return rf_spec_print(kernel, &kernel->folder, "%s", origin->folder);
    char working[PATH_MAX];
    const bool is_relative = path[0] != '/' && getcwd(working, sizeof working);
    return rf_spec_print(kernel, &kernel->folder, "%s%s%.*s", is_relative ? working : "",
                         is_relative ? "/" : "", rf_folder_length(path), path);
}

static rafter_status read_spec(rafter_kernel *kernel, const rf_spec_origin *origin) {
    const char *path = origin->path;
    const char *text = origin->text;
    RF_TRY(locate(kernel, origin));
    rf_bytes file = {};
    if (!text && rf_read_text(path, MAX_SPEC_BYTES, &file)) {
        free(file.items);
        return RAFTER_ERROR_FILE;
    }
    json_error_t error;
    kernel->document = json_loads(text ? text : file.items, JSON_REJECT_DUPLICATES, &error);
    free(file.items);
    if (!kernel->document)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s:%d:%d: %s", *path ? path : "the spec", error.line,
                       error.column, error.text);
    if (*path)
        RF_TRY(RF_APPEND(kernel->files, kernel->path));
    if (!json_is_object(kernel->document))
        return rf_in_spec(kernel, RF_FAIL(RAFTER_ERROR_FORMAT, "a spec is a JSON object"));
    return rf_in_spec(kernel, read_document(kernel, origin));
}

rafter_status rf_spec_read(const rf_spec_origin *origin, rafter_kernel **kernel) {
    *kernel = calloc(1, sizeof **kernel);
    const rafter_status status = *kernel ? read_spec(*kernel, origin) : RF_OUT_OF_MEMORY();
    if (status) {
        rf_spec_destroy(*kernel);
        *kernel = nullptr;
    }
    return status;
}
