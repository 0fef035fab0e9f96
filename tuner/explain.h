/* Why a configuration is as fast as it is, and what to try next. */
#ifndef RF_EXPLAIN_H
#define RF_EXPLAIN_H

#include "tuner/trial/trial.h"

rafter_status rf_explain(const rf_problem *problem, const rf_task *task,
                         const rafter_plan_options *options, rafter_explanation *explanation);

#endif
