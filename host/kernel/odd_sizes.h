/* The small sizes at which a configuration is most likely to be wrong. */
#ifndef RF_ODD_SIZES_H
#define RF_ODD_SIZES_H

#include "host/kernel/case.h"

constexpr int RF_ODD_SIZES = 4;

/* Ones, primes, and the configuration's own tile less and plus one: each raised until the spec's
 * conditions hold, for the reference too. Returns how many are new. */
size_t rf_odd_sizes(const rf_runner *runner, const int *values, rf_sizes odd[RF_ODD_SIZES]);

#endif
