/* What the detector's kernels ask of a device, for the performance model. */
#ifndef RF_DETECT_COST_H
#define RF_DETECT_COST_H

#include "host/cascade/layout.h"
#include "tuner/problem.h"

/* The problem's sample is an rf_census. */
rf_cost rf_scan_cost(const rf_problem *problem, const rf_layout *layout);

#endif
