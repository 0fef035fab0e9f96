#include "host/cli/filter_job.h"

#include "host/cli/arrays.h"
#include "host/cli/photo/samples.h"
#include "host/cli/progress.h"

#include <stdlib.h>

size_t image_bytes(const filter_job *job, rafter_sample_type type) {
    return value_count(&job->image.shape) * (type == RAFTER_SAMPLE_U8 ? 1 : sizeof(float));
}

/* A vector is a column, as it is to cv2. */
static rafter_status read_kernel(filter_job *job) {
    const filter_arguments *arguments = &job->arguments;
    RF_TRY(from_library(rafter_dense_load(arguments->kernel_path, RAFTER_F32, &job->kernel)));
    const rafter_shape *shape = &job->kernel->shape;
    const int64_t height = shape->sizes[0];
    const int64_t width = shape->dimensions == 2 ? shape->sizes[1] : 1;
    if (shape->dimensions < 1 || shape->dimensions > 2 || RF_MIN(height, width) < 1 ||
        RF_MAX(height, width) > RAFTER_MAX_FILTER_SIDE)
        return RF_FAIL(RAFTER_ERROR_FORMAT,
                       "%s is %s, but a kernel has 1 or 2 dimensions, each of 1 to %d",
                       arguments->kernel_path, describe_shape(shape).text, RAFTER_MAX_FILTER_SIDE);
    const rafter_point *anchor = arguments->has_anchor ? &arguments->anchor : nullptr;
    if (anchor && (anchor->x >= width || anchor->y >= height))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "--anchor %d,%d is outside %s, which is %d wide and %d high", anchor->x,
                       anchor->y, arguments->kernel_path, (int)width, (int)height);
    job->filtering = (rafter_filtering){.kernel_width = (int)width,
                                        .kernel_height = (int)height,
                                        .kernel = job->kernel->values,
                                        .anchor = anchor,
                                        .delta = arguments->delta,
                                        .border = arguments->border};
    return RAFTER_OK;
}

static rafter_status set_size(filter_job *job, const rafter_shape *shape) {
    const char *path = job->arguments.image_path;
    const int64_t channels = channel_count(shape);
    if (shape->dimensions < 2 || shape->dimensions > 3 || channels < 1 ||
        channels > RAFTER_MAX_FILTER_CHANNELS)
        return RF_FAIL(RAFTER_ERROR_FORMAT,
                       "%s is %s, but an image is H x W, or H x W x C with 1 to %d channels", path,
                       describe_shape(shape).text, RAFTER_MAX_FILTER_CHANNELS);
    const size_t count = value_count(shape);
    if (count < 1 || count > RAFTER_MAX_TENSOR_VALUES)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s is %s, but an image has 1 to %d values", path,
                       describe_shape(shape).text, RAFTER_MAX_TENSOR_VALUES);
    job->filtering.height = (int)shape->sizes[0];
    job->filtering.width = (int)shape->sizes[1];
    job->filtering.channels = (int)channels;
    return RAFTER_OK;
}

static rafter_status read_array(filter_job *job) {
    const char *path = job->arguments.image_path;
    if (can_be_read_twice(path)) {
        rafter_shape shape;
        RF_TRY(from_library(rafter_file_shape(path, &shape, &(int64_t){})));
        RF_TRY(set_size(job, &shape));
    }
    return from_library(rafter_samples_load(path, &job->image));
}

static rafter_status read_image(filter_job *job) {
    const filter_arguments *arguments = &job->arguments;
    const char *path = arguments->image_path;
    init_photos();
    job->is_picture =
        has_photo_extension(path) || (can_be_read_twice(path) && starts_as_picture(path));
    bool damaged = false;
    RF_TRY(job->is_picture ? load_picture(path, &job->image, &damaged) : read_array(job));
    if (damaged) {
        clear_progress();
        fprintf(stderr, "rafter: %s: warning: " DAMAGE_WARNING "\n", path);
    }
    job->filtering.input_type = job->image.type;
    job->filtering.output_type =
        arguments->has_output_type ? arguments->output_type : job->image.type;
    return set_size(job, &job->image.shape);
}

rafter_status choose_output_format(filter_job *job) {
    const filter_arguments *arguments = &job->arguments;
    const char *path = arguments->plan.output_path;
    if (!path)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "name a file for the result, as in -o out.png or -o out.npy");
    job->output_format = find_picture_format(path);
    if (!job->output_format && !has_extension(path, "npy"))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "%s: the output's name must end in .npy, " PICTURE_EXTENSIONS, path);
    if (job->output_format && arguments->has_output_type &&
        arguments->output_type == RAFTER_SAMPLE_F32)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s: --dtype f32 needs a .npy file, not a picture",
                       path);
    return RAFTER_OK;
}

/* The f32 of a picture stands for 16 bits. That of an array has no known range. */
static rafter_status check_output_format(const filter_job *job) {
    const filter_arguments *arguments = &job->arguments;
    const char *misfit = find_misfit(job->output_format, &job->image.shape);
    if (misfit)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "%s is %s, and %s %s: write a .png, .tif or .npy file",
                       arguments->image_path, describe_shape(&job->image.shape).text,
                       arguments->plan.output_path, misfit);
    if (job->filtering.output_type == RAFTER_SAMPLE_U8 ||
        (job->is_picture && job->output_format->holds_16_bits))
        return RAFTER_OK;
    return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                   "%s %s, and %s would lose depth: write a %s file, or add --dtype u8, which "
                   "rounds the results and cuts them off at 0 and 255",
                   arguments->image_path, job->is_picture ? "has 16 bits" : "is not uint8",
                   arguments->plan.output_path, job->is_picture ? ".png, .tif or .npy" : ".npy");
}

rafter_status open_filter_job(filter_job *job, const common_arguments *common, const char *output) {
    const filter_arguments *arguments = &job->arguments;
    RF_TRY(rf_protect_input(output, arguments->image_path));
    RF_TRY(rf_protect_input(output, arguments->kernel_path));
    RF_TRY(read_kernel(job));
    show_progress(-1, "reading");
    RF_TRY(read_image(job));
    clear_progress();
    if (job->output_format)
        RF_TRY(check_output_format(job));
    RF_TRY(open_device(common, &job->device));
    const size_t needs[] = {image_bytes(job, job->filtering.input_type),
                            image_bytes(job, job->filtering.output_type)};
    RF_TRY(check_room(job->device, arguments->image_path, "filter", needs, RF_COUNT(needs)));
    return output ? rf_check_output(output) : RAFTER_OK;
}

int close_filter_job(filter_job *job, rafter_status status) {
    free(job->image.values);
    rafter_dense_destroy(job->kernel);
    rafter_device_close(job->device);
    free(job->arguments.plan.settings);
    return exit_status(status);
}
