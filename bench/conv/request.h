/* The command line of bench_conv_cpu. */
#ifndef BENCH_CONV_REQUEST_H
#define BENCH_CONV_REQUEST_H

#include <stdbool.h>
#include <stddef.h>

enum { MOST_LISTED = 8 };

typedef struct request {
    const char *device, *layers_path, *only;
    int batches[MOST_LISTED];
    size_t batch_count;
    const char *settings[MOST_LISTED];
    size_t settings_count;
    bool no_peers;
    const char *const *suites; /* up to a NULL */
} request;

/* Wrong usage ends the program. */
request parse_request(int argc, char **argv);

#endif
