/* From the device's hits, in any order, to raw boxes. */
#ifndef RF_HITS_H
#define RF_HITS_H

#include "host/cascade/group.h"
#include "host/cascade/pyramid.h"
#include "host/cascade/scores.h"

/* Replaces the list's content. With `in_order` it first sorts the hits. Their scores are those of
 * `last_stage`. */
rafter_status rf_boxes_from_hits(rf_hit *hits, size_t count, bool in_order,
                                 const rf_pyramid *pyramid, const rf_scores *scores,
                                 size_t last_stage, rf_box_list *boxes);

#endif
