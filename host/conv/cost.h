/* What a scheme costs: for the tuner, for dynamic blocking, and for the caller's summary. */
#ifndef RF_CONV_COST_H
#define RF_CONV_COST_H

#include "host/conv/scheme.h"
#include "tuner/levels.h"

rf_cost rf_conv_cost(const rf_problem *problem, const rf_conv_scheme *scheme);

/* The time of a run, in cycles of a compute unit. It needs no roofline, which planning may not
 * measure. */
double rf_conv_cycles(const rf_problem *problem, const rf_conv_scheme *scheme);

/* Of a scheme's constants, if it has any; and each run's share of their making. A level that the
 * caller has chosen costs nothing. */
rf_level_choice rf_conv_level(const rf_problem *problem, const rf_conv_scheme *scheme);
double rf_making_cycles(const rf_problem *problem, const rf_conv_scheme *scheme);

/* The time of a run of Winograd, if hardware passed over zero weights at no cost. */
double rf_free_skip_cycles(const rf_problem *problem, const rf_conv_scheme *scheme);

/* With none skipped. */
double rf_multiplications(const rf_conv_job *job, const rf_conv_scheme *scheme);

/* Sets the loaded bytes and the utilisation. */
void rf_count_work(const rf_problem *problem, const rf_conv_scheme *scheme,
                   rafter_conv_summary *summary);

#endif
