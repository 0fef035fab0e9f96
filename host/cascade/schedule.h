/* Cutting a pyramid into tiles, and the tiles into launches. */
#ifndef RF_SCHEDULE_H
#define RF_SCHEDULE_H

#include "host/cascade/layout.h"
#include "host/cascade/pyramid.h"

/* A scan of some tiles. The last step of a batch is followed by `finish`. */
typedef struct rf_step {
    rf_batch batch; /* only what the pyramid decides is filled in */
    bool ends_batch;
} rf_step;

/* Starts zeroed, can be made again, and ends with free(steps.items). */
typedef struct rf_schedule {
    RF_ARRAY(rf_step) steps;
    size_t counter_count;
    size_t most_words, most_windows; /* in one batch */
} rf_schedule;

/* Numbers the levels' tiles too. A batch is whole rows of tiles, because a window's fate depends on
 * its row, and ends once it has `batch_windows`. */
rafter_status rf_schedule_make(rf_schedule *schedule, rf_pyramid *pyramid, const rf_layout *layout,
                               size_t batch_windows);

#endif
