/* Arrays that grow, and the arithmetic of sizes. */
#ifndef RF_ARRAY_H
#define RF_ARRAY_H

#include "base/error.h"

#include <stddef.h>

#define RF_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define RF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define RF_MAX(a, b) ((a) > (b) ? (a) : (b))

/* Starts zeroed, and ends with free(array.items). */
#define RF_ARRAY(type)          \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Makes room for `wanted` items in all, keeping those that are there. */
#define RF_RESERVE(array, wanted) \
    rf_reserve(&(array).items, &(array).capacity, (wanted), sizeof *(array).items)

#define RF_APPEND(array, ...)                          \
    (RF_RESERVE(array, (array).count + 1) != RAFTER_OK \
         ? RAFTER_ERROR_MEMORY                         \
         : ((array).items[(array).count++] = (__VA_ARGS__), RAFTER_OK))

rafter_status rf_reserve(void *items_pointer, size_t *capacity, size_t wanted, size_t item_bytes);

static inline size_t rf_divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline size_t rf_round_up(size_t value, size_t multiple) {
    return rf_divide_up(value, multiple) * multiple;
}

/* The largest power of two up to `limit` and `most`, which is one; but at least 1. */
static inline int rf_power_within(double limit, int most) {
    int power = most;
    while (power > 1 && power > limit)
        power /= 2;
    return power;
}

#endif
