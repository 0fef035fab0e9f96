/* Checking layers and blocks. */
#include "host/conv/job.h"

#include "tuner/levels.h"

#include <inttypes.h>
#include <math.h>

#define SIZE_FORMAT "%" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64
#define SIZE_OF(size) (size).count, (size).channels, (size).height, (size).width

static rafter_status check_count(const char *name, double count) {
    return count <= (double)RAFTER_MAX_TENSOR_VALUES
               ? RAFTER_OK
               : RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%.0f values in %s are past the limit of %d",
                         count, name, RAFTER_MAX_TENSOR_VALUES);
}

/* One image of an empty batch is within the limit too. */
static rafter_status check_size(const char *name, rafter_tensor_size size, int64_t least_count) {
    if (size.count < least_count || size.channels < 1 || size.height < 1 || size.width < 1)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "a size of %s is under 1", name);
    return check_count(name, (double)RF_MAX(size.count, 1) * (double)size.channels *
                                 (double)size.height * (double)size.width);
}

static rafter_status check_step(const char *name, int64_t value) {
    if (value < 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s of %" PRId64 " is negative", name, value);
    if (value > RAFTER_MAX_CONV_STEP)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s of %" PRId64 " is past the limit of %d", name,
                       value, RAFTER_MAX_CONV_STEP);
    return RAFTER_OK;
}

typedef struct axis {
    int stride, dilation, before;
    int64_t padded, outputs;
} axis;

static rafter_status fit_axis(const rafter_layer *given, int which, int64_t length, int64_t taps,
                              axis *fitted) {
    RF_TRY(check_step("a kernel's side", taps));
    RF_TRY(check_step("a stride", given->stride[which]));
    RF_TRY(check_step("padding", given->padding[which]));
    RF_TRY(check_step("a dilation", given->dilation[which]));
    axis a = {.stride = RF_MAX(given->stride[which], 1),
              .dilation = RF_MAX(given->dilation[which], 1)};
    if (given->pads_to_same && (a.stride > 1 || given->padding[which] > 0))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "padding to the same size takes a stride of 1, and no other padding");
    const int64_t reach = (taps - 1) * a.dilation + 1;
    const int64_t padding = given->pads_to_same ? reach - 1 : 2 * (int64_t)given->padding[which];
    a.before = (int)(padding / 2);
    a.padded = length + padding;
    if (reach > a.padded)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "the kernel spans %" PRId64 " %s, and the padded input has only %" PRId64,
                       reach, which ? "columns" : "rows", a.padded);
    a.outputs = (a.padded - reach) / a.stride + 1;
    *fitted = a;
    return RAFTER_OK;
}

static rafter_status check_channels(const rafter_layer *given, int64_t channels) {
    const int groups = RF_MAX(given->groups, 1);
    if (given->groups < 0 || given->size.count % groups != 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%" PRId64 " filters cannot make %d equal groups",
                       given->size.count, given->groups);
    if (given->size.channels * groups != channels)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "in %d group%s the weights take %" PRId64
                       " channel%s, and the input has %" PRId64,
                       groups, groups > 1 ? "s" : "", given->size.channels * groups,
                       given->size.channels * groups > 1 ? "s" : "", channels);
    return RAFTER_OK;
}

static rafter_status fit_shapes(const rafter_layer *given, rafter_tensor_size input, bool is_nhwc,
                                rf_layer *layer) {
    axis y;
    axis x;
    RF_TRY(check_size("the input", input, 0));
    RF_TRY(check_size("the weights", given->size, 1));
    RF_TRY(check_channels(given, input.channels));
    RF_TRY(fit_axis(given, 0, input.height, given->size.height, &y));
    RF_TRY(fit_axis(given, 1, input.width, given->size.width, &x));
    RF_TRY(check_count("a padded plane", (double)y.padded * (double)x.padded));
    RF_TRY(check_size("the output",
                      (rafter_tensor_size){input.count, given->size.count, y.outputs, x.outputs},
                      0));
    *layer = (rf_layer){.images = (int)input.count,
                        .groups = RF_MAX(given->groups, 1),
                        .in_channels = (int)input.channels,
                        .in_height = (int)input.height,
                        .in_width = (int)input.width,
                        .out_channels = (int)given->size.count,
                        .out_height = (int)y.outputs,
                        .out_width = (int)x.outputs,
                        .kernel_height = (int)given->size.height,
                        .kernel_width = (int)given->size.width,
                        .stride_y = y.stride,
                        .stride_x = x.stride,
                        .dilation_y = y.dilation,
                        .dilation_x = x.dilation,
                        .pad_y = y.before,
                        .pad_x = x.before,
                        .is_nhwc = is_nhwc,
                        .activation = given->activation,
                        .weights = given->weights,
                        .bias = given->bias};
    return RAFTER_OK;
}

static rafter_status fit_layer(const char *name, const rafter_layer *given,
                               rafter_tensor_size input, bool is_nhwc, rf_layer *layer) {
    if ((unsigned)given->activation > RAFTER_RELU6)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%d is no rafter_activation", (int)given->activation);
    const rafter_status status = fit_shapes(given, input, is_nhwc, layer);
    return status ? RF_FAIL(status, "an input of " SIZE_FORMAT " and %s of " SIZE_FORMAT " %s: %s",
                            SIZE_OF(input), name, SIZE_OF(given->size),
                            status == RAFTER_ERROR_ARGUMENT ? "do not fit" : "ask too much",
                            rf_error())
                  : RAFTER_OK;
}

