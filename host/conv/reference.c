#include "host/conv/reference.h"

#include "base/random.h"

#include <math.h>

constexpr int MOST_TERMS = 20000000;
constexpr int MOST_OUTPUTS = 200000;
constexpr int LARGEST_BYTE = 255;

static double largest_input(const rf_conv_job *job) {
    return job->sample ? job->largest_input : job->samples.input_bytes == 1 ? LARGEST_BYTE : 1;
}

/* Without the caller's sample, any value can be had alone, so the reference needs no copy. */
static float input_at(const rf_conv_job *job, size_t index) {
    if (job->sample)
        return job->sample[index];
    const uint64_t bits = rf_random(&(uint64_t){index});
    return job->samples.input_bytes == 1 ? (float)(bits & LARGEST_BYTE)
                                         : (float)(bits >> 40) * 0x1p-23F - 1;
}

void rf_write_trial_input(const rf_conv_job *job, void *x) {
    const size_t count = rf_input_bytes(job) / job->samples.input_bytes;
    for (size_t i = 0; i < count; i++)
        if (job->samples.input_bytes == 1)
            ((uint8_t *)x)[i] = (uint8_t)input_at(job, i);
        else
            ((float *)x)[i] = input_at(job, i);
}

/* -1 for a zero. */
static int inside(int at, int count, rafter_border border) {
    while (at < 0 || at >= count) {
        if (border == RAFTER_BORDER_ZERO)
            return -1;
        if (border == RAFTER_BORDER_REPLICATE || count == 1)
            return at < 0 ? 0 : count - 1;
        const int repeated = border == RAFTER_BORDER_REFLECT;
        at = at < 0 ? -at - repeated : 2 * count - 2 + repeated - at;
    }
    return at;
}

typedef struct place {
    size_t image;
    int channel, y, x;
} place;

static size_t index_of(place p, bool is_nhwc, int channels, int height, int pitch) {
    return is_nhwc ? ((p.image * height + p.y) * pitch + p.x) * channels + p.channel
                   : ((p.image * channels + p.channel) * height + p.y) * pitch + p.x;
}

static double padded_input(const rf_conv_job *job, place p) {
    const rf_layer *l = &job->layer;
    const int interleave = job->samples.interleave;
    const int within = (p.x % interleave + interleave) % interleave;
    const int pixel =
        inside((p.x - within) / interleave, l->in_width / interleave, job->samples.border);
    p.y = inside(p.y, l->in_height, job->samples.border);
    p.x = pixel * interleave + within;
    return pixel < 0 || p.y < 0 ? 0
                                : input_at(job, index_of(p, l->is_nhwc, l->in_channels,
                                                         l->in_height, job->samples.pitch));
}

static rf_expected output_at(const rf_conv_job *job, const rf_layer *l, place out) {
    const double bias = l->bias ? l->bias[out.channel] : job->samples.delta;
    const float *weight = l->weights + (size_t)out.channel * rf_terms(l);
    const int first = out.channel / rf_group_filters(l) * rf_group_channels(l);
    rf_expected sum = {.value = bias, .scale = fabs(bias)};
    for (int channel = first; channel < first + rf_group_channels(l); channel++) {
        for (int tap = 0; tap < rf_taps(l); tap++, weight++) {
            const place in = {
                out.image, channel,
                out.y * l->stride_y - l->pad_y + tap / l->kernel_width * l->dilation_y,
                out.x * l->stride_x - l->pad_x + tap % l->kernel_width * l->dilation_x};
            const rf_expected term =
                l == &job->pointwise
                    ? output_at(job, &job->layer, in)
                    : (rf_expected){.value = padded_input(job, in), .scale = largest_input(job)};
            sum.value += *weight * term.value;
            sum.scale += fabsf(*weight) * term.scale;
        }
    }
    if (l->activation != RAFTER_LINEAR)
        sum.value = fmin(fmax(sum.value, 0), l->activation == RAFTER_RELU6 ? 6 : INFINITY);
    return sum;
}

/* Faults gather at the ends of each axis, so half of a sample's coordinates lie near one. */
static size_t pick(uint64_t *random, int count) {
    const size_t near = rf_random_below(random, (size_t)RF_MIN(count, 8));
    const size_t kind = rf_random_below(random, 4);
    return kind == 0 ? near : kind == 1 ? count - 1 - near : rf_random_below(random, (size_t)count);
}

rafter_status rf_expect_outputs(const rf_conv_job *job, rf_expectations *expectations) {
    const rf_layer *l = rf_last_layer(job);
    const size_t terms = (size_t)rf_terms(l) * (job->kind == RF_BLOCK ? rf_taps(&job->layer) : 1);
    const size_t outputs = rf_pixel_count(l) * l->out_channels;
    const size_t area = (size_t)l->out_height * l->out_width;
    const size_t count = RF_MIN(outputs, RF_MIN(MOST_TERMS / terms + 16, MOST_OUTPUTS));
    RF_TRY(RF_RESERVE(*expectations, count));
    uint64_t random = 0;
    for (size_t i = 0; i < count; i++) {
        place p = {i / area / l->out_channels, (int)(i / area % l->out_channels),
                   (int)(i % area / l->out_width), (int)(i % l->out_width)};
        if (count < outputs) {
            p.image = pick(&random, l->images);
            p.channel = (int)pick(&random, l->out_channels);
            p.y = (int)pick(&random, l->out_height);
            p.x = (int)pick(&random, l->out_width);
        }
        expectations->items[i] = output_at(job, l, p);
        expectations->items[i].index =
            index_of(p, l->is_nhwc, l->out_channels, l->out_height, job->samples.out_pitch);
    }
    expectations->count = count;
    return RAFTER_OK;
}

static bool has_nan(const rf_conv_job *job, const float *y) {
    const size_t width = (size_t)job->layer.out_width;
    int found = 0;
    for (size_t row = 0; row < rf_output_bytes(job) / sizeof *y; row += job->samples.out_pitch)
        for (size_t i = row; i < row + width; i++)
            found |= isnan(y[i]);
    return found;
}

rafter_status rf_check_outputs(const rf_conv_job *job, const rf_expectations *expectations,
                               const void *y, bool in_tf32) {
    const bool is_byte = job->samples.output_bytes == 1;
    for (const rf_expected *e = expectations->items; e < expectations->items + expectations->count;
         e++) {
        const double given =
            is_byte ? (float)((const uint8_t *)y)[e->index] : ((const float *)y)[e->index];
        const double value = is_byte ? fmin(fmax(e->value, 0), LARGEST_BYTE) : e->value;
        if (!(fabs(given - value) <= (in_tf32 ? 1e-3 : 1e-5) * e->scale + (is_byte ? 0.5 : 0)))
            return RF_FAIL(RAFTER_ERROR_DEVICE, "output %zu is %.9g, and should be %.9g", e->index,
                           given, value);
    }
    return !is_byte && has_nan(job, y)
               ? RF_FAIL(RAFTER_ERROR_DEVICE, "some outputs were not written")
               : RAFTER_OK;
}
