/* rafter conv, alone and after tune and explain */
#include "host/cli/arrays.h"
#include "host/cli/conv_job.h"
#include "host/cli/conv_report.h"
#include "host/cli/explain.h"
#include "host/cli/progress.h"
#include "host/cli/tune.h"

static rafter_status convolve(const conv_job *job, rafter_conv *plan, transfer *data) {
    const rafter_dense *x = job->arrays[CONV_X];
    RF_TRY(
        upload(data, job->device, x->values, tensor_bytes(&x->shape), tensor_bytes(&job->y_shape)));
    RF_TRY(from_library(rafter_conv_run(plan, data->x, data->y)));
    RF_TRY(download(data));
    const rafter_dense y = {job->y_shape, RAFTER_F32, data->result};
    return from_library(rafter_dense_save(&y, job->arguments.plan.output_path));
}

static rafter_status run(conv_job *job, const common_arguments *common) {
    const written_array y = {job->arguments.plan.output_path, &job->y_shape,
                             arithmetic_names[RAFTER_F32]};
    if (!y.path)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "name a file for the result, as in -o y.npy");
    RF_TRY(open_conv_job(job, common, y.path));
    job->options.constants.expected_runs = RF_MAX(job->options.constants.expected_runs, 1);
    show_progress(-1, "planning and convolving");
    rafter_conv *plan;
    RF_TRY(from_library(rafter_conv_plan(job->device, &job->convolution, &job->options, &plan)));
    transfer data = {};
    const rafter_status status = convolve(job, plan, &data);
    if (!status)
        print_conv_result(job->device, rafter_conv_describe(plan), y, common->json);
    release_transfer(&data);
    rafter_conv_destroy(plan);
    return status;
}

int run_conv(int argc, char **argv) {
    static const char help[] =
        "Run a convolution layer in f32, as PyTorch's conv2d. X is N x C x H x W, or C x H x W, "
        "and "
        "W is filters x channels in a group x height x width. A pair is for rows, then columns.\v"
        "Example: rafter conv x.npy w.npy --bias b.npy --pad same --relu -o y.npy";
    common_arguments common = {};
    conv_job job = {.arguments = parse_conv_arguments(argc, argv, help, &common_argp, &common)};
    return close_conv_job(&job, run(&job, &common));
}

static rafter_status tune(conv_job *job, tune_arguments *tuning) {
    RF_TRY(open_conv_job(job, &tuning->common, tuning->options.results_file));
    job->options.sample = job->arrays[CONV_X]->values;
    const rafter_tune_options search = start_tuning(tuning, job->arguments.plan.settings);
    rafter_tune_report report;
    RF_TRY(from_library(
        rafter_conv_tune(job->device, &job->convolution, &job->options, &search, &report)));
    print_tuning(tuning, job->device, &report, nullptr);
    return RAFTER_OK;
}

int tune_conv(int argc, char **argv, tune_arguments *tuning) {
    static const char help[] =
        "Find the fastest algorithm and settings for a layer of this shape. No result is written.\v"
        "Example: rafter tune --budget 30 conv x.npy w.npy --pad same";
    conv_job job = {.arguments = parse_conv_arguments(argc, argv, help, &tune_argp, tuning)};
    return close_conv_job(&job, tune(&job, tuning));
}

static rafter_status explain(conv_job *job, const explain_arguments *explaining) {
    RF_TRY(open_conv_job(job, &explaining->common, explaining->svg_file));
    RF_TRY(start_explaining(explaining, job->device));
    job->options.sample = job->arrays[CONV_X]->values;
    rafter_conv_explanation e;
    RF_TRY(from_library(rafter_conv_explain(job->device, &job->convolution, &job->options, &e)));
    return print_conv_explanation(explaining, job->device, &e);
}

int explain_conv(int argc, char **argv, explain_arguments *explaining) {
    static const char help[] =
        "Show how a layer is computed, and what limits it. No result is written.\v"
        "Example: rafter explain conv x.npy w.npy --pad 1 --algorithm winograd4";
    conv_job job = {.arguments = parse_conv_arguments(argc, argv, help, &explain_argp, explaining)};
    return close_conv_job(&job, explain(&job, explaining));
}
