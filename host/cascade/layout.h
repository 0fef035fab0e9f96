/* All that a configuration decides: the kernels' shape, and the map of a work-group's arena. */
#ifndef RF_LAYOUT_H
#define RF_LAYOUT_H

#include "host/cascade/cascade.h"

#include <rafter/device.h>

/* Offsets in words. They differ between a level of step 1 and one of step 2. */
typedef struct rf_arena_map {
    int scratch;       /* the squares, and in their place later the queues and: */
    int alive, shares; /* (scan_groups.cl) */
    int normalisers;
    int runs; /* (scan_vectors.cl) */
} rf_arena_map;

typedef struct rf_layout {
    /* Chosen by the algorithm: */
    bool by_vectors; /* which scan */
    int lanes, block;
    int group, team, finish_group;
    int span, rows; /* of a tile: pixels across, windows down */
    int rows_at_once;
    int compiled_stages, solo_stages, scan_stages;
    int groups_per_unit; /* persistent groups; 0 for a group per tile */
    int max_registers;
    bool local_queue, all_scales_at_once;

    /* Following from those: */
    int half, row_words, pitch, tilted_at;
    rf_arena_map maps[2]; /* by step - 1 */
    int arena_words;
    int finish_words;
    bool arena_is_local;
    bool wide_offsets; /* within a window, they need more than 16 bits */
} rf_layout;

/* Fills in the second part of a layout. */
void rf_layout_complete(rf_layout *layout, const rafter_cascade *cascade,
                        const rafter_device_info *device);

/* The word of an integral's entry, from that of the window's top left corner. */
uint32_t rf_table_offset(const rf_layout *layout, int step, rf_point corner, bool tilted);

#endif
