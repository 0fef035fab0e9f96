/* What each launch of a scheme has to do, counted from its blocking. */
#ifndef RF_CONV_WORK_H
#define RF_CONV_WORK_H

#include "host/conv/scheme.h"

/* Kernels whose counts the model weighs alike. */
typedef enum rf_work_kind {
    RF_DIRECT_WORK,
    RF_DEPTHWISE_WORK,
    RF_GEMM_WORK,
    RF_FUSED_GEMM_WORK,
    RF_FILTER_WORK,
    RF_STAGED_WORK,
    RF_TRANSFORM_WORK,
    RF_TENSOR_WORK,
    RF_FUSED_DIRECT_WORK,
    RF_FUSED_WINOGRAD_WORK,
    RF_LISTS_WORK,
    RF_CONSTANTS_WORK
} rf_work_kind;

typedef struct rf_work {
    double launches; /* of this kind, in one run; all else is of one launch */
    double groups, group_size;
    double local_bytes; /* that a group holds */
    /* Of one work-item: */
    double registers;
    double products; /* instructions that multiply and add */
    double code;     /* of those, how many are written out */
    double others;   /* instructions */
    double lines;    /* on a GPU, turns that its warp takes of the nearest cache; on a CPU, loads */
    double trips;    /* to global memory, one after the other */
    /* Cycles in which a unit does nothing else: */
    double group_delay; /* for each group */
    double wave_delay;  /* once for all the groups that it holds at a time */
    /* Of the launch: */
    double cache_bytes;  /* that groups fetch and store */
    double bytes;        /* that are distinct */
    double loaded_bytes; /* of the input, that work-items ask for */
    double tile_use;     /* the share of the tiles' outputs that exist */
    rf_work_kind kind;
} rf_work;

constexpr int RF_MAX_WORKS = 3;

/* The main kernel comes first. Gives the count. Not for a block in parts. */
size_t rf_work_of(const rf_problem *problem, const rf_conv_scheme *scheme,
                  rf_work works[RF_MAX_WORKS]);

/* The share of the weights that are not zero; with Winograd, once transformed, but for chance. */
double rf_transformed_density(const rf_conv_job *job, const rf_conv_scheme *scheme);

#endif
