#ifndef RF_CONV_SOURCE_H
#define RF_CONV_SOURCE_H

#include "host/conv/scheme.h"

rafter_status rf_write_conv_source(const rf_problem *problem, const rf_configuration *configuration,
                                   rf_source *source);

/* Where weights are constants, they are these; or if that is null, markers for the job's own. */
rafter_status rf_write_conv_kernels(const rf_problem *problem, const rf_conv_scheme *scheme,
                                    const float *weights, rf_source *source);

#endif
