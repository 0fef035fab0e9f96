/* Sizes, parameters, named formulas and conditions. */
#include "tuner/space.h"
#include "host/kernel/read/parts.h"
#include "host/kernel/scope.h"

#include <math.h>
#include <stdlib.h>

constexpr int MAX_CONDITIONS = 1024;

typedef enum parameter_type { INT, UINT, FLOAT, BOOL, STRING } parameter_type;

static rafter_status add_size(rafter_kernel *kernel, rf_field field, const char *name) {
    const double size = json_number_value(field.json);
    if (kernel->size_count == RF_MAX_SIZES)
        return RF_BAD(field, "there are more than the limit of %d sizes", RF_MAX_SIZES);
    if (!(size >= 1 && size <= 0x1p48 && size == floor(size)))
        return RF_BAD(field, "must be a whole number from 1 to 2^48");
    kernel->size_names[kernel->size_count] = name;
    kernel->sizes.of[kernel->size_count++] = (long)size;
    return RAFTER_OK;
}

rafter_status rf_read_sizes(rafter_kernel *kernel, rf_field described) {
    const rf_field named = rf_member(described, "Sizes");
    const rf_field listed = rf_member(described, "ProblemSize");
    if (named.json && listed.json)
        return RF_BAD(named, "cannot stand beside ProblemSize, which formulas take from it");
    if (named.json && !json_is_object(named.json))
        return RF_BAD(named, "must be an object, such as {\"N\": 1024}");
    RF_TRY(rf_declare(kernel, listed, (rf_symbol){"ProblemSize", .kind = RF_IS_PROBLEM_SIZE}));
    const char *name;
    json_t *size;
    json_object_foreach (named.json, name, size) {
        const rf_field field = rf_member(named, name);
        RF_TRY(rf_declare(kernel, field,
                          (rf_symbol){name, .kind = RF_IS_SIZE, .index = kernel->size_count}));
        RF_TRY(add_size(kernel, field, name));
        kernel->sizes_are_named = true;
    }
    if (listed.json && !json_is_array(listed.json))
        return add_size(kernel, listed, "size0");
    for (size_t i = 0; i < json_array_size(listed.json); i++) {
        RF_TRY(rf_spec_print(kernel, &name, "size%zu", i));
        RF_TRY(add_size(kernel, rf_item(listed, i), name));
    }
    return RAFTER_OK;
}

/* Parameters */

static rf_value value_from(const json_t *json) {
    if (json_is_true(json))
        return (rf_value){1, nullptr};
    return json_is_number(json) || json_is_false(json)
               ? (rf_value){json_number_value(json), nullptr}
               : (rf_value){NAN, json_string_value(json)};
}

/* T1 has a formula here; a plain array serves too. */
static rafter_status list_values(rafter_kernel *kernel, rf_field field, rf_value *values,
                                 size_t *count) {
    RF_TRY(rf_expect_present(field));
    if (json_is_array(field.json)) {
        RF_TRY(rf_expect_array(field, RF_MAX_VALUES));
        for (*count = 0; *count < json_array_size(field.json); ++*count)
            values[*count] = value_from(json_array_get(field.json, *count));
    } else {
        rf_rule rule;
        RF_TRY(rf_get_rule(kernel, field, &rule));
        const rf_binding binding = {.kernel = kernel};
        const rf_scope scope = rf_scope_of(&binding);
        if (rf_formula_list(&scope, rule.formula, values, RF_MAX_VALUES, count))
            return RF_BAD(field, "must be a list of up to %d values: %s", RF_MAX_VALUES,
                          rf_error());
    }
    return *count ? RAFTER_OK : RF_BAD(field, "has no values");
}

