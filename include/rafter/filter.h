/* Image filters, with the meaning of OpenCV's filter2D: see docs/filters.md.
 *
 * A plan serves one thread at a time. */
#ifndef RAFTER_FILTER_H
#define RAFTER_FILTER_H

#include <rafter/conv.h>

typedef struct rafter_filter rafter_filter;

enum { RAFTER_MAX_FILTER_SIDE = 31, RAFTER_MAX_FILTER_CHANNELS = 4 };

/* What lies left of the pixels abcd. */
typedef enum rafter_border {
    RAFTER_BORDER_REFLECT_101, /* dcb */
    RAFTER_BORDER_REFLECT,     /* cba */
    RAFTER_BORDER_REPLICATE,   /* aaa */
    RAFTER_BORDER_ZERO
} rafter_border;

/* An output in 8 bits is rounded to the nearest, and kept from 0 to 255. */
typedef enum rafter_sample_type { RAFTER_SAMPLE_F32, RAFTER_SAMPLE_U8 } rafter_sample_type;

typedef struct rafter_point {
    int x, y;
} rafter_point;

/* A pixel's channels lie together, and each is filtered on its own. */
typedef struct rafter_filtering {
    int width, height, channels; /* 0 channels means 1 */
    rafter_sample_type input_type, output_type;
    size_t input_stride, output_stride; /* bytes from row to row; 0 for rows without gaps */
    int kernel_width, kernel_height;
    const float *kernel;        /* in the host's memory, by rows. It is not mirrored */
    const rafter_point *anchor; /* the weight that meets the pixel itself; NULL for the centre */
    float delta;                /* is added to every result */
    rafter_border border;
} rafter_filtering;

/* The plan has its own copy of the kernel when this returns. Other weights need no new build,
 * unless only one of the two kernels is separable. */
RAFTER_API rafter_status rafter_filter_plan(rafter_device *device,
                                            const rafter_filtering *filtering,
                                            const rafter_plan_options *options,
                                            rafter_filter **plan);
RAFTER_API void rafter_filter_destroy(rafter_filter *plan);

/* Queues the filter. The buffers are made with one device handle, do not overlap, and reach at
 * least to the last pixel. CUDA memory is aligned as for rafter_conv_run. */
RAFTER_API rafter_status rafter_filter_run(rafter_filter *plan, const rafter_buffer *input,
                                           rafter_buffer *output);

RAFTER_API const rafter_conv_summary *rafter_filter_describe(const rafter_filter *plan);

/* Searches for the fastest configuration, and stores it for images and kernels of these sizes. */
RAFTER_API rafter_status rafter_filter_tune(rafter_device *device,
                                            const rafter_filtering *filtering,
                                            const rafter_tune_options *options,
                                            rafter_tune_report *report);

/* Verifies and times the plan that these options give. */
RAFTER_API rafter_status rafter_filter_explain(rafter_device *device,
                                               const rafter_filtering *filtering,
                                               const rafter_plan_options *options,
                                               rafter_conv_explanation *explanation);

#endif
