/* The vector operations as the planner sees them, and the kernels that it makes ready. */
#ifndef RF_VECTOR_OPERATION_H
#define RF_VECTOR_OPERATION_H

#include "tuner/problem.h"

typedef struct rf_vector_shape {
    rafter_arithmetic type;
    size_t length;
} rf_vector_shape;

typedef enum rf_vector_kernel {
    RF_DOT,
    RF_NORM,
    RF_AXPBY,
    RF_AXPBY_DOT,
    RF_FINISH_DOT,
    RF_FINISH_NORM,
    RF_VECTOR_KERNEL_COUNT
} rf_vector_kernel;

/* The operation's plan. */
typedef struct rf_vector_kernels {
    rafter_device *device;
    rf_vector_shape shape;
    size_t group_size;
    size_t summing_groups, axpby_groups;
    bool needs_finish; /* a second launch, to add up the groups' sums */
    rf_kernel *kernels[RF_VECTOR_KERNEL_COUNT];
    rf_memory *partials, *arrivals;
} rf_vector_kernels;

/* It borrows the shape. */
rf_problem rf_vector_problem(rafter_device *device, const rf_vector_shape *shape);

#endif
