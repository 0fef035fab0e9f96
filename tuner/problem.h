/* How an operation describes itself to the tuner, which knows no operation. */
#ifndef RF_PROBLEM_H
#define RF_PROBLEM_H

#include "platforms/device.h"

#include <rafter/roofline.h>

constexpr int RF_MAX_PARAMETERS = 48;
constexpr int RF_MAX_VALUES = 1024;
constexpr int RF_MAX_TRAITS = 24;

typedef struct rf_problem rf_problem;

typedef struct rf_parameter {
    const char *name;
    size_t count;
    const int *values;
    const char *const *labels; /* if not null, the values only number these, from 0 */
} rf_parameter;

#define RF_PARAMETER(name, ...) \
    {name, RF_COUNT(((int[]){__VA_ARGS__})), (const int[]){__VA_ARGS__}, nullptr}
#define RF_SWITCH(name) RF_PARAMETER(name, 0, 1)

/* What one run of a configuration asks of the device. Amounts are totals; 0 means not known. */
typedef struct rf_cost {
    /* For the roofline: what it cannot do without. */
    double bytes; /* to and from global memory */
    double operations;
    rafter_arithmetic arithmetic;
    bool mostly_reads;
    bool is_assumed; /* then those are no bounds */

    /* For the performance model: what it really does. */
    double cache_bytes;        /* that groups fetch and store, counted again for each group */
    double coalescing;         /* the share of each 32 bytes that the worst access uses */
    double local_bytes;        /* that work-items move through local memory or the nearest cache */
    double bank_conflicts;     /* how many times as long those take */
    double instructions;       /* of all work-items, for all purposes */
    double lane_use;           /* the share of the lanes in lockstep that work */
    double round_trips;        /* to global memory, that a group waits for one after the other */
    double serial_round_trips; /* the like, that the run waits for with the device nearly idle */
    double launches, groups, group_size;
    double registers;         /* of a work-item */
    double group_local_bytes; /* that a group holds */
} rf_cost;

typedef struct rf_algorithm rf_algorithm;

/* values[i] belongs to the algorithm's parameters[i]. */
typedef struct rf_configuration {
    const rf_algorithm *algorithm;
    int values[RF_MAX_PARAMETERS];
} rf_configuration;

/* Each function learns whose it is, so algorithms can share them. */
struct rf_algorithm {
    const char *name; /* null for an operation's only one */
    const rf_parameter *parameters;
    size_t parameter_count;
    /* Whether it can be the fastest here; if null, it always can. The others are not searched, and
     * only serve as spares. */
    bool (*suits)(const rf_problem *problem, const rf_algorithm *algorithm);
    /* Fills in good values for a device that nobody has tuned. */
    void (*estimate)(const rf_problem *problem, rf_configuration *configuration);
    /* The constraint that the values break, or null. */
    const char *(*objection)(const rf_problem *problem, const rf_configuration *configuration);
    /* On the problem's sample. */
    rf_cost (*cost)(const rf_problem *problem, const rf_configuration *configuration);
};

typedef struct rf_operation {
    const char *name;
    int kernel_version; /* raised when a change of the kernels outdates stored timings */
    const rf_algorithm *const *algorithms;
    size_t algorithm_count;
    /* May be null. Of the algorithms' estimates the one that looks fastest, which is tried first.
     */
    rf_configuration (*favourite)(const rf_problem *problem);
    /* The caller frees source->text. */
    rafter_status (*write_source)(const rf_problem *problem, const rf_configuration *configuration,
                                  rf_source *source);
    /* The plan borrows `module`. RAFTER_ERROR_UNSUPPORTED means that the built kernels refuse
     * groups of this size. */
    rafter_status (*instantiate)(const rf_problem *problem, const rf_configuration *configuration,
                                 rf_module *module, void **plan);
    void (*destroy)(void *plan);
    /* A configuration may be right only for the problem that it was verified on. */
    bool distrusts_near_tunings;
} rf_operation;

/* Problems with equal traits share a tuning; `weight` is the trait's say in which are near. */
typedef struct rf_trait {
    const char *name;
    long value;
    double weight;
} rf_trait;

struct rf_problem {
    const rf_operation *operation;
    rafter_device *device;
    const void *subject;            /* the operation's own */
    rf_trait traits[RF_MAX_TRAITS]; /* up to a null name */
    int group_halvings;             /* the planner's, after built kernels refused their groups */
    const void *sample;             /* the operation's own: the data that it is tuned on */
};

static inline bool rf_suits(const rf_problem *problem, const rf_algorithm *algorithm) {
    return !algorithm->suits || algorithm->suits(problem, algorithm);
}

static inline const char *rf_objection(const rf_problem *problem,
                                       const rf_configuration *configuration) {
    return configuration->algorithm->objection(problem, configuration);
}

static inline rf_cost rf_cost_of(const rf_problem *problem, const rf_configuration *configuration) {
    return configuration->algorithm->cost(problem, configuration);
}

/* The largest work-group that an algorithm may ask for. */
static inline int rf_group_limit(const rf_problem *problem) {
    return (int)RF_MIN(problem->device->info.max_group_size >> problem->group_halvings, INT_MAX);
}

#endif
