/* The kernel of a plan whose weights are constants, and the portable twin that stands in for it. */
#ifndef RF_CONV_COMPILED_H
#define RF_CONV_COMPILED_H

#include "host/conv/passes.h"

/* For passes that lack only their kernel. They own it, after a failure too. */
rafter_status rf_compiled_create(const rf_problem *problem, rf_passes *passes);
void rf_compiled_destroy(rf_compiled *compiled); /* takes null */

/* Whether the code has a term for each of the job's weights that is not zero. */
bool rf_compiled_takes(const rf_compiled *compiled, const rf_conv_job *job);

/* After rf_compiled_wait. */
rafter_status rf_compiled_set_weights(rf_passes *passes, const rf_conv_job *job);

/* Waits for a build, and notes its level in the summary. */
rafter_status rf_compiled_wait(rf_passes *passes);

/* Those to run now: of any plan. null if an update failed and left none. */
rf_passes *rf_ready_passes(rf_passes *passes);

#endif
