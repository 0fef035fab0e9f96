#include "bench/conv/request.h"

#include <argp.h>
#include <string.h>

enum { DEVICE = 256, BATCHES, ONLY, CONFIG, NO_PEERS, LAYERS };
constexpr int LARGEST_BATCH = 256;

static const char *const all_suites[] = {"filters", "depthwise", "pairs",  "pointwise", "vgg",
                                         "other",   "held",      "pruned", nullptr};

static const struct argp_option options[] = {
    {"device", DEVICE, "SPEC", 0, "As for the rafter command; it must be a CPU", 0},
    {"batches", BATCHES, "N,...", 0, "Of the layers (1,8)", 0},
    {"only", ONLY, "TEXT", 0, "The rows whose names contain this", 0},
    {"config", CONFIG, "SETTINGS", 0, "Also time a plan with these settings; may be repeated", 0},
    {"no-peers", NO_PEERS, 0, 0, "Time Rafter alone", 0},
    {"layers", LAYERS, "FILE", 0, "In place of bench/conv/layers.txt", 0},
    {}};

static const char help[] =
    "Times Rafter's filters beside OpenCV's, and its layers beside CLBlast's and oneDNN's, on the "
    "same cores, and checks every result.\v"
    "The SUITEs are filters, depthwise, pairs, pointwise, vgg, other, pruned, and held, on which "
    "nothing "
    "is tuned. Without any, all run.";

static bool is_suite(const char *name) {
    for (const char *const *known = all_suites; *known; known++)
        if (!strcmp(name, *known))
            return true;
    return false;
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
    request *r = state->input;
    switch (key) {
    case DEVICE:
        r->device = text;
        return 0;
    case BATCHES:
        r->batches = parse_numbers(state, "--batches", text, LARGEST_BATCH);
        return 0;
    case ONLY:
        r->only = text;
        return 0;
    case CONFIG:
        append_text(state, "--config", text, &r->settings);
        return 0;
    case NO_PEERS:
        r->no_peers = true;
        return 0;
    case LAYERS:
        r->layers_path = text;
        return 0;
    case ARGP_KEY_ARGS:
        r->suites = (const char *const *)state->argv + state->next;
        for (const char *const *name = r->suites; *name; name++)
            if (!is_suite(*name))
                argp_error(state, "there is no suite %s", *name);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

request parse_request(int argc, char **argv) {
    static const struct argp parser = {options, parse_option, "[SUITE...]", .doc = help};
    request r = {.device = "cpu",
                 .layers_path = BENCH_LAYERS,
                 .only = "",
                 .batches = {{1, 8}, 2},
                 .suites = all_suites};
    argp_err_exit_status = 2;
    argp_parse(&parser, argc, argv, 0, nullptr, &r);
    return r;
}
