#include "tuner/store/record.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

json_t *rf_record_to_json(const rf_record *record) {
    const rafter_tuning *tuning = &record->tuning;
    if (record->roofline)
        return json_pack("{s:i, s:s, s:s, s:o}", "format", RF_STORE_FORMAT, "device",
                         tuning->device, "driver", tuning->driver, "roofline",
                         json_loads(record->roofline, 0, nullptr));
    return json_pack("{s:i, s:s, s:s, s:s, s:s, s:i, s:s, s:f}", "format", RF_STORE_FORMAT,
                     "device", tuning->device, "driver", tuning->driver, "operation",
                     tuning->operation, "problem", tuning->problem, "kernel_version",
                     tuning->kernel_version, "configuration", tuning->configuration, "seconds",
                     tuning->seconds);
}

static rafter_status get_text(const json_t *object, const char *key, const char **text) {
    *text = json_string_value(json_object_get(object, key));
    return *text ? RAFTER_OK : RF_FAIL(RAFTER_ERROR_FORMAT, "\"%s\" must be a string", key);
}

static rafter_status get_roofline(json_t *object, json_t *figures, const char **text) {
    const char *name;
    json_t *figure;
    json_object_foreach (figures, name, figure)
        if (!json_is_number(figure))
            return RF_FAIL(RAFTER_ERROR_FORMAT, "the roofline's \"%.64s\" must be a number", name);
    char *dumped = json_is_object(figures) ? json_dumps(figures, JSON_REAL_PRECISION(10)) : nullptr;
    json_object_set_new(object, "roofline_text", json_string(dumped));
    free(dumped);
    *text = json_string_value(json_object_get(object, "roofline_text"));
    return *text ? RAFTER_OK : RF_FAIL(RAFTER_ERROR_FORMAT, "\"roofline\" must be an object");
}

rafter_status rf_record_from_json(json_t *object, rf_record *record) {
    *record = (rf_record){};
    rafter_tuning *tuning = &record->tuning;
    const double format = json_number_value(json_object_get(object, "format"));
    if (format > RF_STORE_FORMAT)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "it is in format %.0f, from a newer Rafter",
                       format);
    RF_TRY(get_text(object, "device", &tuning->device));
    RF_TRY(get_text(object, "driver", &tuning->driver));
    json_t *figures = json_object_get(object, "roofline");
    if (figures)
        return get_roofline(object, figures, &record->roofline);
    RF_TRY(get_text(object, "operation", &tuning->operation));
    RF_TRY(get_text(object, "problem", &tuning->problem));
    RF_TRY(get_text(object, "configuration", &tuning->configuration));
    const json_t *version = json_object_get(object, "kernel_version");
    tuning->kernel_version = (int)fmin(fabs(json_number_value(version)), INT_MAX);
    if (!json_is_number(version) || tuning->kernel_version != json_number_value(version))
        return RF_FAIL(RAFTER_ERROR_FORMAT, "\"kernel_version\" must be a whole number");
    tuning->seconds = json_number_value(json_object_get(object, "seconds"));
    return tuning->seconds > 0
               ? RAFTER_OK
               : RF_FAIL(RAFTER_ERROR_FORMAT, "\"seconds\" must be a positive number");
}

static rafter_status append_records(json_t *value, json_t *objects) {
    for (size_t i = 0; i < json_array_size(value); i++)
        RF_TRY(append_records(json_array_get(value, i), objects));
    if (json_is_array(value))
        return RAFTER_OK;
    rf_record record;
    RF_TRY(rf_record_from_json(value, &record));
    return json_array_append(objects, value) ? RF_OUT_OF_MEMORY() : RAFTER_OK;
}

static int line_at(const char *text, const char *place) {
    int line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

rafter_status rf_records_parse(const char *name, const char *text, json_t *objects) {
    const char *end = text + strlen(text);
    for (const char *next = text; *(next += strspn(next, " \t\r\n"));) {
        json_error_t error;
        json_t *value = json_loadb(next, (size_t)(end - next), JSON_DISABLE_EOF_CHECK, &error);
        if (!value)
            return RF_FAIL(RAFTER_ERROR_FORMAT, "%s:%d: %s", name,
                           line_at(text, next) + error.line - 1, error.text);
        const rafter_status status = append_records(value, objects);
        json_decref(value);
        if (status)
            return RF_FAIL(status, "%s:%d: %s", name, line_at(text, next), rf_error());
        next += error.position;
    }
    return RAFTER_OK;
}
