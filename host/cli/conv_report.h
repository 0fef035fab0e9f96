/* What `rafter conv` and `rafter filter` print. */
#ifndef RF_CLI_CONV_REPORT_H
#define RF_CLI_CONV_REPORT_H

#include "host/cli/cli.h"

typedef struct written_array {
    const char *path;
    const rafter_shape *shape;
    const char *type;
} written_array;

void print_conv_result(const rafter_device *device, const rafter_conv_summary *summary,
                       written_array output, bool as_json);

/* Also draws it. */
rafter_status print_conv_explanation(const explain_arguments *explaining,
                                     const rafter_device *device,
                                     const rafter_conv_explanation *explanation);

#endif
