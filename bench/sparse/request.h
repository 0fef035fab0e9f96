/* The command line of the sparse benchmarks. */
#ifndef BENCH_SPARSE_REQUEST_H
#define BENCH_SPARSE_REQUEST_H

#include <rafter/roofline.h>

enum { MOST_LISTED = 24 };

typedef struct request {
    bool layers; /* the suite */
    const char *device;
    bool types[2]; /* by rafter_arithmetic */
    size_t vectors[MOST_LISTED], vectors_count;
    const char *settings[MOST_LISTED];
    size_t settings_count;
    double tune_seconds;
    bool quick, no_peers;
    char **names; /* of matrices and sets, up to a NULL */
} request;

/* Wrong usage ends the program. */
request parse_request(int argc, char **argv);

#endif
