/* rafter tune */
#include "host/cli/cli.h"
#include "host/cli/progress.h"

#include <signal.h>

enum { OPTION_BUDGET = 0x200 };

static volatile sig_atomic_t interrupted;

static error_t parse_option(int key, char *value, struct argp_state *state) {
    tune_arguments *arguments = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &arguments->common;
        return 0;
    case OPTION_BUDGET:
        arguments->budget_seconds = parse_number(state, "--budget", value);
        if (arguments->budget_seconds <= 0)
            argp_error(state, "--budget must be more than 0 seconds");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"budget", OPTION_BUDGET, "SECONDS", 0, "Start no trial after this long (default: 60)", 0},
    {0}};
static const struct argp_child children[] = {{.argp = &common_argp}, {0}};

const struct argp tune_argp = {.options = options, .parser = parse_option, .children = children};

typedef struct invocation {
    tune_arguments arguments;
    const command *tuned;
    int first; /* the tuned command's name */
} invocation;

static error_t parse_command(int key, char *value, struct argp_state *state) {
    invocation *call = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &call->arguments;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a command to tune, as in: rafter tune detect photo.jpg");
        return 0;
    case ARGP_KEY_ARG:
        call->tuned = find_command(value);
        if (!call->tuned || !call->tuned->tune)
            argp_error(state, "\"%s\" is no command that can be tuned", value);
        call->first = state->next - 1;
        state->next = state->argc;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

int run_tune(int argc, char **argv) {
    const struct argp argp = {
        .parser = parse_command,
        .args_doc = "COMMAND [ARGUMENT...]",
        .doc = "Find the fastest settings for a command's problem, and store them for later runs. "
               "Ctrl-C keeps the best so far.\v"
               "Example: rafter tune --budget 120 detect photo.jpg --cascade frontalface_alt",
        .children = (struct argp_child[]){{.argp = &tune_argp}, {0}}};
    invocation call = {.arguments.budget_seconds = RAFTER_DEFAULT_BUDGET_SECONDS};
    argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &call);
    char name[32];
    snprintf(name, sizeof name, "rafter tune %s", call.tuned->name);
    argv[call.first] = name;
    return call.tuned->tune(argc - call.first, argv + call.first, &call.arguments);
}

static void note_interrupt(int signal_number) {
    (void)signal_number;
    interrupted = 1;
}

/* The first Ctrl-C ends the search; a second, the program. */
static void catch_interrupt(void) {
    sigaction(SIGINT,
              &(struct sigaction){.sa_handler = note_interrupt,
                                  .sa_flags = (int)(SA_RESETHAND | SA_RESTART)},
              NULL);
}

static bool show_trial(const rafter_tune_report *so_far, void *context) {
    const tune_arguments *arguments = context;
    /* Before the first trial there is nothing to keep. */
    if (so_far->trials == 1)
        catch_interrupt();
    show_progress(so_far->seconds_spent / arguments->budget_seconds, "%d trials, best %.3f ms",
                  so_far->trials, so_far->seconds_after * 1e3);
    return !interrupted;
}

rafter_tune_options start_tuning(const tune_arguments *arguments, const char *fixed) {
    show_progress(0, "computing the reference result");
    return (rafter_tune_options){.budget_seconds = arguments->budget_seconds,
                                 .fixed = fixed,
                                 .progress = show_trial,
                                 .context = (void *)arguments};
}

void print_tuning(const tune_arguments *arguments, const rafter_device *device,
                  const char *operation, const rafter_tune_report *report) {
    const rafter_device_info *info = rafter_device_describe(device);
    clear_progress();
    if (arguments->common.json) {
        print_json(stdout,
                   json_pack("{s:o, s:o, s:s, s:s, s:i, s:s, s:f, s:f, s:i, s:i, s:b}", "device",
                             json_text(info->name), "driver", json_text(info->driver), "operation",
                             operation, "problem", report->problem, "kernel_version",
                             report->kernel_version, "configuration", report->configuration,
                             "seconds", report->seconds_after, "seconds_before",
                             report->seconds_before, "trials", report->trials, "rejected",
                             report->rejected, "stored", report->stored));
        return;
    }
    printf("device   %s\nproblem  %s %s\n", info->name, operation, report->problem);
    printf("trials   %d in %.0f s, %d rejected\n", report->trials, report->seconds_spent,
           report->rejected);
    if (report->seconds_before > 0)
        printf("before   %.3f ms\n", report->seconds_before * 1e3);
    printf("after    %.3f ms\n%s %s\n", report->seconds_after * 1e3,
           report->stored ? "stored  " : "not stored, as it is slower:", report->configuration);
}
