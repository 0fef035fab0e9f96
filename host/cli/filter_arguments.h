/* The options of `rafter filter`. */
#ifndef RF_CLI_FILTER_ARGUMENTS_H
#define RF_CLI_FILTER_ARGUMENTS_H

#include "host/cli/plan_arguments.h"

extern const char *const sample_type_names[]; /* by rafter_sample_type */

typedef struct filter_arguments {
    plan_arguments plan;
    const char *image_path, *kernel_path;
    rafter_border border;
    float delta;
    bool has_anchor, has_output_type;
    rafter_point anchor;
    rafter_sample_type output_type;
} filter_arguments;

/* Ends the program after a usage error. */
filter_arguments parse_filter_arguments(int argc, char **argv, const char *help,
                                        const struct argp *others, void *other_arguments);

#endif
