#include "host/cli/plan_arguments.h"

#include <stdlib.h>

static void add_settings(const struct argp_state *state, const char *name, const char *value,
                         char **settings) {
    char *earlier = *settings;
    if (asprintf(settings, "%s%s%s%s", earlier ? earlier : "", earlier ? " " : "", name, value) < 0)
        argp_failure(state, EXIT_FAILURE, ENOMEM, "%s", value);
    free(earlier);
}

error_t parse_plan_option(int key, const char *value, struct argp_state *state,
                          plan_arguments *arguments) {
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = arguments->others;
    else if (key == 'o')
        arguments->output_path = value;
    else if (key == OPTION_ALGORITHM || key == OPTION_CONFIG)
        add_settings(state, key == OPTION_ALGORITHM ? "algorithm=" : "", value,
                     &arguments->settings);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}
