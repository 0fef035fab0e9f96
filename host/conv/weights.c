#include "host/conv/weights.h"

#include "host/conv/terms.h"

#include <stdlib.h>

/* A group's filters come in blocks, within which those of one term lie together. The others are the
 * distances from one to the next. */
typedef struct order {
    size_t filters;
    size_t block, channel, row, column;
} order;

static rafter_status make_zeros(size_t count, rf_floats *floats) {
    *floats = (rf_floats){calloc(count, sizeof(float)), count};
    return floats->values ? RAFTER_OK : RF_OUT_OF_MEMORY();
}

/* Fills two arrays: the weights, and the bias. */
static rafter_status pack_layer(const rf_layer *l, order o, rf_floats arrays[2]) {
    const size_t filters = (size_t)rf_group_filters(l);
    const size_t channels = (size_t)rf_group_channels(l);
    const size_t blocks = rf_divide_up(filters, o.filters);
    RF_TRY(make_zeros(l->groups * blocks * o.block, &arrays[0]));
    RF_TRY(make_zeros(l->groups * blocks * o.filters, &arrays[1]));
    for (size_t block = 0; block < l->groups * blocks; block++) {
        const size_t first = block / blocks * filters + block % blocks * o.filters;
        const size_t count = RF_MIN(o.filters, filters - block % blocks * o.filters);
        const size_t terms = (size_t)rf_terms(l);
        const float *from = l->weights + first * terms;
        for (size_t channel = 0; channel < channels; channel++)
            for (int row = 0; row < l->kernel_height; row++)
                for (int column = 0; column < l->kernel_width; column++, from++) {
                    float *to = arrays[0].values + block * o.block + channel * o.channel +
                                row * o.row + column * o.column;
                    for (size_t filter = 0; filter < count; filter++)
                        to[filter] = from[filter * terms];
                }
        if (l->bias)
            memcpy(arrays[1].values + block * o.filters, l->bias + first, count * sizeof(float));
    }
    return RAFTER_OK;
}

/* For the kernels that go through planes: each row of a kernel is padded to a multiple of `run`. */
static rafter_status pack_by_channel(const rf_layer *l, size_t filters, size_t run,
                                     rf_floats arrays[2]) {
    const size_t row = rf_round_up(l->kernel_width * filters, run);
    const size_t channel = l->kernel_height * row;
    return pack_layer(l, (order){filters, rf_group_channels(l) * channel, channel, row, filters},
                      arrays);
}

/* For products, as patches.cl orders their terms. */
static rafter_status pack_by_tap(const rf_layer *l, size_t filters, size_t pitch,
                                 size_t padded_terms, rf_floats arrays[2]) {
    const size_t column = rf_group_channels(l) * pitch;
    return pack_layer(
        l, (order){filters, padded_terms * pitch, pitch, l->kernel_width * column, column}, arrays);
}

/* A depthwise layer's, with all channels of a tap together. */
static rafter_status pack_across_channels(const rf_layer *l, rf_floats arrays[2]) {
    rf_layer flat = *l;
    flat.groups = flat.in_channels = 1;
    return pack_by_tap(&flat, (size_t)l->out_channels, (size_t)l->out_channels, (size_t)rf_taps(l),
                       arrays);
}

static rafter_status pack_by_column(const rf_layer *l, rf_floats arrays[2]) {
    const size_t column = rf_round_up(l->kernel_height, 2);
    return pack_layer(l, (order){1, l->kernel_width * column, 0, 1, column}, arrays);
}

static rafter_status pack_factors(const rf_conv_job *job, rf_floats *taps) {
    const size_t pitch = rf_round_up(job->layer.kernel_width, 2);
    RF_TRY(make_zeros(pitch + job->layer.kernel_height, taps));
    memcpy(taps->values, job->samples.row, job->layer.kernel_width * sizeof(float));
    memcpy(taps->values + pitch, job->samples.column, job->layer.kernel_height * sizeof(float));
    return RAFTER_OK;
}

