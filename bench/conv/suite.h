/* What the tables of filters and of layers have in common. */
#ifndef BENCH_CONV_SUITE_H
#define BENCH_CONV_SUITE_H

#include "bench/conv/request.h"
#include "bench/table.h"
#include "bench/testbed.h"

#include <rafter/conv.h>

typedef struct suite {
    const request *request;
    const testbed *bed;
    rafter_roofline roofline;
    table table;
    int failures;
} suite;

/* Without a right result there are no seconds. */
typedef struct timing {
    double seconds;
    char note[RAFTER_NAME_SIZE];
    double planning_seconds;     /* Rafter's only */
    rafter_conv_summary summary; /* Rafter's only */
} timing;

void run_filters(suite *s);
void run_layers(suite *s, const char *name);

/* Reports and counts a failure, and gives the timing that stands for it. */
timing failure(suite *s, const char *problem, const char *who, const char *cause);

timing faster(timing a, timing b);

/* The cell "NAME, µs", and the same for a plan with further settings. */
void add_time(suite *s, const char *name, const timing *t);
void add_further_time(suite *s, const char *settings, const timing *t);

/* The last cells of a row. `operations` are those of the definition. */
void end_with_plan(suite *s, const timing *ours, double rival_seconds, double bytes,
                   double operations);

#endif
