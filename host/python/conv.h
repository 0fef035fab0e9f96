/* What convolution layers and image filters share. */
#ifndef RF_PYTHON_CONV_H
#define RF_PYTHON_CONV_H

#include "host/python/problem.h"

/* The start of their problems, which point into the bytes that `arguments` holds. */
typedef struct weighted_problem {
    problem problem;
    PyObject *arguments;
} weighted_problem;

/* A zeroed structure of so many bytes, but for that start; or null, with an exception raised. */
void *start_weighted_problem(size_t bytes, const operation *of, PyObject *arguments);
void release_weighted_problem(problem *of);

/* Gives up a problem for its handle, or for null if it could not be filled. */
PyObject *finish_weighted_problem(void *made, bool is_filled);

/* Sets what `operation.explain` gives. */
void report_explanation(rafter_device *device, const rafter_conv_explanation *why,
                        rafter_explanation *run, json_t **all);

#endif
