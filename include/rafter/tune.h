/* What planning and tuning share across operations.
 *
 * A configuration is text: an algorithm's name and its parameters, as in
 * "algorithm=groups rows=32 team=16". Tuning changes speed, never the result. */
#ifndef RAFTER_TUNE_H
#define RAFTER_TUNE_H

#include <rafter/device.h>
#include <signal.h>

enum {
    RAFTER_CONFIGURATION_SIZE = 1024,
    RAFTER_NAME_SIZE = 128,
    RAFTER_DEFAULT_BUDGET_SECONDS = 60
};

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
    char source[RAFTER_CONFIGURATION_SIZE]; /* the problem and device of the tuning taken, or "" */
} rafter_choice;

typedef enum rafter_outcome {
    RAFTER_TRIAL_GOOD,
    RAFTER_TRIAL_BUILD_FAILED,
    RAFTER_TRIAL_RUN_FAILED,
    RAFTER_TRIAL_WRONG,
    RAFTER_TRIAL_OUT_OF_BOUNDS,
    RAFTER_TRIAL_CRASHED,
    RAFTER_TRIAL_TIMED_OUT,
    RAFTER_TRIAL_IMPOSSIBLE_TIME,
    RAFTER_OUTCOME_COUNT
} rafter_outcome;

/* A few words, such as "timed out". */
RAFTER_API const char *rafter_outcome_name(rafter_outcome outcome);

/* The strings last only for the call that is given them. */
typedef struct rafter_trial {
    const char *configuration;
    rafter_outcome outcome;
    const char *cause; /* of a rejection; with a failed build, its log */
    double seconds;    /* of one run, if it is good */
} rafter_trial;

typedef enum rafter_ending {
    RAFTER_ENDED_BY_BUDGET, /* of seconds or of trials */
    RAFTER_ENDED_AT_ROOF,   /* the roofline shows that no untried configuration can win */
    RAFTER_ENDED_COMPLETE,  /* every configuration was tried */
    RAFTER_ENDED_BY_CALLER
} rafter_ending;

/* Times of runs are those of the device's work alone. */
typedef struct rafter_tune_report {
    char problem[RAFTER_CONFIGURATION_SIZE];       /* the class of problems that it serves */
    char configuration[RAFTER_CONFIGURATION_SIZE]; /* the fastest so far */
    int kernel_version;
    double seconds_before; /* one run, as planned before this search; 0 if that was rejected */
    double seconds_after;  /* one run, with `configuration` */
    double seconds_spent;
    int trials;
    int rejected; /* trials with any outcome but a good one */
    bool stored;  /* not if it was discarded, or if fixed settings made it slower than before */
    char operation[RAFTER_NAME_SIZE];
    int outcomes[RAFTER_OUTCOME_COUNT];
    int earlier_trials;     /* of the searches that this one goes on from */
    int ruled_out;          /* configurations that the roofline made it needless to build */
    double share_of_roof;   /* of `configuration`; 0 if no cost is declared */
    double share_of_budget; /* that is spent, from 0 to 1 */
    rafter_ending ending;
    bool cost_is_overstated; /* a verified run beat the roof, so nothing more was ruled out */
} rafter_tune_report;

/* Zeroed, or NULL in its place, it gives the defaults. */
typedef struct rafter_tune_options {
    double budget_seconds; /* no trial starts after this long; 0 means the default */
    const char *fixed;     /* settings that the search must keep */
    bool discard;          /* store no tuning, and neither resume a search nor record this one */
    /* Called after each trial. Returning false ends the search, which keeps what it found. */
    bool (*progress)(const rafter_tune_report *so_far, void *context);
    void *context;
    void (*on_trial)(const rafter_trial *trial, void *context); /* called before `progress` */
    const volatile sig_atomic_t *stop; /* once it is not 0, the search ends within moments */
    int max_trials;         /* new ones; 0 for no limit. With one, the default budget is endless */
    int workers;            /* processes that build at once; 0 for one to a core, up to 8 */
    double timeout_seconds; /* to verify or time one candidate; 0 follows the good ones' times */
    bool cumulative;        /* the time of earlier searches of this problem counts as spent */
    const char *results_file; /* gets every trial, in the T4 format */
} rafter_tune_options;

/* The standard set: problems of every operation, to tune a new device on without data of one's own.
 * The name of the one at `index`, or NULL past the end. */
RAFTER_API const char *rafter_standard_problem(size_t index);

/* RAFTER_ERROR_FILE if it needs a file that is not installed. */
RAFTER_API rafter_status rafter_standard_tune(rafter_device *device, size_t index,
                                              const rafter_tune_options *options,
                                              rafter_tune_report *report);

/* How many tunings the user's database and the shipped tables hold for a device. */
RAFTER_API void rafter_count_tunings(const rafter_device_info *device, size_t *stored,
                                     size_t *shipped);

#endif
