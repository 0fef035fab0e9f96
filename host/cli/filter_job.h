/* The files and the device that `rafter filter` opens, and the filtering that they make. */
#ifndef RF_CLI_FILTER_JOB_H
#define RF_CLI_FILTER_JOB_H

#include "host/cli/filter_arguments.h"
#include "host/cli/photo/formats.h"

/* Starts zeroed but for its arguments. Once open, it points into itself. */
typedef struct filter_job {
    filter_arguments arguments;
    const picture_format *output_format; /* null unless a picture will be written */
    rafter_device *device;
    rafter_dense *kernel;
    rafter_samples image;
    bool is_picture;
    rafter_filtering filtering;
} filter_job;

/* Sets `output_format`, or finds that the output is a .npy file. Call it before opening. */
rafter_status choose_output_format(filter_job *job);

/* Also checks the shapes, and that `output_format` can hold the result. `output` is the file that
 * the command will write, or null. */
rafter_status open_filter_job(filter_job *job, const common_arguments *common, const char *output);

/* Gives the exit status. */
int close_filter_job(filter_job *job, rafter_status status);

/* Of the input or the output. */
size_t image_bytes(const filter_job *job, rafter_sample_type type);

#endif
