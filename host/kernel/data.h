/* A vector argument's data on the host: making it, and comparing it. */
#ifndef RF_KERNEL_DATA_H
#define RF_KERNEL_DATA_H

#include "host/kernel/scope.h"

/* `to` has its length set, and gets memory that the caller frees, on failure too. */
rafter_status rf_fill_array(const rf_binding *binding, const rf_argument *argument,
                            const rf_fill *fill, rf_array *to);

/* Fails with the first element that is off by more than the argument's tolerance. */
rafter_status rf_compare_arrays(const rf_argument *argument, const void *found,
                                const rf_array *expected);

/* Whether it holds anything but NaN and poison. */
bool rf_has_numbers(const rf_argument *argument, const rf_array *array);

#endif
