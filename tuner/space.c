#include "tuner/space.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct setting {
    char name[RF_WORD_SIZE], value[RF_WORD_SIZE];
} setting;

/* Reads the next setting and moves past it. False at the end, or where the text is no setting. */
static bool next_setting(const char **text, setting *next) {
    *text += strspn(*text, " ,");
    int length = 0;
    if (sscanf(*text, "%63[^= ,]=%63[^ ,]%n", next->name, next->value, &length) != 2)
        return false;
    *text += length;
    return true;
}

static bool find_setting(const char *text, const char *name, setting *found) {
    while (next_setting(&text, found))
        if (strcmp(found->name, name) == 0)
            return true;
    return false;
}

bool rf_is_set(const char *settings, const char *name) {
    setting found;
    return find_setting(settings, name, &found);
}

int *rf_slot_for(void *structure, const rf_slot *slots, const rf_parameter *parameter) {
    while (strcmp(slots->name, parameter->name) != 0)
        slots++;
    return (int *)((char *)structure + slots->offset);
}

rf_configuration rf_estimate(const rf_problem *problem, const rf_algorithm *algorithm) {
    rf_configuration configuration = {.algorithm = algorithm};
    algorithm->estimate(problem, &configuration);
    return configuration;
}

/* `subject` is what a refusal calls the configuration, or null for all of its settings. */
static rafter_status check_as(const rf_problem *problem, const rf_configuration *configuration,
                              const char *subject) {
    const char *objection = rf_objection(problem, configuration);
    if (!objection)
        return RAFTER_OK;
    char text[RAFTER_CONFIGURATION_SIZE];
    rf_format_configuration(configuration, text);
    return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "\"%s\" cannot run on %s: %s",
                   subject ? subject : text, problem->device->info.name, objection);
}

rafter_status rf_check_configuration(const rf_problem *problem,
                                     const rf_configuration *configuration) {
    return check_as(problem, configuration, nullptr);
}

static size_t count_set(const char *settings, const rf_algorithm *algorithm) {
    size_t set = 0;
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        set += rf_is_set(settings, algorithm->parameters[i].name);
    return set;
}

/* An estimate takes time, and settings that are complete leave nothing of it. */
static rf_configuration start_for(const rf_problem *problem, const rf_algorithm *algorithm,
                                  const char *settings) {
    return count_set(settings, algorithm) == algorithm->parameter_count
               ? (rf_configuration){.algorithm = algorithm}
               : rf_estimate(problem, algorithm);
}

static rafter_status set_algorithm(const rf_problem *problem, const char *name,
                                   const char *settings, rf_configuration *configuration) {
    const rf_operation *operation = problem->operation;
    for (size_t i = 0; i < operation->algorithm_count; i++) {
        const rf_algorithm *algorithm = operation->algorithms[i];
        if (strcmp(algorithm->name, name) != 0)
            continue;
        if (algorithm != configuration->algorithm)
            *configuration = start_for(problem, algorithm, settings);
        return RAFTER_OK;
    }
    rf_set_error("%s has no algorithm \"%s\"; it has", operation->name, name);
    for (size_t i = 0; i < operation->algorithm_count; i++)
        rf_set_error("%s %s", rf_error(), operation->algorithms[i]->name);
    return RAFTER_ERROR_ARGUMENT;
}

static const char *value_text(const rf_parameter *parameter, int value, char digits[RF_WORD_SIZE]) {
    snprintf(digits, RF_WORD_SIZE, "%d", value);
    return parameter->labels ? parameter->labels[value] : digits;
}

/* In any spelling, and in every locale. NaN if the text is no number. */
static double number_in(const char *text) {
    json_t *json = json_loads(text, JSON_DECODE_ANY, nullptr);
    const double number = json_is_number(json) ? json_number_value(json) : NAN;
    json_decref(json);
    return number;
}

static bool is_labelled(const char *label, const char *text) {
    return strcmp(label, text) == 0 || number_in(label) == number_in(text);
}

