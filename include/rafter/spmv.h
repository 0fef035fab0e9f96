/* Products of a sparse matrix with a vector or a dense matrix: see docs/sparse.md.
 *
 * A plan serves one thread, and one queue, at a time. */
#ifndef RAFTER_SPMV_H
#define RAFTER_SPMV_H

#include <rafter/matrix.h>

typedef struct rafter_spmv rafter_spmv;

enum { RAFTER_MAX_SPMV_VECTORS = 1 << 24 };

/* Zeroed, or NULL in its place, it gives the defaults. */
typedef struct rafter_spmv_options {
    const char *configuration; /* settings that replace those which Rafter would choose */
    bool transpose;
    int64_t vectors;       /* x and y are matrices of so many columns, stored by rows; 0 means 1 */
    int64_t expected_runs; /* decides how much conversion is worth it; 0 means many */
    bool values_change;    /* makes rafter_spmv_set_values cheap */
} rafter_spmv_options;

/* The plan has its own copy of the matrix when this returns. */
RAFTER_API rafter_status rafter_spmv_plan(rafter_device *device, const rafter_matrix *matrix,
                                          const rafter_spmv_options *options, rafter_spmv **plan);
RAFTER_API void rafter_spmv_destroy(rafter_spmv *plan);

/* Queues y = alpha·A·x + beta·y. With a beta of 0, y is not read. The buffers are made with one
 * device handle, do not overlap, and hold exactly the vectors, in the matrix's type. */
RAFTER_API rafter_status rafter_spmv_run(rafter_spmv *plan, double alpha, const rafter_buffer *x,
                                         double beta, rafter_buffer *y);

/* Gives each entry a new value, in the order in which the plan was given them. With `values_change`
 * and a buffer, it only queues one launch, on that buffer's queue. Otherwise it returns when it is
 * done; and without `values_change` it may plan anew, which outdates CUDA graphs that hold a run.
 * After a failure, the plan has its old values. */
RAFTER_API rafter_status rafter_spmv_set_values(rafter_spmv *plan, rafter_array values);

typedef struct rafter_spmv_layout {
    rafter_choice choice;
    double bytes;      /* of the matrix, that one run reads */
    double held_bytes; /* of the device's memory */
    double peak_bytes; /* the same, while it was planned */
    /* The busiest work-item's work over the mean: with a row for each, and as planned. */
    double imbalance_before, imbalance_after;
    double padding; /* the share of the stored slots that hold no entry */
    int launches;   /* of one run */
} rafter_spmv_layout;

/* It lasts until the plan's values are set, or it is destroyed. */
RAFTER_API const rafter_spmv_layout *rafter_spmv_describe(const rafter_spmv *plan);

/* Searches for the fastest configuration, and stores it for matrices like this one. Of `options`,
 * `configuration` plays no part: `tune_options` can fix settings. */
RAFTER_API rafter_status rafter_spmv_tune(rafter_device *device, const rafter_matrix *matrix,
                                          const rafter_spmv_options *options,
                                          const rafter_tune_options *tune_options,
                                          rafter_tune_report *report);

typedef struct rafter_spmv_format {
    const char *name;     /* a constant, such as "merged, shared patterns" */
    const char *obstacle; /* a constant that says why it cannot be used; then all below is empty */
    char configuration[RAFTER_CONFIGURATION_SIZE];
    double bytes; /* an estimate, for its columns and values */
    double predicted_seconds;
} rafter_spmv_format;

enum { RAFTER_MAX_SPMV_FORMATS = 16 };

typedef struct rafter_spmv_explanation {
    rafter_explanation run;
    rafter_spmv_layout layout;
    double planning_seconds;                             /* with its programs in the cache */
    rafter_spmv_format formats[RAFTER_MAX_SPMV_FORMATS]; /* from the fastest predicted */
    size_t format_count;
    const char *advice; /* a constant: what the caller could change about the matrix */
} rafter_spmv_explanation;

/* Verifies and times the plan that these options give, and ranks the other formats. */
RAFTER_API rafter_status rafter_spmv_explain(rafter_device *device, const rafter_matrix *matrix,
                                             const rafter_spmv_options *options,
                                             rafter_spmv_explanation *explanation);

#endif
