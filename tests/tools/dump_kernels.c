/* Prints the source that a cascade and settings give, for compilers that have no device here. */
#include "host/cascade/scanner.h"
#include "tuner/planner.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: dump_kernels CASCADE SETTINGS\n", stderr);
        return 2;
    }
    rafter_device gpu = {.info = {.name = "a typical GPU",
                                  .type = RAFTER_DEVICE_GPU,
                                  .max_group_size = 1024,
                                  .local_bytes = 48 << 10},
                         .backend = &rf_opencl_backend};
    rafter_cascade *cascade;
    rf_source source = {0};
    rafter_status status = rafter_cascade_load(argv[1], &cascade);
    if (!status) {
        const rf_problem problem = rf_detect_problem(&gpu, cascade);
        rf_chosen chosen;
        status = rf_choose(&problem, argv[2], &chosen);
        if (!status)
            status = problem.operation->write_source(&problem, &chosen.configuration, &source);
    }
    fputs(status ? rafter_last_error() : source.text, status ? stderr : stdout);
    free(source.text);
    rafter_cascade_destroy(cascade);
    return status != RAFTER_OK;
}
