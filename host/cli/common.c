#include "base/array.h"
#include "host/cli/cli.h"
#include "host/cli/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { OPTION_DEVICE = 0x100, OPTION_JSON };

static error_t parse_common(int key, char *value, struct argp_state *state) {
    common_arguments *arguments = state->input;
    switch (key) {
    case OPTION_DEVICE:
        arguments->device = value;
        return 0;
    case OPTION_JSON:
        arguments->json = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option common_options[] = {
    {"device", OPTION_DEVICE, "SPEC", 0,
     "An index, cuda, opencl, cpu, gpu or part of a name (default: $RAFTER_DEVICE, else the best)",
     0},
    {"json", OPTION_JSON, nullptr, 0, "Print JSON, one object to a line", 0},
    {},
};

const struct argp common_argp = {.options = common_options, .parser = parse_common};

void parse_command(int argc, char **argv, const char *help, struct argp own,
                   const struct argp *others, void *arguments) {
    own.doc = help;
    own.children = (struct argp_child[]){{.argp = others}, {}};
    argp_parse(&own, argc, argv, 0, nullptr, arguments);
}

rafter_status from_library(rafter_status status) {
    return status ? RF_FAIL(status, "%s", rafter_last_error()) : RAFTER_OK;
}

int exit_status(rafter_status status) {
    clear_progress();
    if (status)
        fprintf(stderr, "rafter: %s\n", rf_error());
    return status == RAFTER_ERROR_ARGUMENT ? EXIT_USAGE : status ? EXIT_FAILURE : EXIT_SUCCESS;
}

void note_fallback(const common_arguments *arguments, const rafter_device *device) {
    if (arguments->device || getenv("RAFTER_DEVICE") ||
        rafter_device_describe(device)->type != RAFTER_DEVICE_CPU)
        return;
    const char *advice = rafter_device_advice();
    if (advice)
        fprintf(stderr, "rafter: using the CPU (--device cpu hides this note). %s\n", advice);
}

rafter_status open_device(const common_arguments *arguments, rafter_device **device) {
    RF_TRY(from_library(rafter_device_open(arguments->device, device)));
    note_fallback(arguments, *device);
    return RAFTER_OK;
}

double parse_number(const struct argp_state *state, const char *option, const char *text) {
    char *end;
    const double number = strtod(text, &end);
    if (end == text || *end || !isfinite(number))
        argp_error(state, "%s needs a number, not \"%s\"", option, text);
    return number;
}

long parse_count(const struct argp_state *state, const char *option, const char *text, long least,
                 long most) {
    const double number = parse_number(state, option, text);
    if (number < (double)least || number != floor(number))
        argp_error(state, "%s needs a whole number of %ld or more, not \"%s\"", option, least,
                   text);
    if (number > (double)most)
        argp_error(state, "%s needs a whole number of at most %ld, not \"%s\"", option, most, text);
    return (long)number;
}

int parse_choice(const struct argp_state *state, const char *option, const char *text,
                 const char *const names[]) {
    char list[128] = "";
    for (int i = 0; names[i]; i++) {
        if (strcasecmp(text, names[i]) == 0)
            return i;
        const size_t length = strlen(list);
        snprintf(list + length, sizeof list - length, "%s%s",
                 i == 0         ? ""
                 : names[i + 1] ? ", "
                                : " or ",
                 names[i]);
    }
    argp_error(state, "%s is %s, not \"%s\"", option, list, text);
    return 0;
}

bool read_pair(const char *text, const char *separators, int pair[2]) {
    for (int i = 0; i < 2; i++) {
        char *end;
        const long number = strtol(text, &end, 10);
        const bool ends_well = i == 0 ? *end && strchr(separators, *end) : !*end;
        if (end == text || !ends_well || number < 0 || number > INT_MAX)
            return false;
        pair[i] = (int)number;
        text = end + 1;
    }
    return true;
}

void print_json(FILE *out, json_t *value) {
    json_dumpf(value, out, JSON_REAL_PRECISION(6));
    fputc('\n', out);
    json_decref(value);
}
