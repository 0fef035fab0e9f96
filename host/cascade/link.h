/* Which raw boxes belong together, on the host: in near-linear time, and from any order. */
#ifndef RF_LINK_H
#define RF_LINK_H

#include "base/array.h"
#include "cl-kernels/cascade/records.h"

#include <rafter/detect.h>

/* Left, top, right and bottom. */
typedef int rf_edges __attribute__((vector_size(4 * sizeof(int)), aligned(sizeof(int))));

/* Boxes of one cell that all link to the first of them, its leader. */
typedef struct rf_star {
    uint64_t cell;
    uint32_t next; /* in its bucket */
    uint32_t first_member, last_member;
    uint32_t parent;
    int leader_reach, reach; /* the latter is the longest */
    rf_edges leader, low, high;
} rf_star;

typedef struct rf_member {
    rf_edges edges;
    int reach;
    uint32_t star, previous;
} rf_member;

/* Memory that linking reuses. Starts zeroed. */
typedef struct rf_linker {
    RF_ARRAY(uint32_t) buckets;
    RF_ARRAY(rf_star) stars;
    RF_ARRAY(rf_member) members; /* one for each box */
} rf_linker;

/* Sets each hit's `parent`, as link.cl does. There is a box for each. */
rafter_status rf_link_hits(rf_linker *linker, const rafter_box *boxes, rf_hit *hits, size_t count);
void rf_linker_release(rf_linker *linker);

#endif
