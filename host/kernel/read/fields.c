#include "host/kernel/read/fields.h"

#include "tuner/space.h"

#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>

constexpr int MAX_SYMBOLS = 256;

rf_field rf_member(rf_field object, const char *name) {
    rf_field member = {.json = json_object_get(object.json, name)};
    snprintf(member.place, sizeof member.place, "%.130s%s%.64s", object.place,
             *object.place ? "." : "", name);
    const char *key;
    json_t *value;
    json_object_foreach (object.json, key, value) {
        if (!member.json && strcasecmp(key, name) == 0)
            member.json = value;
    }
    if (json_is_null(member.json))
        member.json = nullptr;
    return member;
}

rf_field rf_item(rf_field array, size_t index) {
    rf_field item = {.json = json_array_get(array.json, index)};
    snprintf(item.place, sizeof item.place, "%.170s[%zu]", array.place, index);
    return item;
}

/* Whether so many letters added, dropped or changed make one word of the other. */
static bool is_within(const char *a, size_t a_length, const char *b, size_t b_length,
                      size_t slips) {
    for (; a_length && b_length && strncasecmp(a, b, 1) == 0; a_length--, b_length--)
        a++, b++;
    if (!a_length || !b_length)
        return a_length + b_length <= slips;
    return slips > 0 && (is_within(a + 1, a_length - 1, b, b_length, slips - 1) ||
                         is_within(a, a_length, b + 1, b_length - 1, slips - 1) ||
                         is_within(a + 1, a_length - 1, b + 1, b_length - 1, slips - 1));
}

/* The position of the first such word in the list, or -1. Short words allow fewer slips. */
static int find_word(const char *words, const char *wanted, size_t slips, const char **found) {
    for (int index = 0; *words; index++) {
        const size_t length = strcspn(words, " ");
        *found = words;
        if (is_within(words, length, wanted, strlen(wanted), RF_MIN(slips, length / 4)))
            return index;
        words += length + (words[length] == ' ');
    }
    return -1;
}

/* In the wrong place, or in another tool's word, these would silently do nothing. */
static const char never_ignored[] =
    "TuningParameters Definitions Conditions Constraints Restrictions Arguments "
    "ReferenceArguments ReferenceKernel Reference References Tolerance Sizes CompilerOptions Cost "
    "Bytes Operations Budget";

rafter_status rf_expect_object(rf_field field, const char *known, bool is_open) {
    if (field.json && !json_is_object(field.json))
        return RF_BAD(field, "must be an object");
    const char *key;
    json_t *value;
    json_object_foreach (field.json, key, value) {
        const char *word;
        if (find_word(known, key, 0, &word) >= 0)
            continue;
        if (find_word(known, key, 2, &word) >= 0)
            return RF_BAD(rf_member(field, key), "no such field; is it %.*s?",
                          (int)strcspn(word, " "), word);
        if (!is_open || find_word(never_ignored, key, 0, &word) >= 0)
            return RF_BAD(rf_member(field, key), "no such field here; there are %s", known);
    }
    return RAFTER_OK;
}

rafter_status rf_expect_array(rf_field field, size_t limit) {
    if (field.json && !json_is_array(field.json))
        return RF_BAD(field, "must be an array");
    return json_array_size(field.json) > limit
               ? RF_BAD(field, "has more than the limit of %zu items", limit)
               : RAFTER_OK;
}

rafter_status rf_expect_present(rf_field field) {
    return field.json ? RAFTER_OK : RF_BAD(field, "is missing");
}

rafter_status rf_get_text(rf_field field, const char **text) {
    if (field.json && !json_is_string(field.json))
        return RF_BAD(field, "must be a string");
    if (field.json)
        *text = json_string_value(field.json);
    return RAFTER_OK;
}

rafter_status rf_get_amount(rf_field field, double *number) {
    if (field.json && (!json_is_number(field.json) || json_number_value(field.json) < 0))
        return RF_BAD(field, "must be a number, 0 or more");
    if (field.json)
        *number = json_number_value(field.json);
    return RAFTER_OK;
}

rafter_status rf_get_choice(rf_field field, const char *choices, int *index) {
    const char *text = nullptr;
    const char *word;
    RF_TRY(rf_get_text(field, &text));
    if (text)
        *index = find_word(choices, text, 0, &word);
    return text && *index < 0
               ? RF_BAD(field, "\"%.64s\" is not among those supported: %s", text, choices)
               : RAFTER_OK;
}

rafter_status rf_get_rule(rafter_kernel *kernel, rf_field field, rf_rule *rule) {
    if (!field.json)
        return RAFTER_OK;
    RF_TRY(rf_spec_print(kernel, &rule->field, "%s", field.place));
    if (json_is_number(field.json) || json_is_boolean(field.json))
        return rf_formula_constant(&kernel->formulas,
                                   json_is_true(field.json) ? 1 : json_number_value(field.json),
                                   &rule->formula);
    if (!json_is_string(field.json))
        return RF_BAD(field, "must be a number or a formula");
    return rf_formula_parse(&kernel->formulas, json_string_value(field.json), &rule->formula)
               ? RF_BAD(field, "%s", rf_error())
               : RAFTER_OK;
}

rafter_status rf_get_path(rafter_kernel *kernel, rf_field field, const char **path) {
    const char *name = "";
    RF_TRY(rf_expect_present(field));
    RF_TRY(rf_get_text(field, &name));
    RF_TRY(rf_spec_print(kernel, path, "%s%s", name[0] == '/' ? "" : kernel->folder, name));
    return RF_APPEND(kernel->files, *path);
}

rafter_status rf_spec_print(rafter_kernel *kernel, const char **text, const char *format, ...) {
    char *printed;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&printed, format, arguments) < 0)
        printed = nullptr;
    va_end(arguments);
    *text = printed;
    return rf_spec_keep(kernel, printed);
}

rafter_status rf_check_identifier(rf_field field, const char *name) {
    const size_t length = rf_name_length(name);
    if (length == 0 || name[length] || length >= RF_WORD_SIZE)
        return RF_BAD(field, "\"%.80s\" is not an identifier of up to %d characters", name,
                      RF_WORD_SIZE - 1);
    return RAFTER_OK;
}

rafter_status rf_declare(rafter_kernel *kernel, rf_field field, rf_symbol symbol) {
    RF_TRY(rf_check_identifier(field, symbol.name));
    if (rf_find_symbol(&kernel->formulas, symbol.name, strlen(symbol.name)))
        return RF_BAD(field, "the name %s is taken", symbol.name);
    if (kernel->formulas.symbols.count == MAX_SYMBOLS)
        return RF_BAD(field, "there are more than the limit of %d names", MAX_SYMBOLS);
    return RF_APPEND(kernel->formulas.symbols, symbol);
}
