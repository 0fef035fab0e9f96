/* From raw boxes to the result: OpenCV's groupRectangles, in near-linear time. */
#ifndef RF_GROUP_H
#define RF_GROUP_H

#include "base/array.h"

#include <rafter/detect.h>

typedef RF_ARRAY(rafter_box) rf_box_list;

/* A stretch of another list: boxes of a run, runs of a row, or rows of a layer. */
typedef struct rf_span {
    uint32_t first, end;
    int low, high; /* the x of a run's first and last box, or the y of a row's or a layer's */
} rf_span;

typedef struct rf_group {
    int64_t totals[4];
    rafter_box box;
    bool nested;
} rf_group;

/* Memory that grouping reuses. Starts zeroed. */
typedef struct rf_grouper {
    RF_ARRAY(rf_span) runs, rows, layers;
    RF_ARRAY(uint32_t) parents; /* per run */
    RF_ARRAY(rf_group) groups;
    RF_ARRAY(uint64_t) by_x;
} rf_grouper;

/* Works in place, on boxes that are ordered by scale, row and column. */
rafter_status rf_group_boxes(rf_grouper *grouper, rf_box_list *boxes, int min_neighbors);
void rf_grouper_release(rf_grouper *grouper);

/* Drops those that end up empty. */
void rf_clip_boxes(rf_box_list *boxes, rafter_size image);

#endif
