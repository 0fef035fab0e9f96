/* How else a layer could be computed, with its weights stored in which form. */
#ifndef RF_CONV_WAYS_H
#define RF_CONV_WAYS_H

#include "host/conv/scheme.h"

/* Fills in the ways and the advice. Times follow from the one that was measured, of `planned`. */
void rf_rank_ways(const rf_problem *problem, const rf_conv_scheme *planned,
                  rafter_conv_explanation *explanation);

#endif
