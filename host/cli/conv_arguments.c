#include "host/cli/conv_arguments.h"

#include <string.h>

enum {
    BIAS = 0x700,
    STRIDE,
    PAD,
    DILATION,
    GROUPS,
    RELU,
    RELU6,
    LAYOUT,
    POINTWISE,
    POINTWISE_BIAS,
    POINTWISE_ACTIVATION,
    TF32,
    RUNS,
    UPDATES,
    LEVEL
};

static const struct argp_option options[] = {
    {"output", 'o', "Y.npy", 0, "Write the result to this file, in f32", 0},
    {"bias", BIAS, "B.npy", 0, "A value for each filter", 0},
    {"stride", STRIDE, "N|H,W", 0, "The step from one output to the next (default: 1)", 0},
    {"pad", PAD, "N|H,W|same|valid", 0, "Zeros on each side (default: 0)", 0},
    {"dilation", DILATION, "N|H,W", 0, "The step from one weight to the next (default: 1)", 0},
    {"groups", GROUPS, "N", 0,
     "Groups of channels, each with its own filters (default: 1; with --pointwise, one to a "
     "channel)",
     0},
    {"relu", RELU, nullptr, 0, "Keep the layer's results at 0 or more", 0},
    {"relu6", RELU6, nullptr, 0, "Keep them from 0 to 6", 0},
    {"layout", LAYOUT, "nchw|nhwc", 0, "Of X and Y, and never of W (default: nchw)", 0},
    {"pointwise", POINTWISE, "W2.npy", 0, "A 1x1 layer that follows a depthwise W", 0},
    {"pointwise-bias", POINTWISE_BIAS, "B2.npy", 0, "That layer's bias", 0},
    {"pointwise-activation", POINTWISE_ACTIVATION, "relu|relu6", 0,
     "That layer's activation (default: none)", 0},
    {"tf32", TF32, nullptr, 0, "Let tensor cores round the factors to 11 significant bits", 0},
    {"runs", RUNS, "N", 0,
     "Plan as for so many runs (default: 1; after tune and explain, a million)", 0},
    {"update-every", UPDATES, "N", 0, "Plan as for weights that change after every N runs", 0},
    {"level", LEVEL, "auto|none|source|ptx|cubin", 0,
     "Where pruned weights enter the code (default: auto)", 0},
    {"algorithm", OPTION_ALGORITHM, "NAME", 0,
     "direct, depthwise, gemm, winograd2, winograd4, fused-winograd2, fused-winograd4 or im2col; "
     "for pruned weights, sparse, constants or sparse-im2col; for CPUs, simd-direct, simd-gemm, "
     "simd-sparse, simd-winograd2 or simd-winograd4; for a block, direct, gemm or apart",
     0},
    {"config", OPTION_CONFIG, "SETTINGS", 0, CONFIG_HELP, 0},
    {},
};

static const char *const layout_names[] = {[RAFTER_NCHW] = "nchw", [RAFTER_NHWC] = "nhwc", nullptr};
static const char *const activation_names[] = {
    [RAFTER_LINEAR] = "none", [RAFTER_RELU] = "relu", [RAFTER_RELU6] = "relu6", nullptr};

/* One number stands for both. */
static bool read_steps(const char *text, int least, int steps[2]) {
    char twice[64];
    snprintf(twice, sizeof twice, "%s,%s", text, text);
    return (read_pair(text, ",xX", steps) ||
            (strlen(text) < sizeof twice / 2 && read_pair(twice, ",", steps))) &&
           RF_MIN(steps[0], steps[1]) >= least &&
           RF_MAX(steps[0], steps[1]) <= RAFTER_MAX_CONV_STEP;
}

static void parse_steps(const struct argp_state *state, const char *option, const char *text,
                        int steps[2]) {
    if (!read_steps(text, 1, steps))
        argp_error(state, "%s needs a whole number from 1 to %d, or two as in 2,1, not \"%s\"",
                   option, RAFTER_MAX_CONV_STEP, text);
}

