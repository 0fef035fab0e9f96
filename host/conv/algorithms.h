/* The tables of algorithms, and how their configurations stand for schemes. */
#ifndef RF_CONV_ALGORITHMS_H
#define RF_CONV_ALGORITHMS_H

#include "host/conv/scheme.h"

/* It borrows the job. */
rf_problem rf_conv_problem(rafter_device *device, const rf_conv_job *job);

rf_conv_scheme rf_conv_scheme_of(const rf_configuration *configuration);

/* The field that has the parameter's name. */
int *rf_conv_field(rf_conv_scheme *scheme, const rf_parameter *parameter);

/* Of `sparse`, with sums in the same order as those of a scheme of `constants`. */
rf_conv_scheme rf_portable_twin(const rf_problem *problem, const rf_conv_scheme *scheme);

#endif
