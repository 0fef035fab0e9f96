/* The plan of a problem. rafter._planner gives each to one thread and one stream at a time. */
#ifndef RF_PYTHON_PLAN_H
#define RF_PYTHON_PLAN_H

#include "host/python/array.h"
#include "host/python/problem.h"

typedef struct held_plan {
    problem traits; /* a copy, as the plan outlives its problem */
    library_plan plan;
    rafter_device *device;
    PyObject *owner;      /* of the device */
    rafter_buffer *x, *y; /* where arrays from the host are copied to */
    stream_handle last;
} held_plan;

/* For "O&". */
int to_plan(PyObject *handle, void *plan);
int to_stream(PyObject *number, void *stream);

#endif
