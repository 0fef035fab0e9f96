#include "host/cli/filter_arguments.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { BORDER = 0x800, ANCHOR, DELTA, DTYPE };

static const struct argp_option options[] = {
    {"output", 'o', "OUT", 0, "Write the result to this .npy file or picture", 0},
    {"border", BORDER, "MODE", 0,
     "What lies outside: reflect101 (the default), reflect, replicate or zero", 0},
    {"anchor", ANCHOR, "X,Y", 0, "The weight that meets the pixel (default: the centre)", 0},
    {"delta", DELTA, "D", 0, "Add D to every result", 0},
    {"dtype", DTYPE, "u8|f32", 0,
     "Of the output; u8 is rounded, and kept from 0 to 255 (default: the input's)", 0},
    {"algorithm", OPTION_ALGORITHM, "NAME", 0, "direct, staged or, for CPUs, simd-direct", 0},
    {"config", OPTION_CONFIG, "SETTINGS", 0, CONFIG_HELP, 0},
    {},
};

const char *const sample_type_names[] = {
    [RAFTER_SAMPLE_F32] = "f32", [RAFTER_SAMPLE_U8] = "u8", nullptr};
static const char *const border_names[] = {[RAFTER_BORDER_REFLECT_101] = "reflect101",
                                           [RAFTER_BORDER_REFLECT] = "reflect",
                                           [RAFTER_BORDER_REPLICATE] = "replicate",
                                           [RAFTER_BORDER_ZERO] = "zero",
                                           nullptr};

static rafter_point parse_anchor(const struct argp_state *state, const char *text) {
    int place[2] = {};
    if (!read_pair(text, ",", place))
        argp_error(state, "--anchor needs a column and a row from 0, as in 2,0, not \"%s\"", text);
    return (rafter_point){place[0], place[1]};
}

static float parse_delta(const struct argp_state *state, const char *text) {
    const double delta = parse_number(state, "--delta", text);
    if (fabs(delta) > FLT_MAX)
        argp_error(state, "--delta %s is too large for f32", text);
    return (float)delta;
}

/* NumPy's names serve too. */
static rafter_sample_type parse_type(const struct argp_state *state, const char *text) {
    return strcmp(text, "uint8") == 0     ? RAFTER_SAMPLE_U8
           : strcmp(text, "float32") == 0 ? RAFTER_SAMPLE_F32
                                          : parse_choice(state, "--dtype", text, sample_type_names);
}

static error_t parse(int key, char *value, struct argp_state *state) {
    filter_arguments *arguments = state->input;
    switch (key) {
    case BORDER:
        arguments->border = parse_choice(state, "--border", value, border_names);
        break;
    case ANCHOR:
        arguments->anchor = parse_anchor(state, value);
        arguments->has_anchor = true;
        break;
    case DELTA:
        arguments->delta = parse_delta(state, value);
        break;
    case DTYPE:
        arguments->output_type = parse_type(state, value);
        arguments->has_output_type = true;
        break;
    case ARGP_KEY_ARG:
        *(state->arg_num == 0 ? &arguments->image_path : &arguments->kernel_path) = value;
        break;
    case ARGP_KEY_END:
        if (state->arg_num != 2)
            argp_error(state, "name two files: a picture or an array, and the kernel");
        break;
    default:
        return parse_plan_option(key, value, state, &arguments->plan);
    }
    return 0;
}

filter_arguments parse_filter_arguments(int argc, char **argv, const char *help,
                                        const struct argp *others, void *other_arguments) {
    const struct argp own = {
        .options = options, .parser = parse, .args_doc = "IMAGE|X.npy KERNEL.npy"};
    filter_arguments arguments = {.plan.others = other_arguments};
    parse_command(argc, argv, help, own, others, &arguments);
    return arguments;
}
