/* What planning and tuning share across operations.
 *
 * A configuration is text: an algorithm's name and its parameters, as in
 * "algorithm=groups rows=32 team=16". Tuning changes speed, never the result. */
#ifndef RAFTER_TUNE_H
#define RAFTER_TUNE_H

#include <rafter/device.h>

enum { RAFTER_CONFIGURATION_SIZE = 256, RAFTER_DEFAULT_BUDGET_SECONDS = 60 };

/* Zeroed, or NULL in its place, it gives the defaults. */
typedef struct rafter_plan_options {
    const char *configuration; /* settings that replace those which Rafter would choose */
} rafter_plan_options;

typedef enum rafter_origin {
    RAFTER_ORIGIN_DEFAULT,  /* the algorithm's own estimate for the device */
    RAFTER_ORIGIN_NEAREST,  /* a tuning of a similar problem, or from another driver or release */
    RAFTER_ORIGIN_SHIPPED,  /* Rafter's table for this device and problem */
    RAFTER_ORIGIN_DATABASE, /* the user's own tuning */
    RAFTER_ORIGIN_CALLER    /* rafter_plan_options changed it */
} rafter_origin;

/* What a plan runs with. */
typedef struct rafter_choice {
    char configuration[RAFTER_CONFIGURATION_SIZE];
    rafter_origin origin;
} rafter_choice;

typedef struct rafter_tune_report {
    char problem[RAFTER_CONFIGURATION_SIZE];       /* the class of problems that it serves */
    char configuration[RAFTER_CONFIGURATION_SIZE]; /* the fastest so far */
    int kernel_version;
    double seconds_before; /* one run, as planned before this search; 0 if that was rejected */
    double seconds_after;  /* one run, with `configuration` */
    double seconds_spent;
    int trials;
    int rejected; /* trials that did not build, did not run or gave a wrong result */
    bool stored;  /* not if it was discarded, or if fixed settings made it slower than before */
} rafter_tune_report;

/* Zeroed, or NULL in its place, it gives the defaults. */
typedef struct rafter_tune_options {
    double budget_seconds; /* no trial starts after this long; 0 means the default */
    const char *fixed;     /* settings that the search must keep */
    bool discard;          /* do not store the result in the tuning database */
    /* Called after each trial. Returning false ends the search, which keeps what it found. */
    bool (*progress)(const rafter_tune_report *so_far, void *context);
    void *context;
} rafter_tune_options;

/* How many tunings the user's database and the shipped tables hold for a device. */
RAFTER_API void rafter_count_tunings(const rafter_device_info *device, size_t *stored,
                                     size_t *shipped);

#endif
