/* Searching a problem's configurations for the fastest. */
#ifndef RF_SEARCH_H
#define RF_SEARCH_H

#include "tuner/trial.h"

rafter_status rf_search(const rf_problem *problem, const rf_workload *workload,
                        const rafter_tune_options *options, rafter_tune_report *report);

#endif