/* Replaces the steps of panels.cl by its lists. */
static rafter_status list_non_zeros(size_t filters, size_t step, rf_floats *weights) {
    const size_t lists = weights->count / step;
    rf_floats listed;
    RF_TRY(make_zeros(lists * (2 * step + 1), &listed));
    for (size_t i = 0; i < lists; i++) {
        const float *from = weights->values + i / filters * filters * step + i % filters;
        float *list = listed.values + i * (2 * step + 1);
        uint32_t count = 0;
        for (uint32_t term = 0; term < step; term++) {
            if (from[term * filters] == 0)
                continue;
            memcpy(&list[2 * count + 1], &term, sizeof term);
            list[2 * count++ + 2] = from[term * filters];
        }
        memcpy(list, &count, sizeof count);
    }
    free(weights->values);
    *weights = listed;
    return RAFTER_OK;
}

static rafter_status pack_product(const rf_layer *l, const rf_conv_scheme *s, const rf_blocking *b,
                                  rf_floats arrays[2]) {
    const size_t terms = (size_t)b->steps * b->step;
    const size_t filters = (size_t)s->filters;
    if (rf_is_staged_product(s))
        return pack_by_tap(l, filters * s->down, (size_t)b->weight_pitch, terms, arrays);
    RF_TRY(pack_by_tap(l, filters, filters, terms, arrays));
    return s->zero_skip ? list_non_zeros(filters, (size_t)b->step, arrays) : RAFTER_OK;
}

/* Without lists, the kernel's argument must still be a buffer. */
static rafter_status pack_sparse(const rf_layer *l, const rf_conv_scheme *s, const rf_blocking *b,
                                 rf_floats arrays[2]) {
    const size_t tile_filters = (size_t)s->filters * s->down;
    const size_t tiles = rf_divide_up(l->out_channels, tile_filters);
    RF_TRY(make_zeros(RF_MAX(tiles * b->steps * b->stage_weights, 1), &arrays[RF_WEIGHTS]));
    RF_TRY(make_zeros(tiles * tile_filters, &arrays[RF_BIAS]));
    if (b->stage_weights)
        RF_TRY(rf_write_lists(l, s, b, arrays[RF_WEIGHTS].values));
    if (l->bias)
        memcpy(arrays[RF_BIAS].values, l->bias, l->out_channels * sizeof(float));
    return RAFTER_OK;
}

/* To the nearest, as the kernel does for the pixels. Tensor cores would cut the bits off. */
static void round_to_tf32(rf_floats *weights) {
    const uint32_t half = 1 << 12;
    const uint32_t exponent = 0xffU << 23;
    for (size_t i = 0; i < weights->count; i++) {
        uint32_t bits;
        memcpy(&bits, &weights->values[i], sizeof bits);
        bits += (bits & exponent) == exponent ? 0 : half;
        memcpy(&weights->values[i], &bits, sizeof bits);
    }
}

