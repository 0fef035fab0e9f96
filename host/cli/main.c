#include "base/array.h"
#include "host/cli/cli.h"

#include <stdlib.h>
#include <string.h>

static const command commands[] = {
    {"detect", run_detect, tune_detect},
    {"devices", run_devices, NULL},
    {"tune", run_tune, NULL},
};

static const char help[] = "GPU kernels that tune themselves.\n\n"
                           "Commands:\n"
                           "  detect    find faces or other objects in photos or video\n"
                           "  devices   list the devices that Rafter can use\n"
                           "  tune      find the fastest settings of a command on a device\v"
                           "Example: rafter detect photo.jpg --draw boxed\n"
                           "Each command has its own --help.";

const command *find_command(const char *name) {
    for (size_t i = 0; i < RF_COUNT(commands); i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

static error_t parse(int key, char *value, struct argp_state *state) {
    if (key == ARGP_KEY_NO_ARGS)
        argp_state_help(state, stderr, ARGP_HELP_STD_HELP ^ ARGP_HELP_EXIT_OK ^ ARGP_HELP_EXIT_ERR);
    if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    if (!find_command(value))
        argp_error(state, "\"%s\" is no command", value);
    *(int *)state->input = state->next - 1;
    state->next = state->argc;
    return 0;
}

static void print_version(FILE *out, struct argp_state *state) {
    (void)state;
    fprintf(out, "rafter %s\n", rafter_version());
}

int main(int argc, char **argv) {
    argp_err_exit_status = EXIT_USAGE;
    argp_program_version_hook = print_version;
    const struct argp argp = {.parser = parse, .args_doc = "COMMAND [ARGUMENT...]", .doc = help};
    int first = 0;
    argp_parse(&argp, argc, argv, ARGP_IN_ORDER, NULL, &first);

    const command *chosen = find_command(argv[first]);
    char name[32];
    snprintf(name, sizeof name, "rafter %s", chosen->name);
    argv[first] = name; /* for its usage messages */
    const int status = chosen->run(argc - first, argv + first);
    if (fflush(stdout) != 0 || ferror(stdout))
        return exit_status(
            RF_FAIL(RAFTER_ERROR_FILE, "cannot write the results to standard output"));
    return status;
}
