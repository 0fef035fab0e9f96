#include "base/array.h"
#include "host/cli/cli.h"

#include <stdlib.h>
#include <string.h>

static const command commands[] = {
    {"conv", run_conv, tune_conv, explain_conv},
    {"db", run_db, nullptr, nullptr},
    {"detect", run_detect, tune_detect, explain_detect},
    {"devices", run_devices, nullptr, nullptr},
    {"explain", run_explain, nullptr, nullptr},
    {"filter", run_filter, tune_filter, explain_filter},
    {"kernel", run_kernel, tune_kernel, explain_kernel},
    {"spmv", run_spmv, tune_spmv, explain_spmv},
    {"tune", run_tune, nullptr, nullptr},
};

static const char overview[] =
    "GPU kernels that tune themselves.\n\n"
    "Commands:\n"
    "  detect    find faces or other objects in photos or video\n"
    "  filter    correlate a picture or an array with a 2-D kernel\n"
    "  conv      run a convolution layer, or a separable block\n"
    "  spmv      multiply a sparse matrix by a vector or a dense matrix\n"
    "  kernel    verify and time a kernel of your own\n"
    "  tune      find the fastest settings, for a command or for a device\n"
    "  explain   show what limits a command, or a device's roofline\n"
    "  devices   list the devices that Rafter can use\n"
    "  db        list, export, import or clear the stored tunings\v"
    "Example: rafter detect photo.jpg --draw boxed\n"
    "Each command has its own --help.";

static const command *find_command(const char *name) {
    for (size_t i = 0; i < RF_COUNT(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return nullptr;
}

typedef struct invocation {
    bool is_nested; /* after tune or explain, whose options go to: */
    void *arguments;
    const command *chosen;
    int first; /* the chosen command's name */
} invocation;

static error_t parse(int key, char *value, struct argp_state *state) {
    invocation *call = state->input;
    if (key == ARGP_KEY_INIT && call->is_nested)
        state->child_inputs[0] = call->arguments;
    if (key == ARGP_KEY_NO_ARGS && !call->is_nested)
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP ^ ARGP_HELP_EXIT_OK ^ ARGP_HELP_EXIT_ERR);
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    call->chosen = find_command(value);
    if (!call->chosen || (call->is_nested && !call->chosen->tune))
        argp_error(state, "\"%s\" is no command%s", value,
                   call->is_nested ? " that can be tuned" : "");
    call->first = state->next - 1;
    state->next = state->argc;
    return 0;
}

/* The first argument that is left becomes the whole command's name, for its usage messages. */
static const command *choose_command(const struct argp *argp, invocation call, int *argc,
                                     char ***argv) {
    static char names[2][32];
    argp_parse(argp, *argc, *argv, ARGP_IN_ORDER, nullptr, &call);
    if (!call.chosen)
        return nullptr;
    char *name = names[call.is_nested];
    snprintf(name, sizeof *names, "%s %s", call.is_nested ? **argv : "rafter", call.chosen->name);
    *argc -= call.first;
    *argv += call.first;
    **argv = name;
    return call.chosen;
}

const command *parse_up_to_command(int *argc, char ***argv, const char *help,
                                   const struct argp *options, void *arguments) {
    const struct argp argp = {.parser = parse,
                              .args_doc = "[COMMAND ARGUMENT...]",
                              .doc = help,
                              .children = (struct argp_child[]){{.argp = options}, {}}};
    return choose_command(&argp, (invocation){.is_nested = true, .arguments = arguments}, argc,
                          argv);
}

static void print_version(FILE *out, struct argp_state *state) {
    (void)state;
    fprintf(out, "rafter %s\n", rafter_version());
}

int main(int argc, char **argv) {
    argp_err_exit_status = EXIT_USAGE;
    argp_program_version_hook = print_version;
    const struct argp argp = {
        .parser = parse, .args_doc = "COMMAND [ARGUMENT...]", .doc = overview};
    const command *chosen = choose_command(&argp, (invocation){}, &argc, &argv);
    const int status = chosen ? chosen->run(argc, argv) : EXIT_USAGE;
    if (fflush(stdout) != 0 || ferror(stdout))
        return exit_status(
            RF_FAIL(RAFTER_ERROR_FILE, "cannot write the results to standard output"));
    return status;
}
