/* The constraints on a scheme. */
#include "host/conv/scheme.h"

constexpr int MOST_SUMS = 128;     /* of a GPU's work-item, which has at most 255 registers */
constexpr int MOST_VECTORS = 28;   /* of sums on a CPU, which has at most 32 */
constexpr int WIDEST_WINDOW = 160; /* past it, the window does not fit the registers */
/* multiplications: more take long to build, and miss the code cache */
constexpr int MOST_UNROLLED = 4096;
constexpr int MOST_UNROLLED_COPIES = 32;
constexpr int LARGEST_STRIP = 1 << 16; /* floats, on the stack of a CPU's thread */
constexpr int LONGEST_STRIP_STRIDE = 8;
constexpr int MOST_CODED_TERMS = 1 << 17; /* which take 20 s to assemble */
constexpr int MOST_UNITS = 4096;
constexpr int DRIVERS_LOCAL_BYTES = 64; /* NVIDIA's OpenCL takes a few for itself */
constexpr int LARGEST_GROUP = 512;

static const char *object_to_winograd(const rf_conv_job *job) {
    const rf_layer *l = &job->layer;
    if (l->kernel_height != 3 || l->kernel_width != 3 || l->stride_y * l->stride_x != 1 ||
        l->dilation_y * l->dilation_x != 1)
        return "Winograd needs a 3x3 kernel without stride or dilation";
    if (!job->has_finite_weights)
        return "Winograd needs finite weights and bias";
    if (4 * rf_weight_count(l) > RAFTER_MAX_TENSOR_VALUES)
        return "the transformed weights would be too many";
    return nullptr;
}

const char *rf_object_to_method(const rf_problem *problem, const rf_conv_scheme *scheme) {
    const rf_conv_job *job = problem->subject;
    const rf_layer *layer = &job->layer;
    const bool is_depthwise = rf_group_channels(layer) == 1;
    const bool is_cuda = problem->device->backend->language == RF_CUDA_CPP;
    if (scheme->winograd && object_to_winograd(job))
        return object_to_winograd(job);
    switch (scheme->method) {
    case RF_BY_DIRECT:
        return layer->is_nhwc ? "it needs NCHW" : nullptr;
    case RF_BY_DEPTHWISE:
        return layer->is_nhwc && is_depthwise ? nullptr
                                              : "it needs NHWC, and a group for each channel";
    case RF_BY_STRIPS:
        if (layer->is_nhwc || !is_depthwise)
            return "it needs NCHW, and a group for each channel";
        return is_cuda ? "it needs OpenCL" : nullptr;
    case RF_BY_LIBRARY:
        if (layer->groups > 1)
            return "it takes no groups";
        return is_cuda ? "it needs OpenCL" : nullptr;
    case RF_BY_CONSTANTS:
        if (job->constants.level == RAFTER_LEVEL_NONE)
            return "the level of constants is none";
        if (rf_weight_count(layer) > RAFTER_MAX_CONSTANTS ||
            job->census.non_zeros > MOST_CODED_TERMS)
            return "it takes up to 2^23 weights, of which 2^17 are not zero";
        [[fallthrough]];
    case RF_BY_LISTS:
    case RF_BY_MATRIX:
        return layer->groups > 1 ? "it takes no groups" : nullptr;
    case RF_BY_SIMD_LISTS:
        if (layer->groups > 1 || layer->is_nhwc || layer->stride_y * layer->stride_x > 1)
            return "it needs NCHW, and takes no groups or stride";
        [[fallthrough]];
    case RF_BY_PANELS:
        return is_cuda ? "it needs OpenCL" : nullptr;
    default:
        return nullptr;
    }
}

static const char *object_to_window(const rf_problem *problem, const rf_conv_scheme *s,
                                    const rf_layer *layer, double terms_a_row) {
    if (s->filters * s->rows * s->columns > MOST_SUMS)
        return "the sums do not fit the registers";
    if (rf_columns_for(layer, s->columns) + RF_MAX(layer->stride_x, layer->pad_x / 2) >
            WIDEST_WINDOW ||
        layer->kernel_height > WIDEST_WINDOW)
        return "the kernel, its dilation or its padding is too large for a window in registers";
    if (s->unroll && rf_rows_for(layer, s->rows) > WIDEST_WINDOW)
        return "the tile has too many input rows to unroll";
    if (terms_a_row * (s->unroll ? layer->kernel_height : 1) * s->rows * s->columns * s->depth >
        MOST_UNROLLED)
        return "the code would be too long";
    if (s->ahead &&
        (!s->unroll || rf_rows_for(layer, s->rows) * rf_columns_for(layer, s->columns) * s->depth >
                           WIDEST_WINDOW))
        return "rows that are loaded ahead must be unrolled, and fit the registers";
    if (s->shuffle &&
        (!problem->device->unit.has_ptx || s->group % problem->device->unit.lanes != 0))
        return "shuffles need whole warps of an NVIDIA GPU";
    return nullptr;
}