/* What the macro is defined as. A string can neither end its line nor reach past it. */
static rafter_status write_macro(rafter_kernel *kernel, rf_field field, parameter_type type,
                                 rf_value value, const char **macro) {
    if (type == STRING) {
        size_t length = 0;
        while (value.text && value.text[length] >= ' ' && value.text[length] <= '~' &&
               !strchr("\\\"", value.text[length]))
            length++;
        if (length == 0 || value.text[length] || length >= RF_WORD_SIZE ||
            strstr(value.text, "/*") || strstr(value.text, "??"))
            return RF_BAD(field,
                          "each must be a string of 1 to %d plain characters, with no quote, "
                          "backslash or comment",
                          RF_WORD_SIZE - 1);
        *macro = value.text;
        return RAFTER_OK;
    }
    const double least = type == UINT || type == BOOL ? 0 : -0x1p53;
    if (!isfinite(value.number) ||
        (type != FLOAT && (value.number != floor(value.number) || value.number < least ||
                           value.number > (type == BOOL ? 1 : 0x1p53))))
        return value.text ? RF_BAD(field, "\"%.64s\" needs the Type string", value.text)
                          : RF_BAD(field, "%g is not of the parameter's Type", value.number);
    json_t *number =
        type == FLOAT ? json_real(value.number) : json_integer((json_int_t)value.number);
    char *text = json_dumps(number, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    json_decref(number);
    *macro = text;
    return rf_spec_keep(kernel, text);
}

typedef struct columns {
    rf_value values[RF_MAX_VALUES];
    const char *macros[RF_MAX_VALUES], *labels[RF_MAX_VALUES];
    int numbers[RF_MAX_VALUES];
} columns;

/* In a configuration's text, a value is one word. */
static rafter_status write_label(rafter_kernel *kernel, const char *macro, const char **label) {
    char *word = strdup(macro);
    RF_TRY(rf_spec_keep(kernel, word));
    for (char *gap = word; (gap = strpbrk(gap, " ,="));)
        *gap = '_';
    *label = word;
    return RAFTER_OK;
}

/* Drops repeated values, which T1's ranges often leave. */
static rafter_status settle_values(rafter_kernel *kernel, rf_field field, parameter_type type,
                                   columns *all, rf_parameter *parameter) {
    const size_t given = parameter->count;
    bool are_ints = type != FLOAT && type != STRING;
    parameter->count = 0;
    for (size_t i = 0; i < given; i++) {
        const size_t at = parameter->count;
        all->values[at] = all->values[i];
        RF_TRY(write_macro(kernel, field, type, all->values[at], &all->macros[at]));
        RF_TRY(write_label(kernel, all->macros[at], &all->labels[at]));
        size_t twin = 0;
        while (strcmp(all->labels[twin], all->labels[at]) != 0)
            twin++;
        if (strcmp(all->macros[twin], all->macros[at]) != 0)
            return RF_BAD(field, "\"%s\" and \"%s\" are too alike", all->macros[twin],
                          all->macros[at]);
        parameter->count += twin == at;
        are_ints &= fabs(all->values[at].number) <= INT_MAX;
    }
    for (size_t i = 0; i < parameter->count; i++)
        all->numbers[i] = are_ints ? (int)all->values[i].number : (int)i;
    parameter->values = all->numbers;
    parameter->labels = are_ints ? nullptr : all->labels;
    return RAFTER_OK;
}

static rafter_status read_default(rf_field field, const columns *all, const rf_parameter *parameter,
                                  int *value) {
    *value = parameter->values[0];
    if (!field.json || parameter->count == 1)
        return RAFTER_OK;
    const rf_value wanted =
        value_from(json_is_array(field.json) ? json_array_get(field.json, 0) : field.json);
    for (size_t i = 0; i < parameter->count; i++) {
        *value = parameter->values[i];
        if (wanted.text ? strcmp(wanted.text, all->macros[i]) == 0
                        : wanted.number == all->values[i].number)
            return RAFTER_OK;
    }
    return RF_BAD(field, "is not among the Values");
}

static rafter_status read_parameter(rafter_kernel *kernel, rf_field field, size_t index) {
    rf_parameter *parameter = &kernel->parameters[index];
    const rf_field name = rf_member(field, "Name");
    const rf_field values = rf_member(field, "Values");
    int type = INT;
    RF_TRY(rf_expect_object(field, "Name Type Values Default", true));
    RF_TRY(rf_expect_present(name));
    RF_TRY(rf_get_text(name, &parameter->name));
    RF_TRY(rf_get_choice(rf_member(field, "Type"), "int uint float bool string", &type));
    columns *all = calloc(1, sizeof *all);
    RF_TRY(rf_spec_keep(kernel, all));
    RF_TRY(list_values(kernel, values, all->values, &parameter->count));
    RF_TRY(settle_values(kernel, values, (parameter_type)type, all, parameter));
    kernel->values[index] = all->values;
    kernel->macros[index] = all->macros;
    RF_TRY(read_default(rf_member(field, "Default"), all, parameter, &kernel->defaults[index]));
    return rf_declare(kernel, name,
                      (rf_symbol){parameter->name, .kind = RF_IS_PARAMETER, .index = index});
}

static rafter_status read_parameters(rafter_kernel *kernel, rf_field list) {
    RF_TRY(rf_expect_present(list));
    RF_TRY(rf_expect_array(list, RF_MAX_PARAMETERS));
    size_t text_length = 0;
    for (size_t i = 0; i < json_array_size(list.json); i++) {
        RF_TRY(read_parameter(kernel, rf_item(list, i), i));
        size_t longest = 0;
        for (size_t v = 0; v < kernel->parameters[i].count; v++)
            longest = RF_MAX(longest, strlen(kernel->macros[i][v]));
        text_length += strlen(kernel->parameters[i].name) + longest + 2;
        kernel->algorithm.parameter_count++;
    }
    if (text_length > RAFTER_CONFIGURATION_SIZE)
        return RF_BAD(list, "names and values take more than the limit of %d characters",
                      RAFTER_CONFIGURATION_SIZE);
    return RAFTER_OK;
}

static rafter_status read_definitions(rafter_kernel *kernel, rf_field all) {
    if (all.json && !json_is_object(all.json))
        return RF_BAD(all, "must be an object, of names and their formulas");
    const char *name;
    json_t *text;
    json_object_foreach (all.json, name, text) {
        const rf_field field = rf_member(all, name);
        rf_rule rule = {};
        RF_TRY(rf_expect_present(field));
        RF_TRY(rf_get_rule(kernel, field, &rule));
        RF_TRY(rf_declare(kernel, field, (rf_symbol){name, .definition = rule.formula}));
    }
    return RAFTER_OK;
}

static rafter_status read_condition(rafter_kernel *kernel, rf_field field) {
    if (!json_is_string(field.json)) {
        RF_TRY(rf_expect_object(field, "Expression Parameters", true));
        field = rf_member(field, "Expression");
    }
    const char *text = "";
    rf_rule rule = {};
    RF_TRY(rf_expect_present(field));
    RF_TRY(rf_get_text(field, &text));
    RF_TRY(rf_get_rule(kernel, field, &rule));
    rf_condition condition = {.formula = rule.formula};
    RF_TRY(rf_spec_print(kernel, &condition.objection, "it breaks %s, \"%s\"", field.place, text));
    return RF_APPEND(kernel->conditions, condition);
}

rafter_status rf_read_space(rafter_kernel *kernel, rf_field space) {
    RF_TRY(rf_expect_present(space));
    RF_TRY(rf_expect_object(space, "TuningParameters Definitions Conditions", true));
    RF_TRY(read_parameters(kernel, rf_member(space, "TuningParameters")));
    RF_TRY(read_definitions(kernel, rf_member(space, "Definitions")));
    const rf_field conditions = rf_member(space, "Conditions");
    RF_TRY(rf_expect_array(conditions, MAX_CONDITIONS));
    for (size_t i = 0; i < json_array_size(conditions.json); i++)
        RF_TRY(read_condition(kernel, rf_item(conditions, i)));
    return RAFTER_OK;
}
