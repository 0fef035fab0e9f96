/* The kernels' source for one cascade and layout. */
#ifndef RF_DETECT_SOURCE_H
#define RF_DETECT_SOURCE_H

#include "host/cascade/model.h"

#include <stdio.h>

/* Only integers are printed, so the text is the same in every locale. */
void rf_write_detector(FILE *out, const rafter_cascade *cascade, const rf_scores *scores,
                       const rf_layout *layout);

/* A function compiled_stage_N for each of the first `count` stages. */
void rf_write_stages(FILE *out, const rafter_cascade *cascade, const rf_scores *scores, int count);

#endif