static const char *object_to_direct(const rf_problem *problem, const rf_conv_scheme *s) {
    const rf_conv_job *job = problem->subject;
    const rf_layer *layer = &job->layer;
    const int channels = rf_group_channels(rf_last_layer(job));
    if (s->split > s->group || channels % (s->split * s->depth) != 0)
        return "split must divide the group, and split times depth the channels";
    if (channels > 1 && rf_terms(rf_last_layer(job)) / s->split > RF_PLAIN_SUM_TERMS)
        return "a slice's sums would be too long to stay accurate";
    return object_to_window(problem, s, layer,
                            job->kind == RF_BLOCK
                                ? layer->kernel_width + (double)s->filters / layer->kernel_height
                                : layer->kernel_width * s->filters);
}

static const char *object_to_filter(const rf_problem *problem, const rf_conv_scheme *s) {
    const rf_conv_job *job = problem->subject;
    const double width = job->layer.kernel_width;
    if (s->across > s->group)
        return "across must divide the group";
    return object_to_window(
        problem, s, &job->layer,
        job->samples.is_separable ? 1 + width / RF_MIN(s->rows, job->layer.kernel_height) : width);
}

static const char *object_to_staged(const rf_conv_job *job, const rf_conv_scheme *s) {
    const int taps_at_once =
        job->layer.kernel_height * (job->samples.is_separable ? 1 : s->columns);
    if (s->across > s->group)
        return "across must divide the group";
    if (s->columns > 1 && job->samples.interleave > 1 && !job->samples.is_separable)
        return "with several channels, a tile has one column";
    if (s->rows * s->columns > MOST_SUMS / 2)
        return "the sums do not fit the registers";
    return s->rows * s->columns * taps_at_once > MOST_UNROLLED ? "the code would be too long"
                                                               : nullptr;
}

static const char *object_to_depthwise(const rf_conv_job *job, const rf_conv_scheme *s) {
    const rf_layer *layer = &job->layer;
    if (layer->out_channels % s->lanes != 0 || (s->lanes > 1 && rf_group_filters(layer) > 1))
        return "lanes must divide the channels, each with one filter";
    if (s->rows * s->columns * RF_MIN(s->lanes, 4) > MOST_SUMS)
        return "the sums do not fit the registers";
    if (rf_taps(layer) > RF_PLAIN_SUM_TERMS ||
        (double)rf_rows_for(layer, s->rows) * s->columns *
                RF_MAX(layer->kernel_width, layer->stride_x) >
            MOST_UNROLLED ||
        s->rows * s->columns * rf_taps(layer) > MOST_UNROLLED)
        return "the code would be too long";
    return nullptr;
}

static const char *object_to_tensor_cores(const rf_problem *problem, const rf_conv_scheme *s) {
    const rf_conv_job *job = problem->subject;
    if (!job->allows_tf32)
        return "TF32 was not allowed";
    if (!problem->device->unit.has_ampere_ptx)
        return "the device has no TF32";
    if (s->down % 8 || s->depth % 8 || s->across % 4 || s->filters % 2 || s->pixels % 2)
        return "tensor cores need down and depth in eights, across in fours, and filters and "
               "pixels in pairs";
    return nullptr;
}

static const char *object_to_gemm(const rf_problem *problem, const rf_conv_scheme *s) {
    const rf_conv_job *job = problem->subject;
    if (s->filters * s->pixels > MOST_SUMS ||
        (s->filters * s->pixels + 32) * s->down * s->across * s->split >
            problem->device->unit.registers)
        return "the sums do not fit the registers";
    if (s->depth * RF_MAX(s->pixels / s->down, s->filters / s->across / 4) > MOST_UNROLLED_COPIES ||
        (job->kind == RF_BLOCK && rf_taps(&job->layer) > RF_PLAIN_SUM_TERMS))
        return "the code would be too long";
    return s->tensor ? object_to_tensor_cores(problem, s) : nullptr;
}

static const char *object_to_fused_winograd(const rf_problem *problem, const rf_conv_scheme *s) {
    const int group = s->down * s->across * s->split;
    const int sums = rf_rounds(s) * s->filters * s->pixels;
    const int inputs =
        rf_points(s) * (int)rf_divide_up((size_t)s->depth * s->pixels * s->across, group);
    if (rf_points(s) % s->split != 0)
        return "split must divide the points of a tile, 16 or 36";
    if (sums > MOST_SUMS || inputs > MOST_SUMS ||
        sums + inputs + 32 > rf_registers_within(problem->device, group))
        return "the sums and the inputs do not fit the registers";
    return s->depth * rf_rounds(s) * s->filters / s->across / 4 > MOST_UNROLLED_COPIES
               ? "the code would be too long"
               : nullptr;
}

