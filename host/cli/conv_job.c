#include "host/cli/conv_job.h"

#include "host/cli/arrays.h"
#include "host/cli/progress.h"

#include <inttypes.h>
#include <stdlib.h>

size_t tensor_bytes(const rafter_shape *shape) {
    return value_count(shape) * sizeof(float);
}

/* Without a batch, it has 3 dimensions. */
static rafter_tensor_size size_of(const rafter_shape *shape, rafter_tensor_layout layout) {
    const int64_t count = shape->dimensions == 4 ? shape->sizes[0] : 1;
    const int64_t *item = shape->sizes + shape->dimensions - 3;
    return layout == RAFTER_NHWC ? (rafter_tensor_size){count, item[2], item[0], item[1]}
                                 : (rafter_tensor_size){count, item[0], item[1], item[2]};
}

static rafter_shape shape_of(rafter_tensor_size size, rafter_tensor_layout layout, int dimensions) {
    rafter_shape shape = {dimensions, {size.count}};
    int64_t *item = shape.sizes + dimensions - 3;
    const bool channels_last = layout == RAFTER_NHWC;
    item[channels_last ? 2 : 0] = size.channels;
    item[channels_last ? 0 : 1] = size.height;
    item[channels_last ? 1 : 2] = size.width;
    return shape;
}

static rafter_status misshapen(const conv_job *job, conv_file file, const char *rule) {
    return RF_FAIL(RAFTER_ERROR_FORMAT, "%s is %s, but %s", job->arguments.paths[file],
                   describe_shape(&job->shapes[file]).text, rule);
}

static const float *values_of(const conv_job *job, conv_file file) {
    return job->arrays[file] ? job->arrays[file]->values : nullptr;
}

static rafter_status fill_layer(const conv_job *job, conv_file weights, conv_file bias,
                                rafter_layer *layer) {
    const char *const *paths = job->arguments.paths;
    const rafter_shape *w = &job->shapes[weights];
    const rafter_shape *b = &job->shapes[bias];
    if (w->dimensions != 4)
        return misshapen(
            job, weights,
            "weights have 4 dimensions: filters, channels in a group, height and width");
    if (paths[bias] && (b->dimensions != 1 || b->sizes[0] != w->sizes[0]))
        return RF_FAIL(
            RAFTER_ERROR_FORMAT,
            "%s is %s, but %s is %s: the bias is a vector with a value for each of the %" PRId64
            " filters",
            paths[bias], describe_shape(b).text, paths[weights], describe_shape(w).text,
            w->sizes[0]);
    layer->size = size_of(w, RAFTER_NCHW);
    layer->weights = values_of(job, weights);
    layer->bias = values_of(job, bias);
    return RAFTER_OK;
}

/* A misfit is a fault of the files, and not of the usage. */
static rafter_status find_output(conv_job *job) {
    const char *const *paths = job->arguments.paths;
    const rafter_convolution *c = &job->convolution;
    rafter_tensor_size output;
    if (rafter_conv_output(c, &output))
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s and %s%s%s: %s%s", paths[CONV_X],
                       paths[CONV_WEIGHTS], c->pointwise ? ", then " : "",
                       c->pointwise ? paths[CONV_POINTWISE] : "", rafter_last_error(),
                       c->layout == RAFTER_NHWC ? " (the input's sizes are given in NCHW order)"
                                                : "");
    job->y_shape = shape_of(output, c->layout, job->shapes[CONV_X].dimensions);
    return RAFTER_OK;
}

/* From the shapes, and the values of those arrays that are loaded. */
static rafter_status describe_convolution(conv_job *job) {
    const conv_arguments *arguments = &job->arguments;
    const rafter_shape *x = &job->shapes[CONV_X];
    if (x->dimensions != 3 && x->dimensions != 4)
        return misshapen(job, CONV_X,
                         arguments->layout == RAFTER_NHWC
                             ? "the input is N x H x W x C, or H x W x C"
                             : "the input is N x C x H x W, or C x H x W");
    rafter_convolution *c = &job->convolution;
    *c = (rafter_convolution){.input = size_of(x, arguments->layout),
                              .layout = arguments->layout,
                              .layer = arguments->layer};
    const bool is_separable = arguments->paths[CONV_POINTWISE] != nullptr;
    if (is_separable && c->layer.groups == 0)
        c->layer.groups = (int)RF_MIN(c->input.channels, INT_MAX);
    RF_TRY(fill_layer(job, CONV_WEIGHTS, CONV_BIAS, &c->layer));
    RF_TRY(find_output(job));
    if (!is_separable)
        return RAFTER_OK;
    job->pointwise = arguments->pointwise;
    c->pointwise = &job->pointwise;
    RF_TRY(fill_layer(job, CONV_POINTWISE, CONV_POINTWISE_BIAS, &job->pointwise));
    return find_output(job);
}

/* With `headers_only`, it still loads what comes through a pipe. */
static rafter_status read_files(conv_job *job, bool headers_only) {
    for (conv_file file = CONV_X; file < CONV_FILE_COUNT; file++) {
        const char *path = job->arguments.paths[file];
        if (!path || job->arrays[file])
            continue;
        if (headers_only && can_be_read_twice(path)) {
            RF_TRY(from_library(rafter_file_shape(path, &job->shapes[file], &(int64_t){})));
        } else {
            RF_TRY(from_library(rafter_dense_load(path, RAFTER_F32, &job->arrays[file])));
            job->shapes[file] = job->arrays[file]->shape;
        }
    }
    return describe_convolution(job);
}

rafter_status open_conv_job(conv_job *job, const common_arguments *common, const char *output) {
    const conv_arguments *arguments = &job->arguments;
    job->options = (rafter_conv_options){.configuration = arguments->plan.settings,
                                         .allows_tf32 = arguments->allows_tf32,
                                         .constants = arguments->constants};
    for (conv_file file = CONV_X; file < CONV_FILE_COUNT; file++)
        RF_TRY(rf_protect_input(output, arguments->paths[file]));
    RF_TRY(read_files(job, true));
    RF_TRY(open_device(common, &job->device));
    const size_t needs[] = {tensor_bytes(&job->shapes[CONV_X]), tensor_bytes(&job->y_shape)};
    RF_TRY(
        check_room(job->device, arguments->paths[CONV_X], "convolution", needs, RF_COUNT(needs)));
    if (output)
        RF_TRY(rf_check_output(output));
    show_progress(-1, "reading");
    return read_files(job, false);
}

int close_conv_job(conv_job *job, rafter_status status) {
    for (conv_file file = CONV_X; file < CONV_FILE_COUNT; file++)
        rafter_dense_destroy(job->arrays[file]);
    rafter_device_close(job->device);
    free(job->arguments.plan.settings);
    return exit_status(status);
}
