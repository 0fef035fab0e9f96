/* Guard zones around every buffer that a worker makes, whichever operation it is for. */
#ifndef RF_GUARD_H
#define RF_GUARD_H

#include "platforms/device.h"

#include <rafter/tune.h>

/* New buffers are filled with it. It is a NaN in every width of float. */
constexpr int RF_POISON = 0x7ff57ff5;

static inline unsigned char rf_poison_at(size_t offset) {
    return ((const unsigned char *)&(uint32_t){RF_POISON})[offset % sizeof(uint32_t)];
}

/* For one device in a process. */
void rf_guard_buffers(rafter_device *to_guard);

/* Fails if a zone was written to, and then sets the outcome. The buffer's work is complete. */
rafter_status rf_check_guard(const rf_memory *memory, rafter_outcome *outcome);

/* The same for all buffers, also those that are gone. */
rafter_status rf_check_guards(rafter_outcome *outcome);

#endif
