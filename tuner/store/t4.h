/* Trials in T4, the auto-tuning community's format for results. */
#ifndef RF_T4_H
#define RF_T4_H

#include "tuner/trial/trial.h"

#include <jansson.h>

json_t *rf_t4_result(const rf_trial *trial);

/* 0 for a trial that was rejected. */
double rf_t4_seconds(const json_t *result);

/* `results` is an object, whose values are written. */
rafter_status rf_t4_write(const char *path, const rf_problem *problem, json_t *results);

#endif
