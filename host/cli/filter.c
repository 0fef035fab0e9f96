/* rafter filter, alone and after tune and explain */
#include "host/cli/arrays.h"
#include "host/cli/conv_report.h"
#include "host/cli/explain.h"
#include "host/cli/filter_job.h"
#include "host/cli/photo/samples.h"
#include "host/cli/progress.h"
#include "host/cli/tune.h"

static rafter_status apply(const filter_job *job, rafter_filter *plan, transfer *data) {
    const rafter_filtering *filtering = &job->filtering;
    const char *path = job->arguments.plan.output_path;
    RF_TRY(upload(data, job->device, job->image.values, image_bytes(job, filtering->input_type),
                  image_bytes(job, filtering->output_type)));
    RF_TRY(from_library(rafter_filter_run(plan, data->x, data->y)));
    RF_TRY(download(data));
    show_progress(-1, "writing");
    const rafter_samples result = {job->image.shape, filtering->output_type, data->result};
    return job->output_format ? save_picture(&result, job->output_format, path)
                              : from_library(rafter_samples_save(&result, path));
}

static written_array describe_output(const filter_job *job) {
    const rafter_sample_type type = job->filtering.output_type;
    return (written_array){
        job->arguments.plan.output_path, &job->image.shape,
        job->output_format && type == RAFTER_SAMPLE_F32 ? "u16" : sample_type_names[type]};
}

static rafter_status run(filter_job *job, const common_arguments *common) {
    RF_TRY(choose_output_format(job));
    RF_TRY(open_filter_job(job, common, job->arguments.plan.output_path));
    show_progress(-1, "planning and filtering");
    const rafter_plan_options options = {job->arguments.plan.settings};
    rafter_filter *plan;
    RF_TRY(from_library(rafter_filter_plan(job->device, &job->filtering, &options, &plan)));
    transfer data = {};
    const rafter_status status = apply(job, plan, &data);
    if (!status)
        print_conv_result(job->device, rafter_filter_describe(plan), describe_output(job),
                          common->json);
    release_transfer(&data);
    rafter_filter_destroy(plan);
    return status;
}

int run_filter(int argc, char **argv) {
    static const char help[] =
        "Correlate a picture, or an array of H x W or H x W x C, with a kernel of up to 31 x 31, "
        "as "
        "OpenCV's filter2D. The result has the input's size, channels and depth: for the negative "
        "values of a derivative, add --dtype f32 or --delta 128.\v"
        "Example: rafter filter photo.jpg blur.npy --border replicate -o blurred.png";
    common_arguments common = {};
    filter_job job = {.arguments = parse_filter_arguments(argc, argv, help, &common_argp, &common)};
    return close_filter_job(&job, run(&job, &common));
}

static rafter_status tune(filter_job *job, tune_arguments *tuning) {
    RF_TRY(open_filter_job(job, &tuning->common, tuning->options.results_file));
    const rafter_tune_options search = start_tuning(tuning, job->arguments.plan.settings);
    rafter_tune_report report;
    RF_TRY(from_library(rafter_filter_tune(job->device, &job->filtering, &search, &report)));
    print_tuning(tuning, job->device, &report, nullptr);
    return RAFTER_OK;
}

int tune_filter(int argc, char **argv, tune_arguments *tuning) {
    static const char help[] =
        "Find the fastest settings for images and kernels of these sizes. No result is written.\v"
        "Example: rafter tune --budget 30 filter photo.jpg blur.npy";
    filter_job job = {.arguments = parse_filter_arguments(argc, argv, help, &tune_argp, tuning)};
    return close_filter_job(&job, tune(&job, tuning));
}

static rafter_status explain(filter_job *job, const explain_arguments *explaining) {
    RF_TRY(open_filter_job(job, &explaining->common, explaining->svg_file));
    RF_TRY(start_explaining(explaining, job->device));
    const rafter_plan_options options = {job->arguments.plan.settings};
    rafter_conv_explanation e;
    RF_TRY(from_library(rafter_filter_explain(job->device, &job->filtering, &options, &e)));
    return print_conv_explanation(explaining, job->device, &e);
}

int explain_filter(int argc, char **argv, explain_arguments *explaining) {
    static const char help[] =
        "Show how a filter is computed, and what limits it. No result is written.\v"
        "Example: rafter explain --svg roofline.svg filter photo.jpg blur.npy";
    filter_job job = {.arguments =
                          parse_filter_arguments(argc, argv, help, &explain_argp, explaining)};
    return close_filter_job(&job, explain(&job, explaining));
}
