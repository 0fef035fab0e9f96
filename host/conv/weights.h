/* Weights in the order in which a scheme's kernels read them. */
#ifndef RF_CONV_WEIGHTS_H
#define RF_CONV_WEIGHTS_H

#include "host/conv/scheme.h"

typedef enum rf_constant {
    RF_WEIGHTS,
    RF_BIAS,
    RF_INNER_WEIGHTS,
    RF_INNER_BIAS,
    RF_CONSTANT_COUNT
} rf_constant;

typedef struct rf_floats {
    float *values;
    size_t count;
} rf_floats;

typedef struct rf_packed_weights {
    rf_floats arrays[RF_CONSTANT_COUNT]; /* the inner ones are a fused depthwise layer's */
    double zero_share;                   /* of the weights; with Winograd, once transformed */
} rf_packed_weights;

/* The caller releases them, on failure too. */
rafter_status rf_pack_weights(const rf_conv_job *job, const rf_conv_scheme *scheme,
                              const rf_blocking *blocking, rf_packed_weights *packed);
void rf_release_packed_weights(rf_packed_weights *packed);

#endif
