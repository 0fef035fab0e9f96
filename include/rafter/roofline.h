/* A device's roofline, and where a configuration stands under it.
 *
 * Bandwidths are in bytes a second, reads and writes together. Rates are in operations a second,
 * where a multiply-add counts as two. */
#ifndef RAFTER_ROOFLINE_H
#define RAFTER_ROOFLINE_H

#include <rafter/tune.h>

typedef enum rafter_bound { RAFTER_MEMORY_BOUND, RAFTER_COMPUTE_BOUND } rafter_bound;

typedef enum rafter_arithmetic { RAFTER_F32, RAFTER_F64, RAFTER_INTEGER } rafter_arithmetic;

typedef enum rafter_chain {
    RAFTER_THRESHOLD_CHAIN, /* optimisations that pay until a threshold is met */
    RAFTER_TRADE_OFF_CHAIN  /* those that buy one resource with another */
} rafter_chain;

/* What is left of a roof without one optimisation. The strings are constants. */
typedef struct rafter_ceiling {
    const char *optimisation; /* such as "coalescing" */
    const char *lack;         /* such as "uncoalesced" */
    const char *advice;
    rafter_bound roof;
    rafter_chain chain;
    double height; /* a bandwidth under the memory roof; an f32 rate under the compute roof */
    double share_of_roof;
} rafter_ceiling;

enum { RAFTER_CEILING_COUNT = 12 };

typedef struct rafter_roofline {
    double global_bandwidth;             /* of a copy */
    double read_bandwidth;               /* of reads alone */
    double cache_bandwidth, cache_bytes; /* of the last level */
    double local_bandwidth;
    double rates[3];       /* by rafter_arithmetic; 0 where the device has no f64 */
    double launch_seconds; /* of an empty kernel, among others back to back */
    rafter_ceiling ceilings[RAFTER_CEILING_COUNT]; /* by roof, then chain, then height */
} rafter_roofline;

/* The stored roofline. The first call for a device and driver, or one with `measure_again`, takes
 * some seconds to measure it, and stores it if it can. */
RAFTER_API rafter_status rafter_device_roofline(rafter_device *device, bool measure_again,
                                                rafter_roofline *roofline);

typedef enum rafter_cost_standing {
    RAFTER_COST_DECLARED,
    RAFTER_COST_BYTES_ASSUMED, /* each argument is taken to move once */
    /* With these two there is no diagnosis, and `next_step` asks for a right cost: */
    RAFTER_COST_MISSING,
    RAFTER_COST_OVERSTATED /* the run beat the roof */
} rafter_cost_standing;

/* What the compiler gave each work-item. Only CUDA tells; elsewhere all are 0. */
typedef struct rafter_usage {
    int registers;
    int spill_store_bytes, spill_load_bytes; /* in the code, for want of registers */
    int stack_bytes; /* in memory: spills, and arrays with unknown indices */
} rafter_usage;

typedef struct rafter_explanation {
    char operation[RAFTER_NAME_SIZE];
    char problem[RAFTER_CONFIGURATION_SIZE];
    rafter_choice choice;
    double seconds;           /* of one run on the device, measured now, after it was verified */
    double predicted_seconds; /* by the performance model, without this measurement */
    int calibration_runs;     /* earlier trials of other configurations that the model saw: 0-3 */

    double bytes, operations; /* that one run cannot do without */
    rafter_cost_standing cost;
    rafter_arithmetic arithmetic;
    double roof_bandwidth, roof_rate; /* the two roofs that apply */
    bool fits_in_cache;               /* then the cache's bandwidth is the memory roof */
    rafter_bound bound;
    double share_of_roof;

    const char *busiest;   /* the resource that the model finds most in demand */
    int nearest_ceiling;   /* an index into the roofline's; -1 if none is left above */
    const char *next_step; /* a constant */
    char next_setting[RAFTER_CONFIGURATION_SIZE]; /* an untried change that looks faster, or "" */
    double next_seconds;                          /* its predicted time */
    rafter_roofline roofline;
    rafter_usage usage; /* the most of any of its kernels */
} rafter_explanation;

#endif
