/* Trials in T4, the auto-tuning community's format for results. */
#ifndef RF_RESULTS_H
#define RF_RESULTS_H

#include "tuner/trial/trial.h"

#include <jansson.h>

json_t *rf_result_make(const rf_trial *trial);

/* 0 for a trial that was rejected. */
double rf_result_seconds(const json_t *result);

/* `results` is an object, whose values are written. */
rafter_status rf_results_write(const char *path, const rf_problem *problem, json_t *results);

#endif
