#include "host/kernel/cost.h"

#include <stddef.h>

enum { BYTES, OPERATIONS, LOCAL_MEMORY };

const rf_cost_field rf_cost_fields[RF_COST_FIELDS] = {
    [BYTES] = {"Bytes", offsetof(rf_cost, bytes)},
    [OPERATIONS] = {"Operations", offsetof(rf_cost, operations)},
    [LOCAL_MEMORY] = {"LocalMemory", offsetof(rf_cost, group_local_bytes)},
    {"CacheBytes", offsetof(rf_cost, cache_bytes)},
    {"Coalescing", offsetof(rf_cost, coalescing)},
    {"LocalBytes", offsetof(rf_cost, local_bytes)},
    {"BankConflicts", offsetof(rf_cost, bank_conflicts)},
    {"Instructions", offsetof(rf_cost, instructions)},
    {"LaneUse", offsetof(rf_cost, lane_use)},
    {"RoundTrips", offsetof(rf_cost, round_trips)},
    {"Registers", offsetof(rf_cost, registers)},
};

static double product(const size_t factors[3]) {
    return (double)factors[0] * (double)factors[1] * (double)factors[2];
}

rafter_status rf_kernel_needs(const rf_binding *binding, rf_cost *cost) {
    const rafter_kernel *kernel = binding->kernel;
    rf_launch launch;
    RF_TRY(rf_launch_make(binding, &kernel->tuned, &launch));
    *cost = (rf_cost){.launches = 1,
                      .groups = product(launch.groups),
                      .group_size = product(launch.group_size),
                      .group_local_bytes = (double)launch.shared_bytes};
    for (size_t i = 0; i < launch.argument_count; i++)
        cost->group_local_bytes +=
            launch.arguments[i].is_local ? (double)launch.arguments[i].bytes : 0;
    const rf_rule declared = kernel->costs[LOCAL_MEMORY];
    return declared.formula ? rf_evaluate(binding, declared, &cost->group_local_bytes) : RAFTER_OK;
}

/* Without a declaration, each vector is taken to move once in each of its directions. */
rafter_status rf_kernel_cost(const rf_binding *binding, rf_cost *cost) {
    const rafter_kernel *kernel = binding->kernel;
    RF_TRY(rf_kernel_needs(binding, cost));
    cost->arithmetic = kernel->arithmetic;
    cost->is_assumed = !kernel->costs[BYTES].formula;
    double written = 0;
    for (const rf_argument *argument = kernel->arguments;
         argument < kernel->arguments + kernel->argument_count; argument++) {
        size_t bytes = 0;
        if (argument->placement == RF_VECTOR)
            RF_TRY(rf_argument_bytes(binding, argument, &bytes));
        cost->bytes += (double)bytes * (argument->access == RF_READ_WRITE ? 2 : 1);
        written += argument->access == RF_READ_ONLY ? 0 : (double)bytes;
    }
    cost->mostly_reads = written < cost->bytes / 10;
    for (size_t i = 0; i < RF_COST_FIELDS; i++) {
        double *amount = (double *)((char *)cost + rf_cost_fields[i].offset);
        if (kernel->costs[i].formula)
            RF_TRY(rf_evaluate(binding, kernel->costs[i], amount));
        if (*amount < 0 || (i == BYTES && *amount == 0))
            return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: it must be positive", kernel->costs[i].field);
    }
    return RAFTER_OK;
}
