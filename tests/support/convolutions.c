#include "tests/support/convolutions.h"

#include <math.h>

constexpr int UNTOUCHED = 0x7f;
constexpr int MOST_BLOCKS = 256;

/* Zeroed, and reachable until the test's process ends. */
static void *lasting(size_t count, size_t item_bytes) {
    static void *volatile blocks[MOST_BLOCKS];
    static size_t used;
    ck_assert_uint_lt(used, MOST_BLOCKS);
    void *block = blocks[used++] = calloc(count + 1, item_bytes);
    ck_assert_ptr_nonnull(block);
    return block;
}

float *random_floats(size_t count, double zeros) {
    float *values = lasting(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = random_between(0, 999) < 1000 * zeros
                        ? 0
                        : (float)random_between(-999983, 999983) / 999983;
    return values;
}

size_t count_of(rafter_tensor_size size) {
    return (size_t)(size.count * size.channels * size.height * size.width);
}

rafter_layer square_layer(int filters, int channels, int kernel, int groups) {
    const rafter_tensor_size size = {filters, channels / groups, kernel, kernel};
    return (rafter_layer){size, random_floats(count_of(size), 0), random_floats((size_t)filters, 0),
                          .padding = {kernel / 2, kernel / 2}, .groups = groups};
}

typedef struct operands {
    rafter_buffer *x, *y;
    void *result;
    size_t result_bytes;
} operands;

static operands upload(const void *x, size_t x_bytes, size_t y_bytes) {
    operands o = {.result = memset(lasting(y_bytes, 1), UNTOUCHED, y_bytes),
                  .result_bytes = y_bytes};
    EXPECT_OK(rafter_buffer_create(test_device(), x_bytes, &o.x));
    EXPECT_OK(rafter_buffer_create(test_device(), y_bytes, &o.y));
    EXPECT_OK(rafter_buffer_write(o.x, 0, x, x_bytes));
    EXPECT_OK(rafter_buffer_write(o.y, 0, o.result, y_bytes));
    return o;
}

static void *download(operands o) {
    EXPECT_OK(rafter_buffer_read(o.y, 0, o.result, o.result_bytes));
    rafter_buffer_destroy(o.x);
    rafter_buffer_destroy(o.y);
    return o.result;
}

float *convolve(rafter_conv *plan, const rafter_convolution *convolution, const float *x) {
    rafter_tensor_size output;
    EXPECT_OK(rafter_conv_output(convolution, &output));
    const operands o =
        upload(x, count_of(convolution->input) * sizeof *x, count_of(output) * sizeof *x);
    EXPECT_OK(rafter_conv_run(plan, o.x, o.y));
    return download(o);
}

/* Layers */

typedef struct number {
    double value, magnitude;
} number;

typedef struct tensor {
    rafter_tensor_size size;
    bool is_nhwc;
    number *numbers;
} tensor;

static number *at(tensor t, int64_t n, int64_t c, int64_t y, int64_t x) {
    const rafter_tensor_size s = t.size;
    return t.numbers + (t.is_nhwc ? ((n * s.height + y) * s.width + x) * s.channels + c
                                  : ((n * s.channels + c) * s.height + y) * s.width + x);
}

typedef struct axis {
    int64_t stride, dilation, before, outputs;
} axis;

static axis axis_of(const rafter_layer *l, int which, int64_t length, int64_t taps) {
    const int64_t stride = RF_MAX(l->stride[which], 1);
    const int64_t dilation = RF_MAX(l->dilation[which], 1);
    const int64_t span = (taps - 1) * dilation;
    return l->pads_to_same
               ? (axis){1, dilation, span / 2, length}
               : (axis){stride, dilation, l->padding[which],
                        (length + 2 * (int64_t)l->padding[which] - span - 1) / stride + 1};
}

static tensor apply(const rafter_layer *l, tensor in) {
    const axis down = axis_of(l, 0, in.size.height, l->size.height);
    const axis along = axis_of(l, 1, in.size.width, l->size.width);
    tensor out = {{in.size.count, l->size.count, down.outputs, along.outputs},
                  .is_nhwc = in.is_nhwc};
    out.numbers = lasting(count_of(out.size), sizeof(number));
    const int64_t taps = l->size.height * l->size.width;
    const int64_t area = down.outputs * along.outputs;
    for (int64_t i = 0; i < (int64_t)count_of(out.size); i++) {
        const int64_t n = i / area / l->size.count;
        const int64_t filter = i / area % l->size.count;
        const int64_t first = filter / (l->size.count / RF_MAX(l->groups, 1)) * l->size.channels;
        const double bias = l->bias ? l->bias[filter] : 0;
        number sum = {bias, fabs(bias)};
        for (int64_t tap = 0; tap < taps; tap++) {
            const int64_t y = i % area / along.outputs * down.stride - down.before +
                              tap / l->size.width * down.dilation;
            const int64_t x = i % along.outputs * along.stride - along.before +
                              tap % l->size.width * along.dilation;
            for (int64_t c = 0; y >= 0 && y < in.size.height && x >= 0 && x < in.size.width &&
                                c < l->size.channels;
                 c++) {
                const double weight = l->weights[(filter * l->size.channels + c) * taps + tap];
                sum.value += weight * at(in, n, first + c, y, x)->value;
                sum.magnitude += fabs(weight) * at(in, n, first + c, y, x)->magnitude;
            }
        }
        if (l->activation != RAFTER_LINEAR && sum.value < 0)
            sum.value = 0;
        if (l->activation == RAFTER_RELU6 && sum.value > 6)
            sum.value = 6;
        *at(out, n, filter, i % area / along.outputs, i % along.outputs) = sum;
    }
    return out;
}

static double largest_in_tile(const rafter_layer *l, tensor in, int64_t n, int64_t filter,
                              int64_t y, int64_t x, int side) {
    const int64_t top = y - y % side - axis_of(l, 0, in.size.height, 3).before;
    const int64_t left = x - x % side - axis_of(l, 1, in.size.width, 3).before;
    const int64_t first = filter / (l->size.count / RF_MAX(l->groups, 1)) * l->size.channels;
    double sum = 0;
    for (int64_t c = 0; c < l->size.channels; c++) {
        double largest = 0;
        for (int64_t row = RF_MAX(top, 0); row < RF_MIN(top + side + 2, in.size.height); row++)
            for (int64_t column = RF_MAX(left, 0); column < RF_MIN(left + side + 2, in.size.width);
                 column++)
                largest = fmax(largest, at(in, n, first + c, row, column)->magnitude);
        for (int tap = 0; tap < 9; tap++)
            sum += fabsf(l->weights[(filter * l->size.channels + c) * 9 + tap]) * largest;
    }
    return sum + (l->bias ? fabsf(l->bias[filter]) : 0);
}

static bool agrees(double given, double expected, double bound) {
    return isfinite(expected) ? fabs(given - expected) <= bound
                              : given == expected || (isnan(given) && isnan(expected));
}

void expect_results(rafter_conv *plan, const rafter_convolution *convolution, const float *x,
                    bool in_tf32) {
    const size_t inputs = count_of(convolution->input);
    x = x ? x : random_floats(inputs, 0);
    const float *y = convolve(plan, convolution, x);

    tensor t = {convolution->input, convolution->layout == RAFTER_NHWC,
                lasting(inputs, sizeof(number))};
    for (size_t i = 0; i < inputs; i++)
        t.numbers[i] = (number){x[i], fabsf(x[i])};
    const tensor in = t;
    t = apply(&convolution->layer, t);
    t = convolution->pointwise ? apply(convolution->pointwise, t) : t;
    const char *settings = rafter_conv_describe(plan)->choice.configuration;
    const int side = strstr(settings, "winograd4") ? 4 : strstr(settings, "winograd2") ? 2 : 1;
    const int64_t area = t.size.height * t.size.width;
    for (int64_t i = 0; i < (int64_t)count_of(t.size); i++) {
        const int64_t n = i / area / t.size.channels;
        const int64_t c = i / area % t.size.channels;
        const number *expected = at(t, n, c, i % area / t.size.width, i % t.size.width);
        const double given = y[expected - t.numbers];
        const double magnitude =
            side == 1 || agrees(given, expected->value, 1e-5 * expected->magnitude)
                ? expected->magnitude
                : largest_in_tile(&convolution->layer, in, n, c, i % area / t.size.width,
                                  i % t.size.width, side);
        if (!agrees(given, expected->value, (in_tf32 ? 1e-3 : 1e-5) * magnitude))
            ck_abort_msg("%s: image %ld, filter %ld, pixel %ld is %.9g, not %.9g (of %g)", settings,
                         n, c, i % area, given, expected->value, magnitude);
    }
}

rafter_conv_summary expect_convolution(const rafter_convolution *convolution,
                                       rafter_conv_options options, const float *x) {
    rafter_conv *plan;
    EXPECT_OK(rafter_conv_plan(test_device(), convolution, &options, &plan));
    const rafter_conv_summary summary = *rafter_conv_describe(plan);
    expect_results(plan, convolution, x, options.allows_tf32);
    rafter_conv_destroy(plan);
    return summary;
}

/* Filters */

/* -1 for a zero. */
static int source_of(int position, int count, rafter_border border) {
    if (border == RAFTER_BORDER_ZERO)
        return position >= 0 && position < count ? position : -1;
    if (border == RAFTER_BORDER_REPLICATE || count == 1)
        return RF_MIN(RF_MAX(position, 0), count - 1);
    const int period = border == RAFTER_BORDER_REFLECT ? 2 * count : 2 * count - 2;
    const int phase = (position % period + period) % period;
    return phase < count ? phase : period - phase - (border == RAFTER_BORDER_REFLECT);
}

typedef struct picture {
    const unsigned char *bytes;
    size_t sample_bytes, row_bytes, stride, all_bytes;
} picture;

static picture describe(const rafter_filtering *f, rafter_sample_type type, size_t stride) {
    picture p = {.sample_bytes = type == RAFTER_SAMPLE_U8 ? 1 : sizeof(float)};
    p.row_bytes = p.sample_bytes * f->width * RF_MAX(f->channels, 1);
    p.stride = stride ? stride : p.row_bytes;
    p.all_bytes = (f->height - 1) * p.stride + p.row_bytes;
    return p;
}

static double sample_of(picture p, int row, int column) {
    const unsigned char *bytes = p.bytes + row * p.stride + column * p.sample_bytes;
    return p.sample_bytes == 1 ? (float)*bytes : *(const float *)bytes;
}

static number filtered(const rafter_filtering *f, picture in, int row, int column) {
    const int channels = RF_MAX(f->channels, 1);
    const rafter_point anchor =
        f->anchor ? *f->anchor : (rafter_point){f->kernel_width / 2, f->kernel_height / 2};
    number sum = {f->delta, fabsf(f->delta)};
    for (int tap = 0; tap < f->kernel_width * f->kernel_height; tap++) {
        const int y = source_of(row - anchor.y + tap / f->kernel_width, f->height, f->border);
        const int x =
            source_of(column / channels - anchor.x + tap % f->kernel_width, f->width, f->border);
        const double term =
            y < 0 || x < 0 ? 0
                           : f->kernel[tap] * sample_of(in, y, x * channels + column % channels);
        sum.value += term;
        sum.magnitude += fabs(term);
    }
    return sum;
}

rafter_conv_summary expect_filter(const rafter_filtering *filtering, const char *settings,
                                  const void *x) {
    picture in = describe(filtering, filtering->input_type, filtering->input_stride);
    picture out = describe(filtering, filtering->output_type, filtering->output_stride);
    in.bytes = x ? x : random_floats(in.all_bytes / sizeof(float) + 1, 0); /* or their bytes */
    rafter_filter *plan;
    EXPECT_OK(
        rafter_filter_plan(test_device(), filtering, &(rafter_plan_options){settings}, &plan));
    const rafter_conv_summary summary = *rafter_filter_describe(plan);
    const operands o = upload(in.bytes, in.all_bytes, out.all_bytes);
    EXPECT_OK(rafter_filter_run(plan, o.x, o.y));
    out.bytes = download(o);
    rafter_filter_destroy(plan);
    for (size_t byte = 0; byte < out.all_bytes; byte += out.sample_bytes) {
        const int row = (int)(byte / out.stride);
        const int column = (int)(byte % out.stride / out.sample_bytes);
        if (byte % out.stride >= out.row_bytes) {
            ck_assert_int_eq(out.bytes[byte], UNTOUCHED);
            continue;
        }
        const number sum = filtered(filtering, in, row, column);
        const double expected = out.sample_bytes == 1 ? fmin(fmax(sum.value, 0), 255) : sum.value;
        if (!agrees(sample_of(out, row, column), expected,
                    1e-5 * sum.magnitude + (out.sample_bytes == 1 ? 0.5 : 0)))
            ck_abort_msg("%s: row %d, sample %d is %.9g, not %.9g", summary.choice.configuration,
                         row, column, sample_of(out, row, column), expected);
    }
    return summary;
}
