/* The options of `rafter conv`. */
#ifndef RF_CLI_CONV_ARGUMENTS_H
#define RF_CLI_CONV_ARGUMENTS_H

#include "host/cli/plan_arguments.h"

typedef enum conv_file {
    CONV_X,
    CONV_WEIGHTS,
    CONV_BIAS,
    CONV_POINTWISE,
    CONV_POINTWISE_BIAS,
    CONV_FILE_COUNT
} conv_file;

typedef struct conv_arguments {
    plan_arguments plan;
    const char *paths[CONV_FILE_COUNT]; /* null for those that are not given */
    rafter_layer layer, pointwise;      /* without their sizes and values */
    rafter_tensor_layout layout;
    bool allows_tf32;
    rafter_constant_options constants;
} conv_arguments;

/* Ends the program after a usage error. */
conv_arguments parse_conv_arguments(int argc, char **argv, const char *help,
                                    const struct argp *others, void *other_arguments);

#endif
