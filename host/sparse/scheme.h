/* A configuration of any sparse algorithm, in the terms of its kernels, and what it comes to on a
 * matrix. docs/sparse.md says what each parameter does. */
#ifndef RF_SPARSE_SCHEME_H
#define RF_SPARSE_SCHEME_H

#include "host/sparse/job.h"

constexpr int RF_WARP = 32;
constexpr int RF_LARGEST_GROUP = 1 << RF_MAX_TILE_BITS;
constexpr int RF_WIDEST_LOAD = 16; /* bytes, on a GPU */
constexpr int RF_WIDEST_WINDOW = 1 << 20;
constexpr int RF_LONGEST_RUN = 4096;

/* With a group's sums, most of these just fill a size of local memory that GPUs offer. */
#define RF_HOT_COUNTS 0, 256, 4096, 8192, 11264, 15360, 19456, 23552, 31744, 39936, RF_MAX_HOT

/* By the file of cl-kernels/sparse/ that multiplies. */
typedef enum rf_method {
    RF_BY_ROWS,
    RF_BY_PATH,
    RF_BY_DENSE_ROWS,
    RF_BY_MERGED, /* from here on they read the merged format */
    RF_BY_SIMD,
    RF_BY_DENSE,
    RF_METHOD_COUNT
} rf_method;

/* The ways in which the merged format moves fewer bytes. */
typedef struct rf_savings {
    int columns, values; /* codings of records.h */
    int block, hot;
} rf_savings;

typedef struct rf_scheme {
    rf_method method;
    int group;
    int team;           /* work-items that share a row, or a piece's strip of x */
    int run;            /* rows or slices that a work-item takes in turn */
    int spread, repeat; /* a work-item's columns of a dense x: so many vectors of such a length */
    int depth;
    /* The merged format: */
    rf_savings savings;
    int window, lanes;
    int width, batch;
    int persistent;                   /* groups for each compute unit */
    int registers;                    /* of a work-item; 0 leaves them to the compiler */
    int ahead, even, stream, overlap; /* 0 or 1 */
} rf_scheme;

/* With the values that leave each field without effect. */
static inline rf_scheme rf_neutral_scheme(rf_method method) {
    return (rf_scheme){method,      .group = 1,  .team = 1,  .run = 1,
                       .spread = 1, .repeat = 1, .depth = 1, .savings.block = 1,
                       .lanes = 1,  .width = 1,  .batch = 1};
}

/* The pieces of the merged format in a tile, and in a slice. */
static inline int rf_tile(const rf_scheme *scheme) {
    return RF_MAX(scheme->group / scheme->team, 1) * scheme->lanes;
}

static inline int rf_height(const rf_scheme *scheme) {
    return RF_MIN(rf_tile(scheme), RF_MAX(RF_WARP / scheme->team, 1));
}

static inline bool rf_is_merged(const rf_scheme *scheme) {
    return scheme->method >= RF_BY_MERGED;
}

static inline bool rf_splits_rows(const rf_sparse_job *job, const rf_scheme *scheme) {
    return rf_is_merged(scheme) &&
           job->census.survey.longest > (uint32_t)(scheme->depth * scheme->savings.block);
}

/* Work-items that divide the entries of a row of CSR among them. */
static inline int rf_row_sharers(const rf_scheme *scheme) {
    return scheme->method == RF_BY_ROWS ? scheme->team : 1;
}

/* The groups that share each tile of rows, side by side along a dense x. */
static inline size_t rf_strips(const rf_scheme *scheme, uint32_t vectors) {
    const int strip = scheme->team * scheme->repeat * scheme->spread;
    return vectors > 1 ? rf_divide_up(vectors, (size_t)strip) : 1;
}

/* Work-items that add up what a giant row's tiles leave. */
static inline int rf_partials_team(const rf_scheme *scheme) {
    return scheme->method == RF_BY_MERGED ? RF_MIN(scheme->group, RF_WARP) : 1;
}

/* An estimate of the merged format, from the census alone. Steps count blocks. */
typedef struct rf_outline {
    double pieces;
    double most_steps; /* of a piece */
    double steps;      /* of all pieces, with their padding */
    bool has_giants;
} rf_outline;

rf_outline rf_outline_of(const rf_sparse_job *job, const rf_scheme *scheme);

/* As an rf_algorithm's. */
const char *rf_object_to_scheme(const rf_problem *problem, rf_scheme scheme);
rf_cost rf_scheme_cost(const rf_problem *problem, rf_scheme scheme);

/* Of the matrix, that a run is expected to read. */
double rf_scheme_bytes(const rf_sparse_job *job, rf_scheme scheme);

/* The local memory that a group holds. */
size_t rf_scheme_local_bytes(const rf_sparse_job *job, const rf_scheme *scheme);

/* Whether narrow columns must count from a base of each slice's own. */
static inline bool rf_needs_bases(const rf_csr *matrix, const rf_scheme *scheme) {
    return scheme->savings.columns == RF_NARROW &&
           matrix->columns / (uint32_t)scheme->savings.block > RF_NARROW_NONE;
}

#endif
