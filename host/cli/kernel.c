/* rafter kernel, alone and after tune and explain */
#include "host/cli/explain.h"
#include "host/cli/progress.h"
#include "host/cli/tune.h"

#include <string.h>

enum { SIZE = 0x500, CONFIG };
constexpr int MAX_SIZES = 32;

typedef struct kernel_job {
    void *others; /* the options of the command that it follows */
    const char *path;
    const char *settings; /* or null */
    struct {
        const char *name;
        long value;
    } sizes[MAX_SIZES];
    size_t size_count;

    rafter_kernel *kernel;
    rafter_device *device;
} kernel_job;

static const struct argp_option options[] = {
    {"size", SIZE, "NAME=N,...", 0, "Change some of the spec's Sizes", 0},
    {"config", CONFIG, "SETTINGS", 0, "Parameters to hold fixed, as in \"TILE=32\"", 0},
    {},
};

static void parse_sizes(const struct argp_state *state, char *text, kernel_job *job) {
    for (char *rest, *size = strtok_r(text, " ,", &rest); size;
         size = strtok_r(nullptr, " ,", &rest)) {
        if (!strchr(size, '=') || job->size_count == MAX_SIZES)
            argp_error(state, "--size needs a name and a number, as in N=1024, not \"%s\"", size);
        job->sizes[job->size_count].name = strsep(&size, "=");
        job->sizes[job->size_count++].value = parse_count(state, "--size", size, 1, 1L << 48);
    }
}

static error_t parse(int key, char *value, struct argp_state *state) {
    kernel_job *job = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = job->others;
        return 0;
    case SIZE:
        parse_sizes(state, value, job);
        return 0;
    case CONFIG:
        job->settings = value;
        return 0;
    case ARGP_KEY_ARG:
        if (job->path)
            argp_error(state, "name only one spec");
        job->path = value;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a spec, as in examples/kernels/transpose.json");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static kernel_job parse_job(int argc, char **argv, const char *help, const struct argp *others,
                            void *other_arguments) {
    const struct argp own = {.options = options, .parser = parse, .args_doc = "SPEC.json"};
    kernel_job job = {.others = other_arguments};
    parse_command(argc, argv, help, own, others, &job);
    return job;
}

/* `output` is a file that the command itself will write, or null. */
static rafter_status open_job(kernel_job *job, const common_arguments *common, const char *output) {
    RF_TRY(from_library(rafter_kernel_load(job->path, &job->kernel)));
    for (size_t i = 0; i < job->size_count; i++)
        RF_TRY(from_library(
            rafter_kernel_set_size(job->kernel, job->sizes[i].name, job->sizes[i].value)));
    for (size_t i = 0; rafter_kernel_file(job->kernel, i); i++)
        RF_TRY(rf_protect_input(output, rafter_kernel_file(job->kernel, i)));
    RF_TRY(from_library(rafter_kernel_open_device(job->kernel, common->device, &job->device)));
    note_fallback(common, job->device);
    return RAFTER_OK;
}

static int close_job(kernel_job *job, rafter_status status) {
    rafter_device_close(job->device);
    rafter_kernel_destroy(job->kernel);
    return exit_status(status);
}

static rafter_status choose(const kernel_job *job, const char *settings,
                            rafter_kernel_setup *setup) {
    return from_library(
        rafter_kernel_choose(job->device, job->kernel, &(rafter_plan_options){settings}, setup));
}

static void print_setup(const kernel_job *job, const rafter_kernel_setup *setup) {
    const rafter_kernel_checks checks = rafter_kernel_describe_checks(job->kernel);
    const size_t *global = setup->global_size;
    const size_t *local = setup->local_size;
    printf("checked  against %s, %s\n",
           !checks.against_default ? "the spec's reference"
           : checks.against_reference
               ? "the spec's reference and, where it has none, the default configuration"
               : "the default configuration only, as the spec gives no reference",
           checks.at_other_sizes ? "also at small and odd sizes" : "at this size");
    printf("flags    %s\nlaunch   global %zu x %zu x %zu, local %zu x %zu x %zu", setup->flags,
           global[0], global[1], global[2], local[0], local[1], local[2]);
    if (setup->shared_bytes > 0)
        printf(", %zu bytes of dynamic shared memory", setup->shared_bytes);
    putchar('\n');
}

