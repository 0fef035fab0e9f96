/* A problem of an operation that makes an array y from an array x. Planning, running, tuning and
 * explaining are written once for all of those. */
#ifndef RF_PYTHON_PROBLEM_H
#define RF_PYTHON_PROBLEM_H

#include "host/python/binding.h"

typedef struct problem problem;

/* y becomes alpha·f(x) + beta·y. Only sparse products take others than 1 and 0. */
typedef struct scaling {
    double alpha, beta;
} scaling;

typedef union library_plan {
    rafter_spmv *spmv;
    rafter_conv *conv;
    rafter_filter *filter;
} library_plan;

/* The public API's functions for one operation. Those that give a status run without the GIL. */
typedef struct operation {
    void (*release)(problem *of); /* what it holds, but not itself */
    rafter_status (*plan)(rafter_device *device, const problem *of, const char *configuration,
                          library_plan *plan);
    void (*destroy_plan)(library_plan plan);
    rafter_status (*run)(library_plan plan, const rafter_buffer *x, rafter_buffer *y, scaling by);
    json_t *(*describe_plan)(library_plan plan);
    rafter_status (*tune)(rafter_device *device, const problem *of,
                          const rafter_tune_options *options, rafter_tune_report *report);
    /* `*all` is the whole explanation, of which `run` is the part that every operation has. */
    rafter_status (*explain)(rafter_device *device, const problem *of, const char *configuration,
                             rafter_explanation *run, json_t **all);
} operation;

/* The first member of each operation's own structure, which comes from malloc. */
struct problem {
    const operation *operation;
    size_t alignment; /* that the library asks of arrays on a GPU */
    bool has_strides; /* it was made for its arrays' strides; if not, they must be in C's order */
};

extern const handle_kind problem_kind;

/* For "O&". */
int to_problem(PyObject *handle, void *result);

#endif
