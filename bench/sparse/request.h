/* The command line of the sparse benchmarks. */
#ifndef BENCH_SPARSE_REQUEST_H
#define BENCH_SPARSE_REQUEST_H

#include "bench/lists.h"

#include <rafter/roofline.h>

typedef struct request {
    bool layers; /* the suite */
    const char *device;
    bool types[2]; /* by rafter_arithmetic */
    number_list vectors;
    text_list settings;
    double tune_seconds;
    bool quick, no_peers;
    char **names; /* of matrices and sets, up to a null */
} request;

/* Wrong usage ends the program. */
request parse_request(int argc, char **argv);

#endif