static rafter_tensor_size output_of(const rf_layer *layer) {
    return (rafter_tensor_size){layer->images, layer->out_channels, layer->out_height,
                                layer->out_width};
}

static rf_samples plain_samples(const rf_layer *layer) {
    return (rf_samples){.input_bytes = sizeof(float),
                        .output_bytes = sizeof(float),
                        .pitch = layer->in_width,
                        .out_pitch = layer->out_width,
                        .interleave = 1,
                        .border = RAFTER_BORDER_ZERO};
}

rafter_status rf_conv_job_shape(const rafter_convolution *convolution, rf_conv_job *job) {
    if ((unsigned)convolution->layout > RAFTER_NHWC)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%d is no rafter_tensor_layout",
                       (int)convolution->layout);
    const bool is_nhwc = convolution->layout == RAFTER_NHWC;
    const rafter_layer *second = convolution->pointwise;
    *job = (rf_conv_job){.kind = second ? RF_BLOCK : RF_LAYER};
    const rf_layer *first = &job->layer;
    RF_TRY(fit_layer("weights", &convolution->layer, convolution->input, is_nhwc, &job->layer));
    job->samples = plain_samples(first);
    if (!second)
        return RAFTER_OK;
    if (rf_group_channels(first) != 1 || rf_group_filters(first) != 1)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "a separable block starts with a group and a filter for each channel, which "
                       "an input of " SIZE_FORMAT " and weights of " SIZE_FORMAT " are not",
                       SIZE_OF(convolution->input), SIZE_OF(convolution->layer.size));
    RF_TRY(fit_layer("pointwise weights", second, output_of(first), is_nhwc, &job->pointwise));
    if (!rf_is_pointwise(&job->pointwise) || job->pointwise.groups != 1)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "a separable block ends with a 1x1 layer that has no stride, padding or "
                       "groups; its weights are " SIZE_FORMAT,
                       SIZE_OF(second->size));
    return RAFTER_OK;
}

rafter_status rafter_conv_output(const rafter_convolution *convolution,
                                 rafter_tensor_size *output) {
    RF_REQUIRE(convolution);
    RF_REQUIRE(output);
    rf_conv_job job;
    RF_TRY(rf_conv_job_shape(convolution, &job));
    *output = output_of(rf_last_layer(&job));
    return RAFTER_OK;
}

static bool are_finite(const float *values, size_t count) {
    int faults = 0;
    for (size_t i = 0; values && i < count; i++)
        faults |= !isfinite(values[i]);
    return !faults;
}

bool rf_is_finite_layer(const rf_layer *layer) {
    return are_finite(layer->weights, rf_weight_count(layer)) &&
           are_finite(layer->bias, (size_t)layer->out_channels);
}

rafter_status rf_conv_job_make(const rafter_convolution *convolution,
                               const rafter_conv_options *options, rf_conv_job *job) {
    RF_TRY(rf_conv_job_shape(convolution, job));
    if (!job->layer.weights || !rf_last_layer(job)->weights)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the weights are missing");
    job->allows_tf32 = options && options->allows_tf32;
    job->constants = options ? options->constants : (rafter_constant_options){};
    rf_take_weights(job);
    return rf_check_constant_options(&job->constants);
}

void rf_take_weights(rf_conv_job *job) {
    job->has_finite_weights = rf_is_finite_layer(&job->layer) &&
                              (job->kind != RF_BLOCK || rf_is_finite_layer(&job->pointwise));
    rf_take_weight_census(&job->layer, &job->census);
}

rafter_status rf_take_sample(rf_conv_job *job, const float *sample) {
    constexpr int RUN = 32;
    const size_t count = sample ? rf_input_bytes(job) / sizeof *sample : 0;
    if (!are_finite(sample, count))
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "trials cannot be verified on an input that is infinite or NaN");
    job->sample = sample;
    for (size_t first = 0; first < count; first += RUN) {
        float largest = 0;
        for (size_t i = first; i < RF_MIN(first + RUN, count); i++)
            largest = RF_MAX(largest, fabsf(sample[i]));
        job->largest_input = fmax(job->largest_input, largest);
        job->blank_share += largest == 0 ? 1 / (double)rf_divide_up(count, RUN) : 0;
    }
    return RAFTER_OK;
}

rf_conv_job rf_block_part(const rf_conv_job *block, int part) {
    rf_conv_job job = *block;
    job.kind = RF_LAYER;
    job.layer = part ? block->pointwise : block->layer;
    job.pointwise = (rf_layer){};
    job.samples = plain_samples(&job.layer);
    rf_take_weight_census(&job.layer, &job.census);
    job.constants.level = RAFTER_LEVEL_NONE;
    job.sample = nullptr;
    job.blank_share = 0;
    job.allows_tf32 &= part == 1;
    return job;
}

/* To the end of the last row. */
static size_t bytes_of_rows(size_t rows, int pitch, int width, int sample_bytes) {
    return rows ? ((rows - 1) * pitch + width) * sample_bytes : 0;
}

size_t rf_input_bytes(const rf_conv_job *job) {
    const rf_layer *layer = &job->layer;
    return bytes_of_rows((size_t)layer->images * layer->in_channels * layer->in_height,
                         job->samples.pitch, layer->in_width, job->samples.input_bytes);
}

size_t rf_output_bytes(const rf_conv_job *job) {
    const rf_layer *layer = rf_last_layer(job);
    return bytes_of_rows((size_t)layer->images * layer->out_channels * layer->out_height,
                         job->samples.out_pitch, layer->out_width, job->samples.output_bytes);
}
