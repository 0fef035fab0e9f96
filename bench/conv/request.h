/* The command line of bench_conv_cpu. */
#ifndef BENCH_CONV_REQUEST_H
#define BENCH_CONV_REQUEST_H

#include "bench/lists.h"

typedef struct request {
    const char *device, *layers_path, *only;
    number_list batches;
    text_list settings;
    bool no_peers;
    const char *const *suites; /* up to a null */
} request;

/* Wrong usage ends the program. */
request parse_request(int argc, char **argv);

#endif