static void parse_padding(const struct argp_state *state, const char *text, rafter_layer *layer) {
    layer->pads_to_same = strcasecmp(text, "same") == 0;
    if (layer->pads_to_same || strcasecmp(text, "valid") == 0)
        memset(layer->padding, 0, sizeof layer->padding);
    else if (!read_steps(text, 0, layer->padding))
        argp_error(
            state,
            "--pad needs same, valid, a whole number from 0 to %d, or two as in 2,1, not \"%s\"",
            RAFTER_MAX_CONV_STEP, text);
}

static void set_activation(const struct argp_state *state, rafter_activation activation,
                           rafter_layer *layer) {
    if (layer->activation != RAFTER_LINEAR && layer->activation != activation)
        argp_error(state, "give --relu or --relu6, not both");
    layer->activation = activation;
}

static rafter_level parse_level(const struct argp_state *state, const char *value) {
    const char *names[RAFTER_LEVEL_CUBIN + 2];
    for (size_t i = 0; i < RF_COUNT(names); i++)
        names[i] = rafter_level_name((rafter_level)i);
    return parse_choice(state, "--level", value, names);
}

static void check_arguments(const struct argp_state *state, const conv_arguments *arguments) {
    const rafter_layer *layer = &arguments->layer;
    if (state->arg_num != 2)
        argp_error(state, "name two .npy files: the input and the weights");
    if (layer->pads_to_same && RF_MAX(layer->stride[0], layer->stride[1]) > 1)
        argp_error(state,
                   "--pad same needs a stride of 1, as in PyTorch: give the padding as a number");
    if (!arguments->paths[CONV_POINTWISE] &&
        (arguments->paths[CONV_POINTWISE_BIAS] || arguments->pointwise.activation != RAFTER_LINEAR))
        argp_error(state, "--pointwise-bias and --pointwise-activation need --pointwise");
}

static error_t parse(int key, char *value, struct argp_state *state) {
    conv_arguments *arguments = state->input;
    rafter_layer *layer = &arguments->layer;
    switch (key) {
    case BIAS:
        arguments->paths[CONV_BIAS] = value;
        break;
    case STRIDE:
        parse_steps(state, "--stride", value, layer->stride);
        break;
    case PAD:
        parse_padding(state, value, layer);
        break;
    case DILATION:
        parse_steps(state, "--dilation", value, layer->dilation);
        break;
    case GROUPS:
        layer->groups = (int)parse_count(state, "--groups", value, 1, INT_MAX);
        break;
    case RELU:
    case RELU6:
        set_activation(state, key == RELU ? RAFTER_RELU : RAFTER_RELU6, layer);
        break;
    case LAYOUT:
        arguments->layout = parse_choice(state, "--layout", value, layout_names);
        break;
    case POINTWISE:
        arguments->paths[CONV_POINTWISE] = value;
        break;
    case POINTWISE_BIAS:
        arguments->paths[CONV_POINTWISE_BIAS] = value;
        break;
    case POINTWISE_ACTIVATION:
        arguments->pointwise.activation =
            parse_choice(state, "--pointwise-activation", value, activation_names);
        break;
    case TF32:
        arguments->allows_tf32 = true;
        break;
    case RUNS:
        arguments->constants.expected_runs = parse_count(state, "--runs", value, 1, INT_MAX);
        break;
    case UPDATES:
        arguments->constants.runs_per_update =
            parse_count(state, "--update-every", value, 1, INT_MAX);
        break;
    case LEVEL:
        arguments->constants.level = parse_level(state, value);
        break;
    case ARGP_KEY_ARG:
        arguments->paths[state->arg_num == 0 ? CONV_X : CONV_WEIGHTS] = value;
        break;
    case ARGP_KEY_END:
        check_arguments(state, arguments);
        break;
    default:
        return parse_plan_option(key, value, state, &arguments->plan);
    }
    return 0;
}

conv_arguments parse_conv_arguments(int argc, char **argv, const char *help,
                                    const struct argp *others, void *other_arguments) {
    const struct argp own = {.options = options, .parser = parse, .args_doc = "X.npy W.npy"};
    conv_arguments arguments = {.plan.others = other_arguments};
    parse_command(argc, argv, help, own, others, &arguments);
    return arguments;
}
