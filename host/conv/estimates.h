/* Dynamic blocking: a scheme for a problem that nobody has tuned. */
#ifndef RF_CONV_ESTIMATES_H
#define RF_CONV_ESTIMATES_H

#include "host/conv/scheme.h"

/* Whether so many weights are zero that skipping them may pay. */
bool rf_is_pruned(const rf_conv_job *job);

bool rf_conv_method_suits(const rf_problem *problem, const rf_conv_scheme *scheme);

/* `neutral` has the algorithm's method. The result is invalid only if no scheme of it was found. */
rf_conv_scheme rf_estimate_conv_scheme(const rf_problem *problem, const rf_algorithm *algorithm,
                                       rf_conv_scheme neutral);

/* Infinite for a scheme that breaks a constraint. */
double rf_cycles_if_valid(const rf_problem *problem, const rf_conv_scheme *scheme);

/* With that algorithm's lists in place of the scheme's constants. */
rf_conv_scheme rf_estimate_twin(const rf_problem *problem, const rf_algorithm *algorithm,
                                rf_conv_scheme scheme);

#endif
