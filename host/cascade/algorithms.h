/* The detector's algorithms, as the tuner sees them. The problem's subject is a cascade. */
#ifndef RF_DETECT_ALGORITHMS_H
#define RF_DETECT_ALGORITHMS_H

#include "host/cascade/layout.h"
#include "tuner/problem.h"

extern const rf_algorithm rf_groups_algorithm;  /* scan_groups.cl */
extern const rf_algorithm rf_vectors_algorithm; /* scan_vectors.cl */

rf_layout rf_layout_for(const rf_problem *problem, const rf_configuration *configuration);

#endif
