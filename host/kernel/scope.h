/* Evaluating a spec's formulas. */
#ifndef RF_SCOPE_H
#define RF_SCOPE_H

#include "host/kernel/spec.h"

typedef struct rf_array {
    void *data;
    size_t scalars;
} rf_array;

/* What a formula is evaluated for. What is null here, it cannot use. */
typedef struct rf_binding {
    const rafter_kernel *kernel;
    const rf_sizes *sizes;
    const int *values;
    const rf_array *inputs; /* by argument */
    const size_t *index;
} rf_binding;

/* For the kernel's own sizes. */
rf_binding rf_binding_of(const rafter_kernel *kernel, const int *values);

rf_scope rf_scope_of(const rf_binding *binding);

/* These name the rule's field when they fail. */
rafter_status rf_evaluate(const rf_binding *binding, rf_rule rule, double *number);

/* Of a vector or a local array. A vector's cannot depend on the configuration. */
rafter_status rf_argument_bytes(const rf_binding *binding, const rf_argument *argument,
                                size_t *bytes);

/* Fills in the launch's groups and their size. */
rafter_status rf_launch_shape(const rf_binding *binding, const rf_entry_point *entry,
                              rf_launch *launch);

/* The same, with all arguments; the buffers are null. */
rafter_status rf_launch_make(const rf_binding *binding, const rf_entry_point *entry,
                             rf_launch *launch);

/* What a parameter's macro is defined as, in the configuration with these values. */
const char *rf_macro_of(const rafter_kernel *kernel, const int *values, size_t parameter);

#endif
