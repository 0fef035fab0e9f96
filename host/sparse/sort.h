/* Prefix sums and sorting on the device. */
#ifndef RF_SPARSE_SORT_H
#define RF_SPARSE_SORT_H

#include "host/sparse/workshop.h"

/* Replaces one field of each record, of `stride` words, by the sum of those before it. */
void rf_scan(rf_workshop *shop, rf_memory *records, uint32_t count, uint32_t stride,
             uint32_t field);

/* The order of the items by their keys, which are at most `greatest`. Equal ones stay in `order`,
 * which is released, and may be null. */
rf_memory *rf_sort(rf_workshop *shop, rf_memory *keys, rf_memory *order, uint32_t count,
                   uint32_t greatest);

#endif
