/* Tunes on a recorded space in place of a device. */
#include "bench/replayer.h"

#include <argp.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct arguments {
    const char *path;
    uint64_t evaluations, seed, batch;
} arguments;

static uint64_t parse_number(struct argp_state *state, const char *text, uint64_t least,
                             uint64_t most) {
    char *end;
    errno = 0;
    const uint64_t number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || number < least || number > most)
        argp_error(state, "\"%s\" is not a whole number from %ju to %ju", text, (uintmax_t)least,
                   (uintmax_t)most);
    return number;
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
    arguments *given = state->input;
    if (key == 'e')
        given->evaluations = parse_number(state, text, 1, UINT32_MAX);
    else if (key == 's')
        given->seed = parse_number(state, text, 0, UINT64_MAX);
    else if (key == 'b')
        given->batch = parse_number(state, text, 1, RF_MAX_BATCH);
    else if (key == ARGP_KEY_ARG && !given->path)
        given->path = text;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_usage(state);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static rafter_status replay(const recording *space, const arguments *given) {
    const size_t evaluations = RF_MIN(given->evaluations, space->rows.count);
    double *best = calloc(evaluations, sizeof *best);
    if (!best)
        return RF_OUT_OF_MEMORY();
    rafter_status status = replay_search(&(replayer){space, nullptr, nullptr, given->batch},
                                         given->seed, evaluations, best);
    for (size_t i = 0; !status && i < evaluations; i++)
        if (best[i] < (i ? best[i - 1] : INFINITY))
            printf("%zu %.9g\n", i + 1, best[i]);
    if (!status && isinf(best[evaluations - 1]))
        status = RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "every configuration that was tried failed");
    if (!status)
        printf("%.9g\n", best[evaluations - 1]);
    free(best);
    return status;
}

int main(int argc, char **argv) {
    static const struct argp_option options[] = {
        {"evaluations", 'e', "N", 0, "Try N configurations, failed ones included (100)", 0},
        {"seed", 's', "S", 0, "Seed the search (0)", 0},
        {"batch", 'b', "B", 0, "Choose B configurations at a time (1)", 0},
        {}};
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "SPACE.csv[.gz]",
        .doc = "Tunes on a recorded space. Prints \"evaluation best_ms\" for each improvement, "
               "and last the best time in milliseconds."};
    arguments given = {.evaluations = 100, .batch = 1};
    argp_parse(&parser, argc, argv, 0, nullptr, &given);

    recording space;
    rafter_status status = read_recording(given.path, &space);
    if (status == RAFTER_OK)
        status = replay(&space, &given);
    if (status != RAFTER_OK)
        fprintf(stderr, "replay: %s\n", rf_error());
    free_recording(&space);
    return status == RAFTER_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
