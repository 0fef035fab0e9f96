/* What `rafter spmv` is asked for, and the files and the device that it opens for that. */
#ifndef RF_CLI_SPMV_JOB_H
#define RF_CLI_SPMV_JOB_H

#include "host/cli/plan_arguments.h"

typedef struct spmv_job {
    plan_arguments plan;
    const char *matrix_path;
    const char *x_path; /* or null */
    rafter_arithmetic type;
    rafter_spmv_options options;

    rafter_device *device;
    rafter_matrix *matrix;
    rafter_dense *x; /* null stands for ones */
    rafter_shape x_shape, y_shape;
} spmv_job;

/* Ends the program after a usage error. */
spmv_job parse_spmv_job(int argc, char **argv, const char *help, const struct argp *others,
                        void *other_arguments);

/* Also checks that the sizes fit one another and the device. `output` is the file that the command
 * will write, or null. */
rafter_status open_spmv_job(spmv_job *job, const common_arguments *common, const char *output);

/* Gives the exit status. */
int close_spmv_job(spmv_job *job, rafter_status status);

/* Of x or y. */
size_t operand_bytes(const spmv_job *job, const rafter_shape *shape);

#endif
