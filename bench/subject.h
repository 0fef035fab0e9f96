/* One of Rafter's own problems, as a benchmark's command line names it. Any failure ends the
 * program. */
#ifndef BENCH_SUBJECT_H
#define BENCH_SUBJECT_H

#include "host/cascade/workload.h"

#include <argp.h>
#include <rafter/kernel.h>

/* Starts zeroed, and must not move. */
typedef struct subject {
    const char *spec, *cascade_name, *photo;
    char *sizes;

    rf_problem problem;
    rf_task task;
    rafter_kernel *kernel;
    rafter_cascade *cascade;
    rf_detect_sample sample;
} subject;

/* Its input is a subject. */
extern const struct argp subject_argp;

void open_subject(subject *s, rafter_device *device);
void close_subject(subject *s);

#endif
