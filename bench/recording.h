/* A tuning space that was measured in full. Its CSV file has a header, a column of integers for
 * each parameter, and last the time in milliseconds, which is empty where the kernel failed. */
#ifndef BENCH_RECORDING_H
#define BENCH_RECORDING_H

#include "base/file.h"
#include "tuner/problem.h"

typedef struct recorded_row {
    rf_configuration configuration;
    double milliseconds; /* INFINITY if it failed */
} recorded_row;

/* It points into itself, so it cannot be moved. */
typedef struct recording {
    rf_algorithm algorithm;      /* a name and parameters, but no functions */
    RF_ARRAY(recorded_row) rows; /* in an order that does not depend on the file's */
    rf_parameter parameters[RF_MAX_PARAMETERS];
    int values[RF_MAX_PARAMETERS][RF_MAX_VALUES]; /* ascending */
    rf_bytes text;
} recording;

/* Reads a plain or gzipped file. The caller frees `space`, on failure too. */
rafter_status read_recording(const char *path, recording *space);

/* The row with these values, one for each parameter, or null. */
const recorded_row *find_row(const recording *space, const int *values);

void free_recording(recording *space);

#endif
