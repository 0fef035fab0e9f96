/* A layer, a separable block or an image filter, checked and in the kernels' terms. */
#ifndef RF_CONV_JOB_H
#define RF_CONV_JOB_H

#include "host/conv/census.h"
#include "tuner/problem.h"

#include <rafter/filter.h>

struct rf_layer {
    int images, groups;
    int in_channels, in_height, in_width;
    int out_channels, out_height, out_width;
    int kernel_height, kernel_width;
    int stride_y, stride_x, dilation_y, dilation_x;
    int pad_y, pad_x; /* above and to the left */
    bool is_nhwc;
    rafter_activation activation;
    const float *weights, *bias; /* borrowed */
};

/* A filter is a layer with one plane, whose columns are samples: so taps are `interleave` apart.
 * For other layers this describes planes of floats, with zeros around them. */
typedef struct rf_samples {
    int input_bytes, output_bytes;
    int pitch, out_pitch;
    int interleave;
    rafter_border border;
    float delta;
    bool is_separable; /* then the kernel is column × row */
    float row[RAFTER_MAX_FILTER_SIDE], column[RAFTER_MAX_FILTER_SIDE];
} rf_samples;

typedef enum rf_conv_kind { RF_LAYER, RF_BLOCK, RF_FILTER } rf_conv_kind;

typedef struct rf_conv_job {
    rf_conv_kind kind;
    rf_layer layer, pointwise; /* the latter of a block */
    rf_samples samples;
    bool allows_tf32;
    rafter_constant_options constants;
    const float *sample; /* borrowed, or null; and of it: */
    double largest_input, blank_share;
    bool is_trial; /* then constants are built at the source level, which gives the same code */
    bool has_finite_weights;
    rf_weight_census census; /* of a layer */
} rf_conv_job;

/* Checks the shapes alone. */
rafter_status rf_conv_job_shape(const rafter_convolution *convolution, rf_conv_job *job);

rafter_status rf_conv_job_make(const rafter_convolution *convolution,
                               const rafter_conv_options *options, rf_conv_job *job);
void rf_take_weights(rf_conv_job *job); /* after its layers were given other values */
rafter_status rf_filter_job_make(const rafter_filtering *filtering, rf_conv_job *job);

/* For a job that will be timed. `sample` may be null. */
rafter_status rf_take_sample(rf_conv_job *job, const float *sample);

/* The first (0) or second layer of a block, as a job of its own. */
rf_conv_job rf_block_part(const rf_conv_job *block, int part);

bool rf_is_finite_layer(const rf_layer *layer);

size_t rf_input_bytes(const rf_conv_job *job);
size_t rf_output_bytes(const rf_conv_job *job);

static inline const rf_layer *rf_last_layer(const rf_conv_job *job) {
    return job->kind == RF_BLOCK ? &job->pointwise : &job->layer;
}

static inline int rf_taps(const rf_layer *layer) {
    return layer->kernel_height * layer->kernel_width;
}

static inline int rf_group_channels(const rf_layer *layer) {
    return layer->in_channels / layer->groups;
}

static inline int rf_group_filters(const rf_layer *layer) {
    return layer->out_channels / layer->groups;
}

/* Of each output's sum. */
static inline int rf_terms(const rf_layer *layer) {
    return rf_group_channels(layer) * rf_taps(layer);
}

static inline size_t rf_weight_count(const rf_layer *layer) {
    return (size_t)layer->out_channels * rf_terms(layer);
}

static inline size_t rf_pixel_count(const rf_layer *layer) {
    return (size_t)layer->images * layer->out_height * layer->out_width;
}

/* Each output pixel reads the input pixel in its own place, and no other. */
static inline bool rf_is_pointwise(const rf_layer *layer) {
    return rf_taps(layer) == 1 && layer->stride_y * layer->stride_x == 1 &&
           layer->in_height == layer->out_height && layer->in_width == layer->out_width;
}

#endif
