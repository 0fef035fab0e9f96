/* The arguments of `rafter detect`, also after `tune` and `explain`. */
#ifndef RF_DETECT_ARGUMENTS_H
#define RF_DETECT_ARGUMENTS_H

#include "host/cli/cli.h"

typedef struct detect_arguments {
    char **paths;
    size_t path_count;
    const char *cascade;
    rafter_detect_options options;
    const char *configuration; /* or null, as is: */
    const char *draw_folder;
} detect_arguments;

/* Parses the command line, with `others` for the options of its own command, which fill
 * `other_arguments`. Ends the program on wrong usage. */
detect_arguments parse_detect_arguments(int argc, char **argv, const char *help,
                                        const struct argp *others, void *other_arguments);

#endif
