/* From a configuration to a kernel that can be launched. */
#ifndef RF_KERNEL_BUILD_H
#define RF_KERNEL_BUILD_H

#include "host/kernel/scope.h"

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
void rf_built_kernel_destroy(void *plan);

#endif
