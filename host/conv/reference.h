/* The input that trials run on, and outputs of it in f64 to check them by. */
#ifndef RF_CONV_REFERENCE_H
#define RF_CONV_REFERENCE_H

#include "host/conv/job.h"

typedef struct rf_expected {
    size_t index; /* in the output */
    double value;
    double scale; /* the sum of its terms' magnitudes, at most */
} rf_expected;

typedef RF_ARRAY(rf_expected) rf_expectations;

/* Writes rf_input_bytes. */
void rf_write_trial_input(const rf_conv_job *job, void *x);

/* Of all outputs, or in a large job of a sample that is spread over all of them. */
rafter_status rf_expect_outputs(const rf_conv_job *job, rf_expectations *expectations);

/* Fails unless the outputs are as expected, and none that is a float is a NaN. */
rafter_status rf_check_outputs(const rf_conv_job *job, const rf_expectations *expectations,
                               const void *y, bool in_tf32);

#endif