static rafter_status set_value(const rf_parameter *parameter, const char *text, int *value) {
    char *end;
    const long number = strtol(text, &end, 10);
    for (size_t i = 0; i < parameter->count; i++) {
        if (parameter->labels ? is_labelled(parameter->labels[i], text)
                              : *end == '\0' && parameter->values[i] == number) {
            *value = parameter->values[i];
            return RAFTER_OK;
        }
    }
    rf_set_error("%s cannot be %s; its values are", parameter->name, text);
    char digits[RF_WORD_SIZE];
    for (size_t i = 0; i < parameter->count; i++)
        rf_set_error("%s %s", rf_error(), value_text(parameter, parameter->values[i], digits));
    return RAFTER_ERROR_ARGUMENT;
}

static rafter_status set_parameter(const setting *change, rf_configuration *configuration) {
    const rf_algorithm *algorithm = configuration->algorithm;
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        if (strcmp(algorithm->parameters[i].name, change->name) == 0)
            return set_value(&algorithm->parameters[i], change->value, &configuration->values[i]);
    if (algorithm->name)
        rf_set_error("the algorithm \"%s\" has no parameter \"%s\"; it has", algorithm->name,
                     change->name);
    else
        rf_set_error("there is no parameter \"%s\"; there are", change->name);
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        rf_set_error("%s %s", rf_error(), algorithm->parameters[i].name);
    return RAFTER_ERROR_ARGUMENT;
}

rafter_status rf_apply_settings(const rf_problem *problem, const char *settings,
                                rf_configuration *configuration) {
    setting change;
    const rf_algorithm *first = problem->operation->algorithms[0];
    if (!first->name && !configuration->algorithm)
        *configuration = start_for(problem, first, settings);
    if (first->name && find_setting(settings, "algorithm", &change))
        RF_TRY(set_algorithm(problem, change.value, settings, configuration));
    if (!configuration->algorithm)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "\"%s\" names no algorithm", settings);
    /* Whoever names only an algorithm is not told of parameters that Rafter chose. */
    const char *subject =
        count_set(settings, configuration->algorithm) ? nullptr : configuration->algorithm->name;
    while (next_setting(&settings, &change)) {
        if (!first->name || strcmp(change.name, "algorithm") != 0)
            RF_TRY(set_parameter(&change, configuration));
        else if (strcmp(change.value, configuration->algorithm->name) != 0)
            return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the settings name two algorithms, %s and %s",
                           configuration->algorithm->name, change.value);
    }
    if (*settings)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "expected name=value at \"%s\"", settings);
    return check_as(problem, configuration, subject);
}

bool rf_same_configuration(const rf_configuration *a, const rf_configuration *b) {
    return a->algorithm == b->algorithm && memcmp(a->values, b->values, sizeof a->values) == 0;
}

static void append_setting(char text[RAFTER_CONFIGURATION_SIZE], const char *name,
                           const char *value) {
    const size_t length = strlen(text);
    snprintf(text + length, RAFTER_CONFIGURATION_SIZE - length, "%s%s=%s", length ? " " : "", name,
             value);
}

void rf_format_setting(const rf_parameter *parameter, int value,
                       char text[RAFTER_CONFIGURATION_SIZE]) {
    char digits[RF_WORD_SIZE];
    append_setting(text, parameter->name, value_text(parameter, value, digits));
}

void rf_format_configuration(const rf_configuration *configuration,
                             char text[RAFTER_CONFIGURATION_SIZE]) {
    const rf_algorithm *algorithm = configuration->algorithm;
    text[0] = '\0';
    if (algorithm->name)
        append_setting(text, "algorithm", algorithm->name);
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        rf_format_setting(&algorithm->parameters[i], configuration->values[i], text);
}

void rf_format_traits(const rf_problem *problem, char text[RAFTER_CONFIGURATION_SIZE]) {
    text[0] = '\0';
    for (size_t i = 0; i < RF_MAX_TRAITS && problem->traits[i].name; i++) {
        char digits[RF_WORD_SIZE];
        snprintf(digits, sizeof digits, "%ld", problem->traits[i].value);
        append_setting(text, problem->traits[i].name, digits);
    }
}

double rf_distance(const rf_problem *problem, const char *traits) {
    double distance = 0;
    for (size_t i = 0; i < RF_MAX_TRAITS && problem->traits[i].name; i++) {
        const rf_trait *trait = &problem->traits[i];
        setting other;
        const long value =
            find_setting(traits, trait->name, &other) ? strtol(other.value, nullptr, 10) : 0;
        distance +=
            trait->weight * fabs(log2(((double)trait->value + 1) / ((double)RF_MAX(value, 0) + 1)));
    }
    return distance;
}
