/* Convolution layers in f32, with the meaning of PyTorch's conv2d: see docs/conv.md.
 *
 * A plan serves one thread, and one queue, at a time. */
#ifndef RAFTER_CONV_H
#define RAFTER_CONV_H

#include <rafter/constants.h>
#include <rafter/roofline.h>

typedef struct rafter_conv rafter_conv;

enum {
    RAFTER_MAX_TENSOR_VALUES = 2000000000, /* of an input, an output or a layer's weights */
    RAFTER_MAX_CONV_STEP = 4096,           /* of a kernel's side, a stride, padding or dilation */
    RAFTER_CONV_ALIGNMENT = 16             /* of the caller's own CUDA memory, in bytes */
};

/* In this order whatever the layout. Of weights: filters, channels in a group, and the kernel. */
typedef struct rafter_tensor_size {
    int64_t count, channels, height, width;
} rafter_tensor_size;

typedef enum rafter_tensor_layout { RAFTER_NCHW, RAFTER_NHWC } rafter_tensor_layout;

typedef enum rafter_activation { RAFTER_LINEAR, RAFTER_RELU, RAFTER_RELU6 } rafter_activation;

/* Pairs are for rows, then columns. A stride, a dilation or `groups` of 0 means 1. */
typedef struct rafter_layer {
    rafter_tensor_size size;
    const float *weights; /* in the host's memory, in the order of `size` */
    const float *bias;    /* one for each filter, or NULL */
    int stride[2], padding[2], dilation[2];
    bool pads_to_same; /* in place of `padding`, as PyTorch's padding="same" */
    int groups;
    rafter_activation activation;
} rafter_layer;

typedef struct rafter_convolution {
    rafter_tensor_size input;
    rafter_tensor_layout layout; /* of the input and the output */
    rafter_layer layer;
    /* If not NULL, a separable block: `layer` has a filter for each channel, and this 1x1 layer
     * follows it. */
    const rafter_layer *pointwise;
} rafter_convolution;

/* Zeroed, or NULL in its place, it gives the defaults. */
typedef struct rafter_conv_options {
    const char *configuration; /* settings that replace those which Rafter would choose */
    bool allows_tf32;          /* tensor cores may round the factors to 11 significant bits */
    rafter_constant_options constants; /* whether pruned weights are compiled in, and how */
    /* For tuning and explaining, in place of random numbers: an input in the host's memory. */
    const float *sample;
} rafter_conv_options;

/* Checks the shapes, and needs neither a device nor the weights' values. */
RAFTER_API rafter_status rafter_conv_output(const rafter_convolution *convolution,
                                            rafter_tensor_size *output);

/* The plan has its own copy of the weights when this returns. */
RAFTER_API rafter_status rafter_conv_plan(rafter_device *device,
                                          const rafter_convolution *convolution,
                                          const rafter_conv_options *options, rafter_conv **plan);
RAFTER_API void rafter_conv_destroy(rafter_conv *plan);

/* Queues the convolution. The buffers are made with one device handle, do not overlap, and hold
 * exactly the tensors. */
RAFTER_API rafter_status rafter_conv_run(rafter_conv *plan, const rafter_buffer *x,
                                         rafter_buffer *y);

/* Gives a layer new weights, and a new bias if it has one. It waits for the plan's runs. The
 * algorithm stays if it can take them, and otherwise it plans anew. Either outdates CUDA graphs
 * that hold a run. */
RAFTER_API rafter_status rafter_conv_set_weights(rafter_conv *plan, const float *weights,
                                                 const float *bias);

/* Returns once a build in the background has ended. After a failure, the portable kernel stays. */
RAFTER_API rafter_status rafter_conv_wait(rafter_conv *plan);

/* How a convolution or a filter is done. The figures are counted from the plan, not measured. */
typedef struct rafter_conv_summary {
    rafter_choice choice;
    int launches;           /* of one run */
    double held_bytes;      /* of the device's memory: weights and working space */
    double multiplications; /* by weights, in one run, without those that are skipped */
    double skipped_share;   /* of those that it would make with no weight of zero */
    double loaded_bytes; /* that work-items ask for, of the input or Winograd's transform of it */
    double utilisation;  /* the share of the device's arithmetic lanes that are given work */
    rafter_level level;  /* at which the weights are in the code */
} rafter_conv_summary;

RAFTER_API const rafter_conv_summary *rafter_conv_describe(const rafter_conv *plan);

/* Searches for the fastest configuration, and stores it for this shape. Of `options`,
 * `configuration` plays no part: `tune_options` can fix settings. */
RAFTER_API rafter_status rafter_conv_tune(rafter_device *device,
                                          const rafter_convolution *convolution,
                                          const rafter_conv_options *options,
                                          const rafter_tune_options *tune_options,
                                          rafter_tune_report *report);

typedef struct rafter_conv_way {
    char configuration[RAFTER_CONFIGURATION_SIZE];
    const char *storage; /* of the weights: a constant, such as "lists of non-zeros" */
    double weight_bytes;
    double predicted_seconds;
    rafter_level level;    /* at which the weights would be compiled in, and: */
    double making_seconds; /* predicted */
} rafter_conv_way;

enum { RAFTER_MAX_CONV_WAYS = 12 };

typedef struct rafter_conv_explanation {
    rafter_explanation run;
    rafter_conv_summary summary;
    /* With Winograd, the model's time if zero weights cost nothing, as in hardware; or 0. */
    double free_skip_seconds;
    /* Of a layer; empty for a block or a filter: */
    double zero_share; /* of its weights */
    rafter_conv_way
        ways[RAFTER_MAX_CONV_WAYS]; /* each algorithm that suits, from the fastest predicted */
    size_t way_count;
    const char *advice; /* a constant, or NULL */
} rafter_conv_explanation;

/* Verifies and times the plan that these options give. */
RAFTER_API rafter_status rafter_conv_explain(rafter_device *device,
                                             const rafter_convolution *convolution,
                                             const rafter_conv_options *options,
                                             rafter_conv_explanation *explanation);

#endif
