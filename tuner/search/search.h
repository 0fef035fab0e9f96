/* Searching a problem's configurations for the fastest. */
#ifndef RF_SEARCH_H
#define RF_SEARCH_H

#include "tuner/trial/trial.h"

/* Fails as the search would before its first trial, for callers whose task is slow to make. */
rafter_status rf_search_check(const rf_problem *problem, const rafter_tune_options *options);

rafter_status rf_search(const rf_problem *problem, const rf_task *task,
                        const rafter_tune_options *options, rafter_tune_report *report);

#endif
