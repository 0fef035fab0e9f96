/* From raw boxes to the result: OpenCV's groupRectangles. */
#ifndef RF_GROUP_H
#define RF_GROUP_H

#include "host/cascade/link.h"

typedef RF_ARRAY(rafter_box) rf_box_list;

/* A hit's place in the order of a scan: by scale, row and column. */
static inline uint64_t rf_rank(const rf_hit *hit) {
    return (uint64_t)hit->level << 32 | hit->position;
}

typedef struct rf_group {
    uint64_t rank; /* of its first raw box */
    int64_t totals[4];
    rafter_box box;
    bool nested;
} rf_group;

/* Memory that grouping reuses. Starts zeroed. */
typedef struct rf_grouper {
    rf_linker linker;
    RF_ARRAY(uint32_t) group_of; /* each raw box */
    RF_ARRAY(rf_group) groups;
    RF_ARRAY(uint64_t) by_x;
} rf_grouper;

/* Works in place, on boxes in any order, each of which stands for that of the linked `hits`. */
rafter_status rf_group_boxes(rf_grouper *grouper, rf_box_list *boxes, const rf_hit *hits,
                             int min_neighbors);
void rf_grouper_release(rf_grouper *grouper);

/* Drops those that end up empty. */
void rf_clip_boxes(rf_box_list *boxes, rafter_size image);

#endif
