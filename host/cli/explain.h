/* What a command needs to be explained. */
#ifndef RF_CLI_EXPLAIN_H
#define RF_CLI_EXPLAIN_H

#include "host/cli/cli.h"

struct explain_arguments {
    common_arguments common;
    const char *svg_file; /* or null */
    bool measure_again;
};

/* The options of `rafter explain`, which may also follow the command that it explains. */
extern const struct argp explain_argp;

/* Checks the output file, and sees to it that the device has a roofline. */
rafter_status start_explaining(const explain_arguments *arguments, rafter_device *device);

/* Also draws it. With --json, it adds the members of `more`, if that is not null, and releases it.
 */
rafter_status print_explanation(const explain_arguments *arguments, const rafter_device *device,
                                const rafter_explanation *explanation, json_t *more);

#endif
