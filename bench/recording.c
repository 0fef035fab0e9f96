#include "bench/recording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_FILE_BYTES = 1 << 28;

static int compare_rows(const void *a, const void *b) {
    const recorded_row *first = a, *second = b;
    return memcmp(first->configuration.values, second->configuration.values,
                  first->configuration.algorithm->parameter_count * sizeof(int));
}

static rafter_status read_header(recording *space, char *line) {
    while (strchr(line, ',')) {
        const size_t p = space->algorithm.parameter_count++;
        if (p == RF_MAX_PARAMETERS)
            return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "more than %d parameters", RF_MAX_PARAMETERS);
        space->parameters[p] =
            (rf_parameter){.name = strsep(&line, ","), .values = space->values[p]};
    }
    if (space->algorithm.parameter_count == 0)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "the header must name the parameters and the time");
    return RAFTER_OK;
}

static rafter_status list_value(rf_parameter *parameter, int *values, int value) {
    size_t place = 0;
    while (place < parameter->count && values[place] < value)
        place++;
    if (place < parameter->count && values[place] == value)
        return RAFTER_OK;
    if (parameter->count == RF_MAX_VALUES)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s has more than %d values", parameter->name,
                       RF_MAX_VALUES);
    memmove(values + place + 1, values + place, (parameter->count++ - place) * sizeof *values);
    values[place] = value;
    return RAFTER_OK;
}

static rafter_status read_row(recording *space, char *line) {
    recorded_row row = {.configuration.algorithm = &space->algorithm, .milliseconds = INFINITY};
    char *end;
    for (size_t p = 0; p < space->algorithm.parameter_count; p++) {
        const char *cell = strsep(&line, ",");
        if (!line)
            return RF_FAIL(RAFTER_ERROR_FORMAT, "fewer cells than in the header");
        const long long value = strtoll(cell, &end, 10);
        if (end == cell || *end || value < INT_MIN || value > INT_MAX)
            return RF_FAIL(RAFTER_ERROR_FORMAT, "%s is \"%s\", not a 32-bit integer",
                           space->parameters[p].name, cell);
        row.configuration.values[p] = (int)value;
        RF_TRY(list_value(&space->parameters[p], space->values[p], (int)value));
    }
    if (strchr(line, ','))
        return RF_FAIL(RAFTER_ERROR_FORMAT, "more cells than in the header");
    if (*line) {
        row.milliseconds = strtod(line, &end);
        if (*end || !isfinite(row.milliseconds) || row.milliseconds <= 0)
            return RF_FAIL(RAFTER_ERROR_FORMAT, "the time is \"%s\", not a positive number", line);
    }
    return RF_APPEND(space->rows, row);
}

rafter_status read_recording(const char *path, recording *space) {
    *space = (recording){.algorithm = {.name = "recorded", .parameters = space->parameters}};
    RF_TRY(rf_read_file(path, MAX_FILE_BYTES, &space->text));
    char *rest = space->text.items;
    for (size_t number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        line[strcspn(line, "\r")] = '\0';
        if (!line[strspn(line, " \t")])
            continue;
        const rafter_status status =
            space->algorithm.parameter_count ? read_row(space, line) : read_header(space, line);
        if (status != RAFTER_OK)
            return RF_FAIL(status, "%s:%zu: %s", path, number, rf_error());
    }
    if (space->rows.count == 0)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s has no rows", path);
    qsort(space->rows.items, space->rows.count, sizeof(recorded_row), compare_rows);
    for (size_t i = 1; i < space->rows.count; i++)
        if (compare_rows(&space->rows.items[i - 1], &space->rows.items[i]) == 0)
            return RF_FAIL(RAFTER_ERROR_FORMAT, "%s has two rows for one configuration", path);
    return RAFTER_OK;
}

const recorded_row *find_row(const recording *space, const int *values) {
    recorded_row key = {.configuration.algorithm = &space->algorithm};
    memcpy(key.configuration.values, values, space->algorithm.parameter_count * sizeof *values);
    return bsearch(&key, space->rows.items, space->rows.count, sizeof key, compare_rows);
}

void free_recording(recording *space) {
    free(space->rows.items);
    free(space->text.items);
}
