#ifndef RF_CONV_SOURCE_H
#define RF_CONV_SOURCE_H

#include "tuner/problem.h"

rafter_status rf_write_conv_source(const rf_problem *problem, const rf_configuration *configuration,
                                   rf_source *source);

#endif
