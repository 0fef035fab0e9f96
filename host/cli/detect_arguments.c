#include "host/cli/detect_arguments.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

enum { CASCADE = 0x300, SCALE_FACTOR, MIN_NEIGHBORS, MIN_SIZE, MAX_SIZE, DRAW, CONFIG };

static const struct argp_option options[] = {
    {"cascade", CASCADE, "FILE|NAME", 0, "What to look for (default: frontalface_default)", 0},
    {"scale-factor", SCALE_FACTOR, "F", 0, "From one box size to the next (default: 1.1)", 0},
    {"min-neighbors", MIN_NEIGHBORS, "N", 0,
     "Keep groups of more than N raw boxes; 0 gives the raw boxes (default: 3)", 0},
    {"min-size", MIN_SIZE, "WxH", 0, "The smallest box", 0},
    {"max-size", MAX_SIZE, "WxH", 0, "The largest box", 0},
    {"draw", DRAW, "DIR", 0, "Write copies with the boxes drawn into DIR", 0},
    {"config", CONFIG, "SETTINGS", 0, "Kernel settings to hold fixed, as in \"rows=16\"", 0},
    {},
};

typedef struct parser_input {
    detect_arguments arguments;
    void *others;
} parser_input;

static rafter_size parse_size(const struct argp_state *state, const char *option,
                              const char *text) {
    int sides[2] = {};
    if (!read_pair(text, "xX", sides))
        argp_error(state, "%s needs a size such as 30x30, not \"%s\"", option, text);
    return (rafter_size){sides[0], sides[1]};
}

static void check_arguments(const struct argp_state *state, const detect_arguments *arguments) {
    if (rafter_detect_check(&arguments->options))
        argp_error(state, "%s", rafter_last_error());
    if (arguments->draw_folder && !*arguments->draw_folder)
        argp_error(state, "--draw needs a folder");
    size_t videos = 0;
    for (size_t i = 0; i < arguments->path_count; i++)
        videos += strcmp(arguments->paths[i], "-") == 0;
    if (videos > 1)
        argp_error(state, "standard input can be read only once");
    if (videos > 0 && isatty(STDIN_FILENO))
        argp_error(state, "\"-\" reads Y4M video from a pipe or a file, not from a terminal");
}

static error_t parse(int key, char *value, struct argp_state *state) {
    parser_input *input = state->input;
    detect_arguments *arguments = &input->arguments;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = input->others;
        break;
    case CASCADE:
        arguments->cascade = value;
        break;
    case SCALE_FACTOR:
        arguments->options.scale_factor = parse_number(state, "--scale-factor", value);
        break;
    case MIN_NEIGHBORS:
        arguments->options.min_neighbors =
            (int)parse_count(state, "--min-neighbors", value, 0, INT_MAX);
        break;
    case MIN_SIZE:
        arguments->options.min_size = parse_size(state, "--min-size", value);
        break;
    case MAX_SIZE:
        arguments->options.max_size = parse_size(state, "--max-size", value);
        break;
    case DRAW:
        arguments->draw_folder = value;
        break;
    case CONFIG:
        arguments->configuration = value;
        break;
    case ARGP_KEY_ARGS:
        arguments->paths = state->argv + state->next;
        arguments->path_count = (size_t)(state->argc - state->next);
        break;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name a photo, a folder, or - for video");
        break;
    case ARGP_KEY_SUCCESS:
        check_arguments(state, arguments);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

detect_arguments parse_detect_arguments(int argc, char **argv, const char *help,
                                        const struct argp *others, void *other_arguments) {
    const struct argp own = {.options = options, .parser = parse, .args_doc = "IMAGE|DIR|-..."};
    parser_input input = {{.cascade = "frontalface_default", .options = rafter_detect_defaults()},
                          other_arguments};
    parse_command(argc, argv, help, own, others, &input);
    return input.arguments;
}
