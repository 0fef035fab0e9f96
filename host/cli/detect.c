/* rafter detect, alone and after tune and explain */
#include "base/clock.h"
#include "host/cli/detect_arguments.h"
#include "host/cli/explain.h"
#include "host/cli/pipeline.h"
#include "host/cli/progress.h"
#include "host/cli/tune.h"
#include "host/cli/y4m.h"

#include <unistd.h>

constexpr int MAX_TUNING_PHOTOS = 8;

typedef struct resources {
    input_list inputs;
    rafter_cascade *cascade;
    rafter_device *device; /* null if there turned out to be no input */
} resources;

/* The quick checks come first, so that a slip is reported before a driver is loaded. */
static rafter_status open_resources(resources *held, const detect_arguments *arguments,
                                    const common_arguments *common) {
    init_photos();
    RF_TRY(from_library(rafter_cascade_load(arguments->cascade, &held->cascade)));
    RF_TRY(list_inputs(arguments->paths, arguments->path_count, arguments->draw_folder,
                       &held->inputs));
    return held->inputs.files.count ? open_device(common, &held->device) : RAFTER_OK;
}

static int close_resources(resources *held, rafter_status status, size_t failures) {
    rafter_device_close(held->device);
    rafter_cascade_destroy(held->cascade);
    release_inputs(&held->inputs);
    return !status && failures + held->inputs.unreadable > 0 ? EXIT_FAILURE : exit_status(status);
}

static rafter_status detect_all(const resources *held, const detect_arguments *arguments, bool json,
                                result_printer *printer) {
    const double start = rf_seconds();
    detect_job job = {&held->inputs, nullptr, arguments->options, arguments->draw_folder, json};
    show_progress(-1, "preparing kernels (slow only the first time)");
    RF_TRY(from_library(rafter_detector_plan(held->device, held->cascade,
                                             &(rafter_plan_options){arguments->configuration},
                                             &job.detector)));
    const rafter_status status = run_pipeline(&job, printer);
    rafter_detector_destroy(job.detector);
    clear_progress();
    if (!status && isatty(STDERR_FILENO))
        fprintf(stderr, "%zu box%s in %zu image%s, %.2f s on %s\n", printer->boxes,
                printer->boxes == 1 ? "" : "es", printer->printed, printer->printed == 1 ? "" : "s",
                rf_seconds() - start, rafter_device_describe(held->device)->name);
    return status;
}

int run_detect(int argc, char **argv) {
    common_arguments common = {};
    const detect_arguments arguments = parse_detect_arguments(
        argc, argv,
        "Find faces or other objects in photos, in folders of photos, or in Y4M video on standard "
        "input (-). Prints a row for each box: image, x, y, width, height, neighbors.\v"
        "Examples:\n"
        "  rafter detect holiday/ --draw boxed/\n"
        "  ffmpeg -i clip.mp4 -f yuv4mpegpipe - | rafter detect - --json",
        &common_argp, &common);
    resources held = {};
    rafter_status status = open_resources(&held, &arguments, &common);
    result_printer printer = {.lock = PTHREAD_MUTEX_INITIALIZER,
                              .input_count = held.inputs.files.count};
    if (!status && held.device)
        status = detect_all(&held, &arguments, common.json, &printer);
    return close_resources(&held, status, printer.failures);
}

static rafter_status load_sample(const input *source, photo *sample) {
    if (!is_video(source)) {
        RF_TRY(open_photo(source->path, sample));
        return decode_photo(source->path, sample);
    }
    y4m video = {.stream = stdin};
    const rafter_status status = read_y4m_frame(&video, sample);
    close_y4m(&video);
    return status || sample->pix ? status : RF_FAIL(RAFTER_ERROR_FORMAT, "the video has no frames");
}

typedef struct sample_set {
    resources held;
    photo photos[MAX_TUNING_PHOTOS];
    rafter_image images[MAX_TUNING_PHOTOS];
    size_t count;
} sample_set;

/* `output` is a file that the command will write, or null. */
static rafter_status open_samples(sample_set *samples, const detect_arguments *arguments,
                                  const common_arguments *common, const char *output) {
    input_list *inputs = &samples->held.inputs;
    RF_TRY(open_resources(&samples->held, arguments, common));
    RF_TRY(rf_protect_input(output, arguments->cascade));
    for (size_t i = 0; i < inputs->files.count; i++)
        RF_TRY(rf_protect_input(output, is_video(&inputs->files.items[i])
                                            ? "/dev/stdin"
                                            : inputs->files.items[i].path));
    const size_t wanted = RF_MIN(inputs->files.count, MAX_TUNING_PHOTOS);
    for (size_t i = 0; i < wanted; i++) {
        const input *source = &inputs->files.items[i * inputs->files.count / wanted];
        if (exit_status(load_sample(source, &samples->photos[i])) == EXIT_SUCCESS)
            samples->images[samples->count++] = samples->photos[i].image;
        else
            inputs->unreadable++;
    }
    return RAFTER_OK;
}

static int close_samples(sample_set *samples, rafter_status status) {
    for (size_t i = 0; i < MAX_TUNING_PHOTOS; i++)
        release_photo(&samples->photos[i]);
    return close_resources(&samples->held, status, 0);
}

int tune_detect(int argc, char **argv, tune_arguments *tuning) {
    const detect_arguments arguments =
        parse_detect_arguments(argc, argv,
                               "Tune a cascade on typical photos (up to eight of those named) or "
                               "on a video's first frame. "
                               "The result serves every image size. Nothing is drawn.\v"
                               "Example: rafter tune detect photo.jpg --cascade frontalface_alt",
                               &tune_argp, tuning);
    sample_set samples = {};
    rafter_status status =
        open_samples(&samples, &arguments, &tuning->common, tuning->options.results_file);
    if (!status && samples.count > 0) {
        const resources *held = &samples.held;
        const rafter_tune_options options = start_tuning(tuning, arguments.configuration);
        rafter_tune_report report;
        status = from_library(rafter_detector_tune(held->device, held->cascade, samples.images,
                                                   samples.count, &arguments.options, &options,
                                                   &report));
        if (!status)
            print_tuning(tuning, held->device, &report, nullptr);
    }
    return close_samples(&samples, status);
}

int explain_detect(int argc, char **argv, explain_arguments *explaining) {
    const detect_arguments arguments = parse_detect_arguments(
        argc, argv,
        "Show what limits the detector's kernels on these photos (up to eight of those named).\v"
        "Example: rafter explain --svg roofline.svg detect photo.jpg",
        &explain_argp, explaining);
    sample_set samples = {};
    rafter_status status =
        open_samples(&samples, &arguments, &explaining->common, explaining->svg_file);
    if (!status && samples.count > 0) {
        const resources *held = &samples.held;
        rafter_explanation explanation;
        status = start_explaining(explaining, held->device);
        if (!status)
            status = from_library(rafter_detector_explain(
                held->device, held->cascade, samples.images, samples.count, &arguments.options,
                &(rafter_plan_options){arguments.configuration}, &explanation));
        if (!status)
            status = print_explanation(explaining, held->device, &explanation, nullptr);
    }
    return close_samples(&samples, status);
}
