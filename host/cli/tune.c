/* rafter tune */
#include "host/cli/tune.h"

#include "host/cli/progress.h"

#include <limits.h>
#include <stdlib.h>

enum { BUDGET = 0x200, TRIALS, TIMEOUT, WORKERS, RESULTS };

/* With the references and the roofline, which are outside the budget, it stays under 5 minutes. */
constexpr int STANDARD_BUDGET_SECONDS = 240;

static volatile sig_atomic_t interrupted;

static double parse_seconds(const struct argp_state *state, const char *option, const char *text) {
    const double seconds = parse_number(state, option, text);
    if (seconds <= 0)
        argp_error(state, "%s must be more than 0 seconds", option);
    return seconds;
}

static error_t parse_option(int key, char *value, struct argp_state *state) {
    tune_arguments *arguments = state->input;
    rafter_tune_options *options = &arguments->options;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->common;
        return 0;
    case BUDGET:
        options->budget_seconds = parse_seconds(state, "--budget", value);
        return 0;
    case TRIALS:
        options->max_trials = (int)parse_count(state, "--trials", value, 1, INT_MAX);
        return 0;
    case TIMEOUT:
        options->timeout_seconds = parse_seconds(state, "--timeout", value);
        return 0;
    case WORKERS:
        options->workers = (int)parse_count(state, "--workers", value, 1, INT_MAX);
        return 0;
    case RESULTS:
        options->results_file = value;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option option_list[] = {
    {"budget", BUDGET, "SECONDS", 0,
     "Start no trial after this long (default: 60; 240 for the standard set)", 0},
    {"trials", TRIALS, "N", 0, "Stop after N trials; then --budget has no default", 0},
    {"timeout", TIMEOUT, "SECONDS", 0,
     "Give up on a candidate that takes longer to verify (default: 10, or more where good ones are "
     "slow)",
     0},
    {"workers", WORKERS, "N", 0, "Build N candidates at once (default: one to a core, up to 8)", 0},
    {"results", RESULTS, "FILE", 0, "Write every trial to FILE, in the T4 format", 0},
    {}};
static const struct argp_child children[] = {{.argp = &common_argp}, {}};

const struct argp tune_argp = {
    .options = option_list, .parser = parse_option, .children = children};

/* While it runs */

static void note_interrupt(int signal_number) {
    (void)signal_number;
    interrupted = 1;
}

static void show_rejection(const rafter_trial *trial, void *context) {
    tune_arguments *arguments = context;
    if (trial->outcome == RAFTER_TRIAL_GOOD || arguments->shown[trial->outcome])
        return;
    arguments->shown[trial->outcome] = true;
    clear_progress();
    fprintf(stderr, "rafter: rejected %s: %s: %s\n", trial->configuration,
            rafter_outcome_name(trial->outcome), trial->cause);
}

static bool show_search(const rafter_tune_report *so_far, void *context) {
    const tune_arguments *arguments = context;
    show_progress(so_far->share_of_budget, "%d trials, best %s%s", so_far->trials,
                  so_far->seconds_after > 0 ? in_units(so_far->seconds_after, "s").text : "none",
                  arguments->label ? arguments->label : "");
    return true;
}

/* The first Ctrl-C or SIGTERM ends the search; a second, the program. */
rafter_tune_options start_tuning(tune_arguments *arguments, const char *fixed) {
    const struct sigaction action = {.sa_handler = note_interrupt,
                                     .sa_flags = (int)(SA_RESETHAND | SA_RESTART)};
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    show_progress(0, "preparing%s", arguments->label ? arguments->label : "");
    rafter_tune_options options = arguments->options;
    options.fixed = fixed;
    options.progress = show_search;
    options.on_trial = show_rejection;
    options.context = arguments;
    options.stop = &interrupted;
    return options;
}

/* The result */

void print_tuning(const tune_arguments *arguments, const rafter_device *device,
                  const rafter_tune_report *report, json_t *more) {
    const rafter_device_info *info = rafter_device_describe(device);
    clear_progress();
    if (report->cost_is_overstated)
        fputs("rafter: a verified run beat the roof, so the roofline ruled nothing out: the "
              "declared Cost is too high, or the roofline too low (rafter explain --measure)\n",
              stderr);
    if (arguments->common.json) {
        json_t *line = tuning_as_json(info, report);
        json_object_update_new(line, more);
        print_json(stdout, line);
        return;
    }
    json_decref(more);
    printf("device   %s (%s)\nproblem  %s %s\n", info->name, info->backend, report->operation,
           report->problem);
    printf("trials   %d in %.0f s", report->trials, report->seconds_spent);
    if (report->earlier_trials)
        printf(", after %d earlier ones", report->earlier_trials);
    printf(", %d rejected", report->rejected);
    for (int i = RAFTER_TRIAL_GOOD + 1; i < RAFTER_OUTCOME_COUNT; i++)
        if (report->outcomes[i])
            printf("; %s: %d", rafter_outcome_name((rafter_outcome)i), report->outcomes[i]);
    printf("\nended    %s\n", describe_ending(report->ending, true));
    if (report->seconds_before > 0)
        printf("before   %s\n", in_units(report->seconds_before, "s").text);
    printf("after    %s", in_units(report->seconds_after, "s").text);
    if (report->share_of_roof > 0)
        printf(", %.0f%% of the roof", 100 * report->share_of_roof);
    printf("\n%s %s\n",
           report->stored ? "stored  " : "not stored, as it is slower:", report->configuration);
}

/* The standard set */

static void print_row(const char *name, const rafter_tune_report *report) {
    clear_progress();
    printf("%-30s %9.3f %9.3f", name, report->seconds_before * 1e3, report->seconds_after * 1e3);
    printf(" %5.2fx %7d %8d\n", report->seconds_before / report->seconds_after, report->trials,
           report->earlier_trials);
    fflush(stdout);
}

/* Each problem has an equal share of the budget, toward which earlier runs count. One that fails
 * does not hold up the others. */
static int tune_all(tune_arguments *arguments, rafter_device *device) {
    size_t count = 0;
    while (rafter_standard_problem(count))
        count++;
    rafter_tune_options *shared = &arguments->options;
    if (shared->budget_seconds == 0 && shared->max_trials == 0)
        shared->budget_seconds = STANDARD_BUDGET_SECONDS;
    shared->budget_seconds /= (double)count;
    shared->cumulative = true;
    if (!arguments->common.json)
        printf("%s\n%-30s %9s %9s %6s %7s %8s\n", rafter_device_describe(device)->name, "problem",
               "before/ms", "after/ms", "gain", "trials", "earlier");
    fflush(stdout);
    int result = EXIT_SUCCESS;
    for (size_t i = 0; i < count && !interrupted; i++) {
        char label[48];
        snprintf(label, sizeof label, " (%zu of %zu)", i + 1, count);
        arguments->label = label;
        const rafter_tune_options options = start_tuning(arguments, nullptr);
        rafter_tune_report report;
        const rafter_status status =
            from_library(rafter_standard_tune(device, i, &options, &report));
        if (status && !interrupted)
            result = exit_status(RF_FAIL(status, "%s: %s", rafter_standard_problem(i), rf_error()));
        else if (!status && arguments->common.json)
            print_tuning(arguments, device, &report,
                         json_pack("{s:s}", "name", rafter_standard_problem(i)));
        else if (!status)
            print_row(rafter_standard_problem(i), &report);
    }
    arguments->label = nullptr;
    clear_progress();
    if (interrupted)
        fputs("rafter: stopped; what was found is stored, and the same command goes on from here\n",
              stderr);
    return result;
}

int run_tune(int argc, char **argv) {
    tune_arguments arguments = {};
    const command *tuned = parse_up_to_command(
        &argc, &argv,
        "Find the fastest settings for a command's problem or, alone, for a standard set of "
        "problems, "
        "and store them for later runs. Ctrl-C keeps the best so far, and a second run goes on "
        "from there.\v"
        "Examples:\n"
        "  rafter tune\n"
        "  rafter tune --budget 120 detect photo.jpg --cascade frontalface_alt\n"
        "  rafter tune conv x.npy w.npy --pad same\n"
        "  rafter tune spmv A.mtx\n"
        "  rafter tune kernel examples/kernels/transpose.json",
        &tune_argp, &arguments);
    if (tuned)
        return tuned->tune(argc, argv, &arguments);
    if (arguments.options.results_file)
        return exit_status(
            RF_FAIL(RAFTER_ERROR_ARGUMENT, "--results is for one problem: name a command to tune"));
    rafter_device *device;
    const rafter_status status = open_device(&arguments.common, &device);
    const int result = status ? exit_status(status) : tune_all(&arguments, device);
    rafter_device_close(device);
    return result;
}
