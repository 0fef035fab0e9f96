/* A configuration in the kernels' terms, and the blocking that follows from it. */
#ifndef RF_CONV_SCHEME_H
#define RF_CONV_SCHEME_H

#include "cl-kernels/conv/records.h"
#include "host/conv/spans.h"

/* By the file of cl-kernels/conv/ that does the multiplications. */
typedef enum rf_conv_method {
    RF_BY_DIRECT,
    RF_BY_DEPTHWISE,
    RF_BY_GEMM,
    RF_BY_FUSED_WINOGRAD,
    RF_BY_LISTS,
    RF_BY_CONSTANTS,
    RF_BY_FILTER,
    RF_BY_STAGED,
    RF_BY_STRIPS, /* those before it are kernels for GPUs */
    RF_BY_PANELS,
    RF_BY_SIMD_LISTS,
    RF_BY_LIBRARY, /* between the kernels of im2col.cl */
    RF_BY_MATRIX,  /* the sparse product, between the same */
    RF_BY_PARTS    /* a block's layers, each with a plan of its own */
} rf_conv_method;

constexpr int RF_SCHEDULERS = 4; /* of a GPU's compute unit */

/* docs/conv.md says what each parameter does. */
typedef struct rf_conv_scheme {
    rf_conv_method method;
    int winograd; /* the side of its tile of outputs, or 0 */
    int rows, columns, filters, pixels, lanes;
    int down, across, split, group, depth, stages;
    int shuffle, unroll, ahead, add_opt, zero_skip, skip_blanks, tensor, overlap, registers;
    int pack, compact, stagger;
    int stagger_slots; /* that share an order of steps: a twin's are not those of its own tile */
    int space;         /* in MiB */
} rf_conv_scheme;

typedef struct rf_blocking {
    /* What the main kernel computes. For a fused block, that has the depthwise layer's geometry and
     * the pointwise layer's filters; for Winograd, it is the products of one chunk. */
    rf_layer layer;
    int terms; /* of each of its sums, without a fused depthwise layer's */
    size_t groups;
    int group_size;
    size_t local_bytes;
    int pack, store_run; /* the numbers in one load of the input, and in one store */
    int margin, held;    /* of window.cl */
    int step, steps, weight_pitch, pixel_pitch; /* of a product; staged.cl has the last too */
    int plain_steps;                            /* in a part of a long sum */
    size_t stage_weights;                       /* numbers */
    int across;
    rf_spans spans;
    rf_extent extent;
    /* Of Winograd's tiles or im2col's pixels, which pass through the working space: */
    size_t chunk, chunks;
    size_t spread_values, gathered_values; /* of one chunk */
    int transform_group;
} rf_blocking;

rf_blocking rf_blocking_of(const rf_problem *problem, const rf_conv_scheme *scheme);

/* Whether the method can do the job with any parameters; if not, why. */
const char *rf_object_to_method(const rf_problem *problem, const rf_conv_scheme *scheme);

/* The constraint that the scheme breaks, or null. */
const char *rf_object_to_conv_scheme(const rf_problem *problem, const rf_conv_scheme *scheme);

/* The input that so many neighbouring outputs need. */
static inline int rf_rows_for(const rf_layer *layer, int rows) {
    return (rows - 1) * layer->stride_y + (layer->kernel_height - 1) * layer->dilation_y + 1;
}

static inline int rf_columns_for(const rf_layer *layer, int columns) {
    return (columns - 1) * layer->stride_x + (layer->kernel_width - 1) * layer->dilation_x + 1;
}

/* Whether its kernel multiplies stages of local memory, by products.cl. */
static inline bool rf_is_staged_product(const rf_conv_scheme *scheme) {
    return scheme->method == RF_BY_GEMM || scheme->method == RF_BY_FUSED_WINOGRAD;
}

/* Whether its kernel is sparse.cl. */
static inline bool rf_is_staged_sparse(const rf_conv_scheme *scheme) {
    return scheme->method == RF_BY_LISTS || scheme->method == RF_BY_CONSTANTS;
}

static inline bool rf_is_im2col(const rf_conv_scheme *scheme) {
    return scheme->method == RF_BY_LIBRARY || scheme->method == RF_BY_MATRIX;
}

static inline bool rf_skips_zeros(const rf_conv_scheme *scheme) {
    return scheme->zero_skip || rf_is_staged_sparse(scheme) || scheme->method == RF_BY_SIMD_LISTS ||
           scheme->method == RF_BY_MATRIX;
}

static inline bool rf_is_for_cpus(const rf_conv_scheme *scheme) {
    return scheme->method == RF_BY_STRIPS || scheme->method == RF_BY_PANELS ||
           scheme->method == RF_BY_SIMD_LISTS;
}

/* Whether its kernel takes its weights as taps.cl says. */
static inline bool rf_takes_taps(const rf_conv_scheme *scheme) {
    return scheme->method == RF_BY_FILTER || scheme->method == RF_BY_STAGED;
}

static inline bool rf_takes_extent(const rf_conv_scheme *scheme) {
    return rf_takes_taps(scheme) || scheme->method == RF_BY_STRIPS;
}

/* Of Winograd's tile, or 1 without it. */
static inline int rf_points(const rf_conv_scheme *scheme) {
    return scheme->winograd ? (scheme->winograd + 2) * (scheme->winograd + 2) : 1;
}

/* The tiles of sums that a work-item of a product has. */
static inline int rf_rounds(const rf_conv_scheme *scheme) {
    return scheme->method == RF_BY_FUSED_WINOGRAD ? rf_points(scheme) / scheme->split : 1;
}

/* A product's sums are made in parts of so many terms. F(4x4) magnifies their errors 2.6 times. */
static inline int rf_part_terms(const rf_conv_scheme *scheme) {
    return RF_PLAIN_SUM_TERMS / (scheme->winograd == 4 ? 2 : 1);
}

/* The most that each work-item of such a group can have. Each of a unit's schedulers has its own.
 */
static inline int rf_registers_within(const rafter_device *device, int group) {
    return device->unit.registers /
           (int)rf_round_up(group, (size_t)RF_SCHEDULERS * device->unit.lanes);
}

static inline size_t rf_tile_count(const rf_layer *layer, int rows, int columns) {
    return layer->images * rf_divide_up(layer->out_height, rows) *
           rf_divide_up(layer->out_width, columns);
}

#endif
