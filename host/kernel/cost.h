/* What a spec declares of its kernel's cost. */
#ifndef RF_KERNEL_COST_H
#define RF_KERNEL_COST_H

#include "host/kernel/scope.h"

/* The members of a spec's "Cost". */
typedef struct rf_cost_field {
    const char *name;
    size_t offset; /* in an rf_cost */
} rf_cost_field;

extern const rf_cost_field rf_cost_fields[RF_COST_FIELDS];

/* Only its groups, and their size and local memory. */
rafter_status rf_kernel_needs(const rf_binding *binding, rf_cost *cost);

rafter_status rf_kernel_cost(const rf_binding *binding, rf_cost *cost);

#endif