/* Row i evaluates a kernel's row at point i, and divides by the scale that winograd.cl gives it. */
static void write_transform(int tile, double matrix[6][3]) {
    static const double small[4][3] = {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
    static const double points[] = {0, RF_WINOGRAD_INNER_POINT, -RF_WINOGRAD_INNER_POINT,
                                    RF_WINOGRAD_OUTER_POINT, -RF_WINOGRAD_OUTER_POINT};
    if (tile == 2) {
        memcpy(matrix, small, sizeof small);
        return;
    }
    for (size_t i = 0; i < RF_COUNT(points); i++) {
        double scale = 1;
        for (size_t j = 0; j < RF_COUNT(points); j++)
            scale *= i == j ? 1 : points[i] - points[j];
        matrix[i][0] = 1 / scale;
        matrix[i][1] = points[i] / scale;
        matrix[i][2] = points[i] * points[i] / scale;
    }
    memcpy(matrix[5], small[3], sizeof small[3]);
}

static double dot(const double a[3], double b0, double b1, double b2) {
    return a[0] * b0 + a[1] * b1 + a[2] * b2;
}

/* Where the first point of a kernel goes, among the products' weights. In one launch, a filter's
 * terms go by step, point and channel. Otherwise each point is a layer of its own. */
static size_t first_point(const rf_layer *l, const rf_conv_scheme *s, const rf_blocking *b,
                          size_t kernel) {
    const size_t filter = kernel / rf_group_channels(l);
    const size_t channel = kernel % rf_group_channels(l);
    return b->chunk ? kernel
                    : filter * b->terms + channel / s->depth * b->step + channel % s->depth;
}

/* It works on a run of kernels at a time, so as to write whole lines. */
static void transform_kernels(const rf_layer *l, const rf_conv_scheme *s, const rf_blocking *b,
                              float *transformed) {
    constexpr int RUN = 64;
    const size_t kernels = rf_weight_count(l) / 9;
    const size_t side = (size_t)s->winograd + 2;
    const size_t point_pitch = b->chunk ? kernels : (size_t)s->depth;
    double matrix[6][3];
    write_transform(s->winograd, matrix);
    for (size_t first = 0; first < kernels; first += RUN) {
        const size_t count = RF_MIN(RUN, kernels - first);
        const float *g = l->weights + 9 * first;
        size_t places[RUN];
        for (size_t k = 0; k < count; k++)
            places[k] = first_point(l, s, b, first + k);
        for (size_t row = 0; row < side; row++) {
            double half[3][RUN];
            for (size_t k = 0; k < count; k++)
                for (size_t x = 0; x < 3; x++)
                    half[x][k] = dot(matrix[row], g[9 * k + x], g[9 * k + 3 + x], g[9 * k + 6 + x]);
            for (size_t column = 0; column < side; column++)
                for (size_t k = 0; k < count; k++)
                    transformed[(row * side + column) * point_pitch + places[k]] =
                        (float)dot(matrix[column], half[0][k], half[1][k], half[2][k]);
        }
    }
}

/* The bias is added after the products, by filter. */
static rafter_status pack_winograd(const rf_layer *l, const rf_conv_scheme *s, const rf_blocking *b,
                                   rf_packed_weights *packed) {
    rf_floats transformed;
    RF_TRY(make_zeros(rf_weight_count(&b->layer), &transformed));
    transform_kernels(l, s, b, transformed.values);
    size_t zeros = 0;
    for (size_t i = 0; i < transformed.count; i++)
        zeros += transformed.values[i] == 0;
    packed->zero_share = (double)zeros / (double)transformed.count;
    rf_layer products = b->layer;
    products.weights = transformed.values;
    const rafter_status status = pack_product(&products, s, b, packed->arrays);
    free(transformed.values);
    if (!status && l->bias)
        memcpy(packed->arrays[RF_BIAS].values, l->bias, l->out_channels * sizeof(float));
    return status;
}

rafter_status rf_pack_weights(const rf_conv_job *job, const rf_conv_scheme *scheme,
                              const rf_blocking *blocking, rf_packed_weights *packed) {
    const rf_layer *layer = rf_last_layer(job);
    rf_floats *arrays = packed->arrays;
    *packed = (rf_packed_weights){.zero_share = 1 - (double)job->census.non_zeros /
                                                        (double)rf_weight_count(&job->layer)};
    if (scheme->winograd)
        return pack_winograd(layer, scheme, blocking, packed);
    if (job->kind == RF_BLOCK)
        RF_TRY(scheme->method == RF_BY_DIRECT
                   ? pack_by_channel(&job->layer, 1, 4, arrays + RF_INNER_WEIGHTS)
                   : pack_across_channels(&job->layer, arrays + RF_INNER_WEIGHTS));
    switch (scheme->method) {
    case RF_BY_DIRECT:
        return pack_by_channel(layer, (size_t)scheme->filters, 4, arrays);
    case RF_BY_DEPTHWISE:
        return pack_across_channels(layer, arrays);
    case RF_BY_LISTS:
    case RF_BY_SIMD_LISTS:
    case RF_BY_CONSTANTS:
    case RF_BY_MATRIX:
        return pack_sparse(layer, scheme, blocking, arrays);
    case RF_BY_STAGED:
        return job->samples.is_separable ? pack_factors(job, arrays)
                                         : pack_by_column(layer, arrays);
    case RF_BY_FILTER:
    case RF_BY_STRIPS:
        return job->samples.is_separable ? pack_factors(job, arrays)
                                         : pack_by_channel(layer, 1, 2, arrays);
    case RF_BY_LIBRARY:
        return pack_by_tap(layer, 1, 1, (size_t)rf_terms(layer), arrays);
    default:
        RF_TRY(pack_product(layer, scheme, blocking, arrays));
        if (scheme->tensor)
            round_to_tf32(arrays);
        return RAFTER_OK;
    }
}

void rf_release_packed_weights(rf_packed_weights *packed) {
    for (int i = 0; i < RF_CONSTANT_COUNT; i++)
        free(packed->arrays[i].values);
}