static rafter_status run(kernel_job *job, const common_arguments *common) {
    rafter_kernel_setup setup;
    double seconds;
    RF_TRY(open_job(job, common, nullptr));
    RF_TRY(choose(job, job->settings, &setup));
    show_progress(-1, "verifying and timing");
    RF_TRY(from_library(rafter_kernel_measure(
        job->device, job->kernel, &(rafter_plan_options){setup.choice.configuration}, &seconds)));
    clear_progress();
    const rafter_device_info *device = rafter_device_describe(job->device);
    if (common->json) {
        json_t *line =
            json_pack("{s:o, s:s, s:s, s:s, s:f}", "device", json_text(device->name), "backend",
                      device->backend, "configuration", setup.choice.configuration, "origin",
                      describe_origin(setup.choice.origin, false), "seconds", seconds);
        json_object_update_new(line, setup_as_json(job->kernel, &setup));
        print_json(stdout, line);
        return RAFTER_OK;
    }
    printf("device   %s (%s)\nchosen   %s\nfrom     %s\ntime     %s\n", device->name,
           device->backend, setup.choice.configuration, describe_origin(setup.choice.origin, true),
           in_units(seconds, "s").text);
    print_setup(job, &setup);
    return RAFTER_OK;
}

int run_kernel(int argc, char **argv) {
    common_arguments common = {};
    kernel_job job =
        parse_job(argc, argv,
                  "Verify and time a kernel of your own, as tuned or else with its defaults.\v"
                  "Example: rafter kernel examples/kernels/transpose.json --size ROWS=1000",
                  &common_argp, &common);
    return close_job(&job, run(&job, &common));
}

static rafter_status tune(kernel_job *job, tune_arguments *tuning) {
    rafter_tune_report report;
    rafter_kernel_setup setup;
    RF_TRY(open_job(job, &tuning->common, nullptr));
    const rafter_tune_options search = start_tuning(tuning, job->settings);
    RF_TRY(from_library(rafter_kernel_tune(job->device, job->kernel, &search, &report)));
    RF_TRY(choose(job, report.configuration, &setup));
    print_tuning(tuning, job->device, &report, setup_as_json(job->kernel, &setup));
    if (!tuning->common.json)
        print_setup(job, &setup);
    return RAFTER_OK;
}

int tune_kernel(int argc, char **argv, tune_arguments *tuning) {
    kernel_job job =
        parse_job(argc, argv,
                  "Tune a kernel of your own, and print the winner's flags and launch sizes.\v"
                  "Example: rafter tune kernel examples/kernels/gemm.json --results gemm.t4.json",
                  &tune_argp, tuning);
    return close_job(&job, tune(&job, tuning));
}

static rafter_status explain(kernel_job *job, const explain_arguments *explaining) {
    rafter_explanation explanation;
    rafter_kernel_setup setup;
    RF_TRY(open_job(job, &explaining->common, explaining->svg_file));
    RF_TRY(choose(job, job->settings, &setup));
    RF_TRY(start_explaining(explaining, job->device));
    RF_TRY(from_library(rafter_kernel_explain(
        job->device, job->kernel, &(rafter_plan_options){job->settings}, &explanation)));
    const rafter_status status = print_explanation(explaining, job->device, &explanation,
                                                   setup_as_json(job->kernel, &setup));
    if (!explaining->common.json)
        print_setup(job, &setup);
    return status;
}

int explain_kernel(int argc, char **argv, explain_arguments *explaining) {
    kernel_job job =
        parse_job(argc, argv,
                  "Show what limits a kernel of your own, and what to try next.\v"
                  "Example: rafter explain --svg gemm.svg kernel examples/kernels/gemm.json",
                  &explain_argp, explaining);
    return close_job(&job, explain(&job, explaining));
}
