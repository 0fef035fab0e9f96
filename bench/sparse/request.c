#include "bench/sparse/request.h"

#include <argp.h>
#include <rafter/spmv.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE = 256, TYPE, COLUMNS, CONFIG, TUNE, QUICK, NO_PEERS };

static const struct argp_option options[] = {
    {"device", DEVICE, "SPEC", 0, "As for the rafter command", 0},
    {"type", TYPE, "f32|f64", 0, "Only this; otherwise products has both, and layers f32", 0},
    {"columns", COLUMNS, "N,...", 0, "Of X in layers (32,128,512,2048,8192)", 0},
    {"config", CONFIG, "SETTINGS", 0, "Also time a plan with these settings; may be repeated", 0},
    {"tune", TUNE, "SECONDS", 0, "Also tune each product for so long, storing nothing", 0},
    {"quick", QUICK, 0, 0, "Leave out the roofline, the baseline and the time of planning", 0},
    {"no-peers", NO_PEERS, 0, 0, "Time Rafter alone", 0},
    {}};

static const char help[] =
    "Times Rafter's sparse products beside its peers', and checks every result: A·x in the suite "
    "products, A·X in layers.\v"
    "A MATRIX is a Matrix Market file, a .smtx pattern, or one of 5-point:SIDE, 9-point:SIDE, "
    "7-point:SIDE, 27-point:SIDE, fem:SIDE[:UNKNOWNS], rmat:SCALE, banded:ROWS[:WIDTH] and "
    "mesh:POINTS[:morton|:cells], with random values or, after :few, constant coefficients. "
    "The SETs are large and few, and held and held-few, on which nothing is tuned; each gets a "
    "table of its own.";

static void parse_operands(request *r, const struct argp_state *state) {
    char **operands = state->argv + state->next;
    r->layers = !strcmp(operands[0], "layers");
    r->names = operands + 1;
    if (!r->layers && strcmp(operands[0], "products") != 0)
        argp_error(state, "the suites are products and layers, not %s", operands[0]);
    if (!r->names[0])
        argp_error(state, "no matrix is named");
    if (!r->layers && r->vectors.count)
        argp_error(state, "--columns belongs to the suite layers");
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
    request *r = state->input;
    switch (key) {
    case DEVICE:
        r->device = text;
        return 0;
    case TYPE:
        if (strcmp(text, "f32") != 0 && strcmp(text, "f64") != 0)
            argp_error(state, "the types are f32 and f64, not %s", text);
        r->types[strcmp(text, "f32") ? RAFTER_F64 : RAFTER_F32] = true;
        return 0;
    case COLUMNS:
        r->vectors = parse_numbers(state, "--columns", text, RAFTER_MAX_SPMV_VECTORS);
        return 0;
    case CONFIG:
        append_text(state, "--config", text, &r->settings);
        return 0;
    case TUNE:
        r->tune_seconds = strtod(text, &text);
        if (*text || !(r->tune_seconds > 0))
            argp_error(state, "--tune takes a number of seconds above 0");
        return 0;
    case QUICK:
        r->quick = true;
        return 0;
    case NO_PEERS:
        r->no_peers = true;
        return 0;
    case ARGP_KEY_ARGS:
        parse_operands(r, state);
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_usage(state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

request parse_request(int argc, char **argv) {
    static const struct argp parser = {options, parse_option, "products|layers MATRIX|SET...",
                                       .doc = help};
    request r = {};
    argp_err_exit_status = 2;
    argp_parse(&parser, argc, argv, 0, nullptr, &r);
    if (!r.types[RAFTER_F32] && !r.types[RAFTER_F64]) {
        r.types[RAFTER_F32] = true;
        r.types[RAFTER_F64] = !r.layers;
    }
    if (!r.layers)
        r.vectors.items[r.vectors.count++] = 1;
    else if (!r.vectors.count)
        for (size_t count = 32; count <= 8192; count *= 4)
            r.vectors.items[r.vectors.count++] = count;
    return r;
}
