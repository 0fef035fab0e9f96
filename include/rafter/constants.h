/* Compiling weights and other constants into a kernel's code: see docs/constants.md. */
#ifndef RAFTER_CONSTANTS_H
#define RAFTER_CONSTANTS_H

#include <rafter/status.h>
#include <stdbool.h>
#include <stdint.h>

enum { RAFTER_MAX_CONSTANTS = 1 << 23 }; /* in one array, zeros included */

/* Where the values enter the code. A level that the device lacks gives way to the one before it. */
typedef enum rafter_level {
    RAFTER_LEVEL_AUTO,   /* whichever the cost model finds cheapest */
    RAFTER_LEVEL_NONE,   /* they stay in memory */
    RAFTER_LEVEL_SOURCE, /* on any device */
    RAFTER_LEVEL_PTX,    /* through CUDA: a template's PTX is rewritten and assembled */
    RAFTER_LEVEL_CUBIN   /* on Hopper: a template's machine code is patched */
} rafter_level;

/* Zeroed, it gives the defaults. */
typedef struct rafter_constant_options {
    rafter_level level;
    int64_t expected_runs;   /* in all; 0 means a million */
    int64_t runs_per_update; /* of the values; 0 if they stay */
    bool in_background;      /* a portable kernel serves until each build has ended */
} rafter_constant_options;

/* Such as "ptx". NULL for a number that is no level. */
RAFTER_API const char *rafter_level_name(rafter_level level);

#endif
