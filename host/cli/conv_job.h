/* The files and the device that `rafter conv` opens, and the convolution that they make. */
#ifndef RF_CLI_CONV_JOB_H
#define RF_CLI_CONV_JOB_H

#include "host/cli/conv_arguments.h"

/* Starts zeroed but for its arguments. Once open, it points into itself. */
typedef struct conv_job {
    conv_arguments arguments;
    rafter_device *device;
    rafter_shape shapes[CONV_FILE_COUNT], y_shape;
    rafter_dense *arrays[CONV_FILE_COUNT];
    rafter_convolution convolution;
    rafter_layer pointwise;
    rafter_conv_options options;
} conv_job;

/* Also checks that the shapes fit one another and the device. `output` is the file that the command
 * will write, or null. */
rafter_status open_conv_job(conv_job *job, const common_arguments *common, const char *output);

/* Gives the exit status. */
int close_conv_job(conv_job *job, rafter_status status);

size_t tensor_bytes(const rafter_shape *shape);

#endif