static const char *object_to_sparse(const rf_problem *problem, const rf_conv_scheme *s) {
    const rf_conv_job *job = problem->subject;
    const rf_layer *l = &job->layer;
    const int sums = s->filters * s->pixels;
    if (s->stagger_slots % (s->pixels * s->across) != 0)
        return "a tile must lie within one of its twin";
    if (s->depth > job->census.plain_channels)
        return "a step's sums would be too long to stay accurate";
    if (s->pack > rf_widest_pack(l))
        return "a pack must be of neighbours in an NCHW row, and divide its width";
    if (sums > MOST_SUMS ||
        sums + 16 > rf_registers_within(problem->device, s->down * s->across * s->split))
        return "the sums do not fit the registers";
    if (s->method == RF_BY_CONSTANTS && problem->device->unit.has_ptx &&
        s->across % problem->device->unit.lanes != 0)
        return "across must be of whole warps";
    if (s->method == RF_BY_CONSTANTS &&
        (job->census.non_zeros * s->pixels > MOST_CODED_TERMS ||
         rf_divide_up(l->out_channels, s->filters) * rf_divide_up(l->in_channels, s->depth) >
             MOST_UNITS))
        return "the code would be too long";
    return nullptr;
}

static const char *object_to_simd_lists(const rf_problem *problem, const rf_conv_scheme *s) {
    const rf_conv_job *job = problem->subject;
    const rf_blocking b = rf_blocking_of(problem, s);
    if (s->depth > job->census.plain_channels || b.steps > RF_PLAIN_SUM_TERMS / 2)
        return "the sums would be too long to stay accurate";
    return RF_MAX(b.step * b.spans.span, (size_t)s->down * s->pixels * s->lanes) > LARGEST_STRIP
               ? "the tile is too large"
               : nullptr;
}

static const char *object_to_strips(const rf_layer *layer, const rf_conv_scheme *s) {
    if (s->rows * s->columns > MOST_VECTORS)
        return "the sums do not fit the registers";
    const double width = (double)rf_columns_for(layer, s->across * s->columns * s->lanes) +
                         s->lanes * layer->stride_x;
    if (RF_MAX(layer->stride_x, layer->stride_y) > LONGEST_STRIP_STRIDE ||
        layer->kernel_width > WIDEST_WINDOW)
        return "the stride or the kernel is too large";
    if (rf_rows_for(layer, s->down * s->rows) * width > LARGEST_STRIP ||
        rf_rows_for(layer, s->rows) > WIDEST_WINDOW)
        return "the strip is too large";
    return nullptr;
}

static const char *object_to_parameters(const rf_problem *problem, const rf_conv_scheme *s) {
    const rf_conv_job *job = problem->subject;
    switch (s->method) {
    case RF_BY_DIRECT:
        return object_to_direct(problem, s);
    case RF_BY_DEPTHWISE:
        return object_to_depthwise(job, s);
    case RF_BY_GEMM:
        return object_to_gemm(problem, s);
    case RF_BY_FUSED_WINOGRAD:
        return object_to_fused_winograd(problem, s);
    case RF_BY_LISTS:
    case RF_BY_CONSTANTS:
        return object_to_sparse(problem, s);
    case RF_BY_FILTER:
        return object_to_filter(problem, s);
    case RF_BY_STAGED:
        return object_to_staged(job, s);
    case RF_BY_SIMD_LISTS:
        return object_to_simd_lists(problem, s);
    case RF_BY_STRIPS:
        return object_to_strips(&job->layer, s);
    case RF_BY_PANELS:
        return s->filters * s->pixels > MOST_VECTORS ? "the sums do not fit the registers"
                                                     : nullptr;
    default:
        return nullptr;
    }
}

const char *rf_object_to_conv_scheme(const rf_problem *problem, const rf_conv_scheme *scheme) {
    const rafter_device *device = problem->device;
    const char *objection = rf_object_to_method(problem, scheme);
    if (objection || (objection = object_to_parameters(problem, scheme)))
        return objection;
    if (scheme->skip_blanks && !((const rf_conv_job *)problem->subject)->has_finite_weights)
        return "blank inputs can be skipped only with finite weights and bias";
    if (scheme->overlap && !device->unit.overlaps_launches)
        return "the device cannot overlap launches";
    if (scheme->registers && scheme->registers < rf_rounds(scheme) * scheme->filters *
                                                         scheme->pixels * scheme->rows *
                                                         scheme->columns * scheme->lanes +
                                                     32)
        return "the registers are too few for the sums";
    if (scheme->registers && !device->info.limits_registers)
        return "the device's compiler takes no cap on registers";
    const rf_blocking b = rf_blocking_of(problem, scheme);
    if (b.group_size >
            RF_MIN(rf_group_limit(problem), LARGEST_GROUP << rf_is_staged_sparse(scheme)) ||
        scheme->registers > rf_registers_within(device, b.group_size))
        return "the group is too large";
    if (b.local_bytes && b.local_bytes + DRIVERS_LOCAL_BYTES > device->info.local_bytes)
        return "it needs too much local memory";
    if (RF_MAX(b.spread_values, b.gathered_values) >
        RF_MIN(device->info.max_buffer_bytes / sizeof(float), RAFTER_MAX_TENSOR_VALUES))
        return "the working space is too large";
    if (b.groups > INT_MAX || RF_MAX(b.spans.places, b.spans.slots) > INT_MAX ||
        (!rf_is_staged_product(scheme) && b.groups * b.group_size > UINT32_MAX))
        return "the work-items are too many";
    return nullptr;
}
