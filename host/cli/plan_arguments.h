/* The options that the commands share which run one plan and write its result. */
#ifndef RF_CLI_PLAN_ARGUMENTS_H
#define RF_CLI_PLAN_ARGUMENTS_H

#include "host/cli/cli.h"

/* Each command lists these and -o among its own options, with its own help. */
enum { OPTION_ALGORITHM = 0x180, OPTION_CONFIG };
#define CONFIG_HELP "Settings to hold fixed, as rafter explain prints them"

typedef struct plan_arguments {
    void *others;            /* the options of the command that it follows */
    const char *output_path; /* or null */
    char *settings; /* of --algorithm and --config together, or null; the caller frees it */
} plan_arguments;

/* For the keys that a command's own parser does not know. */
error_t parse_plan_option(int key, const char *value, struct argp_state *state,
                          plan_arguments *arguments);

#endif
