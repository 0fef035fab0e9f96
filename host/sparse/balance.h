/* Multi-way number partitioning: dealing tiles out to groups, so that all have nearly equal work.
 */
#ifndef RF_BALANCE_H
#define RF_BALANCE_H

#include "base/error.h"

#include <stdint.h>

/* Gives each of the `count` weights one of the bins. It places the heaviest first, each in the
 * lightest bin, and then exchanges weights for as long as that relieves the heaviest bin. */
rafter_status rf_balance(const uint32_t *weights, uint32_t count, uint32_t bin_count,
                         uint32_t *bin_of);

#endif
