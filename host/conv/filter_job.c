/* Checking an image filter, and recognising a separable one. */
#include "host/conv/job.h"

#include <float.h>
#include <math.h>

static rafter_status check_range(const char *name, int value, int least, int most) {
    if (value >= least && value <= most)
        return RAFTER_OK;
    return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s is %d, not from %d to %d", name, value, least, most);
}

static rafter_status check_filtering(const rafter_filtering *f) {
    if (RF_MIN(f->width, f->height) < 1 || RF_MIN(f->kernel_width, f->kernel_height) < 1)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "an image of %dx%d and a kernel of %dx%d do not fit: one is empty", f->width,
                       f->height, f->kernel_width, f->kernel_height);
    if (RF_MAX(f->kernel_width, f->kernel_height) > RAFTER_MAX_FILTER_SIDE)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "a kernel of %dx%d is past the limit of %d a side",
                       f->kernel_width, f->kernel_height, RAFTER_MAX_FILTER_SIDE);
    if (f->channels < 0 || f->channels > RAFTER_MAX_FILTER_CHANNELS)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "an image has 1 to %d channels, not %d",
                       RAFTER_MAX_FILTER_CHANNELS, f->channels);
    RF_TRY(check_range("the border", (int)f->border, 0, RAFTER_BORDER_ZERO));
    RF_TRY(check_range("the input's type", (int)f->input_type, 0, RAFTER_SAMPLE_U8));
    RF_TRY(check_range("the output's type", (int)f->output_type, 0, RAFTER_SAMPLE_U8));
    if (f->anchor && ((unsigned)f->anchor->x >= (unsigned)f->kernel_width ||
                      (unsigned)f->anchor->y >= (unsigned)f->kernel_height))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the anchor (%d, %d) lies outside a kernel of %dx%d",
                       f->anchor->x, f->anchor->y, f->kernel_width, f->kernel_height);
    return f->kernel ? RAFTER_OK : RF_FAIL(RAFTER_ERROR_ARGUMENT, "the kernel is missing");
}

static rafter_status find_pitch(const char *name, const rafter_filtering *f, size_t stride,
                                int sample_bytes, int *pitch) {
    const size_t row = (size_t)f->width * RF_MAX(f->channels, 1);
    const size_t samples = stride ? stride / sample_bytes : row;
    if (stride % sample_bytes != 0 || samples < row)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "the %s's stride of %zu bytes does not suit rows of %zu samples of %d bytes",
                       name, stride, row, sample_bytes);
    /* A mirrored coordinate is found from twice the side. */
    if ((double)samples * RF_MAX(f->height, 2) > (double)RAFTER_MAX_TENSOR_VALUES ||
        f->height > RAFTER_MAX_TENSOR_VALUES / 2)
        return RF_FAIL(
            RAFTER_ERROR_UNSUPPORTED,
            "%d rows of %zu samples are past the limit of %d in all, or of half that on a side",
            f->height, samples, RAFTER_MAX_TENSOR_VALUES);
    *pitch = (int)samples;
    return RAFTER_OK;
}

/* Each weight must be its two factors' product, but for the rounding of such a product. */
static bool factorise(const float *kernel, int height, int width, rf_samples *samples) {
    const double rounding = 1e-6;
    int pivot = 0;
    for (int i = 0; i < height * width; i++)
        pivot = fabsf(kernel[i]) > fabsf(kernel[pivot]) ? i : pivot;
    /* A narrow Gaussian's corners are too small for f32, and are nothing beside its centre. */
    const double underflow = fmin(FLT_MIN, 1e-30 * fabsf(kernel[pivot]));
    for (int i = 0; i < height * width; i++) {
        const float down = samples->column[i / width] =
            kernel[i / width * width + pivot % width] / kernel[pivot];
        const float along = samples->row[i % width] = kernel[pivot / width * width + i % width];
        if (!(fabs((double)down * along - kernel[i]) <= rounding * fabsf(kernel[i]) + underflow))
            return false;
    }
    return height > 1 && width > 1;
}

rafter_status rf_filter_job_make(const rafter_filtering *filtering, rf_conv_job *job) {
    const rafter_filtering *f = filtering;
    RF_TRY(check_filtering(f));
    const int channels = RF_MAX(f->channels, 1);
    rf_samples samples = {.input_bytes = f->input_type == RAFTER_SAMPLE_U8 ? 1 : sizeof(float),
                          .output_bytes = f->output_type == RAFTER_SAMPLE_U8 ? 1 : sizeof(float),
                          .interleave = channels,
                          .border = f->border,
                          .delta = f->delta};
    RF_TRY(find_pitch("input", f, f->input_stride, samples.input_bytes, &samples.pitch));
    RF_TRY(find_pitch("output", f, f->output_stride, samples.output_bytes, &samples.out_pitch));
    samples.is_separable = factorise(f->kernel, f->kernel_height, f->kernel_width, &samples);
    const rafter_point anchor =
        f->anchor ? *f->anchor : (rafter_point){f->kernel_width / 2, f->kernel_height / 2};
    *job = (rf_conv_job){.kind = RF_FILTER,
                         .layer = {.images = 1,
                                   .groups = 1,
                                   .in_channels = 1,
                                   .in_height = f->height,
                                   .in_width = f->width * channels,
                                   .out_channels = 1,
                                   .out_height = f->height,
                                   .out_width = f->width * channels,
                                   .kernel_height = f->kernel_height,
                                   .kernel_width = f->kernel_width,
                                   .stride_y = 1,
                                   .stride_x = 1,
                                   .dilation_y = 1,
                                   .dilation_x = channels,
                                   .pad_y = anchor.y,
                                   .pad_x = anchor.x * channels,
                                   .weights = f->kernel},
                         .samples = samples};
    job->has_finite_weights = rf_is_finite_layer(&job->layer) && isfinite(f->delta);
    return RAFTER_OK;
}
