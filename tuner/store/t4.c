#include "tuner/store/t4.h"

#include "tuner/space.h"

#include <time.h>

static const struct {
    const char *name, *invalidity; /* Rafter's word, and T4's */
} outcomes[RAFTER_OUTCOME_COUNT] = {
    [RAFTER_TRIAL_GOOD] = {"good", "correct"},
    [RAFTER_TRIAL_BUILD_FAILED] = {"build failed", "compile"},
    [RAFTER_TRIAL_RUN_FAILED] = {"run failed", "runtime"},
    [RAFTER_TRIAL_WRONG] = {"wrong result", "correctness"},
    [RAFTER_TRIAL_OUT_OF_BOUNDS] = {"out of bounds", "correctness"},
    [RAFTER_TRIAL_CRASHED] = {"crashed", "runtime"},
    [RAFTER_TRIAL_TIMED_OUT] = {"timed out", "timeout"},
    [RAFTER_TRIAL_IMPOSSIBLE_TIME] = {"impossible time", "runtime"},
};

const char *rafter_outcome_name(rafter_outcome outcome) {
    return (size_t)outcome < RF_COUNT(outcomes) ? outcomes[outcome].name : "unknown";
}

static json_t *value_of(const rf_parameter *parameter, int value) {
    if (!parameter->labels)
        return json_integer(value);
    json_t *number = json_loads(parameter->labels[value], JSON_DECODE_ANY, nullptr);
    return number ? number : json_string(parameter->labels[value]);
}

static json_t *values_of(const rf_configuration *configuration) {
    const rf_algorithm *algorithm = configuration->algorithm;
    json_t *values = json_pack("{s:s*}", "algorithm", algorithm->name);
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        json_object_set_new(values, algorithm->parameters[i].name,
                            value_of(&algorithm->parameters[i], configuration->values[i]));
    return values;
}

json_t *rf_t4_result(const rf_trial *trial) {
    const bool good = trial->outcome == RAFTER_TRIAL_GOOD;
    char now[32];
    const time_t clock = time(nullptr);
    strftime(now, sizeof now, "%FT%TZ", gmtime_r(&clock, &(struct tm){}));
    json_t *runtimes = json_array();
    for (size_t i = 0; good && i < trial->timing.count; i++)
        json_array_append_new(runtimes, json_real(trial->timing.samples[i] * 1e3));
    json_t *measurements = good ? json_pack("[{s:s, s:f, s:s}]", "name", "time", "value",
                                            trial->timing.seconds * 1e3, "unit", "ms")
                                : json_array();
    return json_pack("{s:s, s:o, s:[s], s:{s:f, s:f, s:o}, s:s, s:i, s:o, s:s, s:o*}", "timestamp",
                     now, "configuration", values_of(&trial->configuration), "objectives", "time",
                     "times", "compilation_time", trial->build_seconds * 1e3, "validation",
                     trial->check_seconds * 1e3, "runtimes", runtimes, "invalidity",
                     outcomes[trial->outcome].invalidity, "correctness", good, "measurements",
                     measurements, "outcome", outcomes[trial->outcome].name, "cause",
                     good ? nullptr : json_string(trial->cause));
}

double rf_t4_seconds(const json_t *result) {
    const json_t *time = json_array_get(json_object_get(result, "measurements"), 0);
    return json_number_value(json_object_get(time, "value")) / 1e3;
}

rafter_status rf_t4_write(const char *path, const rf_problem *problem, json_t *results) {
    rf_draft file;
    RF_TRY(rf_draft_open(&file));
    json_t *list = json_array();
    const char *settings;
    json_t *result;
    json_object_foreach (results, settings, result) {
        json_array_append(list, result);
    }
    char traits[RAFTER_CONFIGURATION_SIZE];
    rf_format_traits(problem, traits);
    const rafter_device_info *device = &problem->device->info;
    json_t *all = json_pack(
        "{s:s, s:{s:s, s:s, s:s, s:o*, s:o*, s:s, s:s}, s:o}", "schema_version", "1.0.0",
        "metadata", "timeunit", "milliseconds", "autotuner", "Rafter", "autotuner_version",
        RAFTER_VERSION, "device", json_string(device->name), "driver", json_string(device->driver),
        "operation", problem->operation->name, "problem", traits, "results", list);
    json_dumpf(all, file.out, JSON_INDENT(1) | JSON_REAL_PRECISION(6));
    fputc('\n', file.out);
    json_decref(all);
    return rf_draft_publish(&file, path);
}
