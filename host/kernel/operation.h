/* A spec as the tuner sees it: an operation with one algorithm. */
#ifndef RF_KERNEL_OPERATION_H
#define RF_KERNEL_OPERATION_H

#include "host/kernel/scope.h"

/* The members of a spec's "Cost". */
typedef struct rf_cost_field {
    const char *name;
    size_t offset; /* in an rf_cost */
} rf_cost_field;

extern const rf_cost_field rf_cost_fields[RF_COST_FIELDS];

/* Completes a kernel that has been read. */
void rf_describe_operation(rafter_kernel *kernel, const char *name, int version);

/* It borrows the kernel. This tries every formula, so that a slip is reported before a search. */
rafter_status rf_kernel_problem(rafter_device *device, const rafter_kernel *kernel,
                                rf_problem *problem);

/* The condition or limit that a setting breaks, or NULL. Valid until the thread's next error. */
const char *rf_kernel_objection(const rafter_device *device, const rf_setting *setting);

/* The operation's plan. */
typedef struct rf_built_kernel {
    const rafter_device *device; /* borrowed */
    rf_launch launch;            /* at the kernel's own sizes, without buffers */
    int values[RF_MAX_PARAMETERS];
} rf_built_kernel;

/* These serve the reference kernel too. */
rafter_status rf_write_entry_point(const rafter_kernel *kernel, const rf_entry_point *entry,
                                   const int *values, rf_source *source);
rafter_status rf_build_entry_point(const rf_problem *problem, const rf_entry_point *entry,
                                   const int *values, rf_module *module, rf_built_kernel **built);

#endif
