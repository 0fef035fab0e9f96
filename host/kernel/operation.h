/* A spec as the tuner sees it: an operation with one algorithm. */
#ifndef RF_KERNEL_OPERATION_H
#define RF_KERNEL_OPERATION_H

#include "host/kernel/scope.h"

/* Completes a kernel that has been read. */
void rf_describe_operation(rafter_kernel *kernel, const char *name, int version);

/* It borrows the kernel. This tries every formula, so that a slip is reported before a search. */
rafter_status rf_kernel_problem(rafter_device *device, const rafter_kernel *kernel,
                                rf_problem *problem);

/* The condition or limit that a binding breaks, or null. Valid until the thread's next error. */
const char *rf_kernel_objection(const rafter_device *device, const rf_binding *binding);

#endif
