#include "host/cascade/group.h"

#include <math.h>
#include <stdlib.h>

static const double TOLERANCE = 0.2;

static rafter_status total_groups(rf_grouper *g, const rf_box_list *boxes, const rf_hit *hits) {
    RF_TRY(RF_RESERVE(g->group_of, boxes->count));
    uint32_t *group_of = g->group_of.items;
    g->groups.count = 0;
    for (size_t i = 0; i < boxes->count; i++) {
        if (hits[i].parent > i)
            return RF_FAIL(RAFTER_ERROR_DEVICE, "the device linked a box to a later one");
        group_of[i] = (uint32_t)g->groups.count;
        if (hits[i].parent == i)
            RF_TRY(RF_APPEND(g->groups, (rf_group){UINT64_MAX, .box.weight = -INFINITY}));
        group_of[i] = group_of[hits[i].parent];
        const rafter_box *box = &boxes->items[i];
        rf_group *group = &g->groups.items[group_of[i]];
        group->rank = RF_MIN(group->rank, rf_rank(&hits[i]));
        group->totals[0] += box->x;
        group->totals[1] += box->y;
        group->totals[2] += box->width;
        group->totals[3] += box->height;
        group->box.neighbors++;
        group->box.weight = RF_MAX(group->box.weight, box->weight);
    }
    return RAFTER_OK;
}

static int mean(const rf_group *group, int field) {
    return (int)lrintf((float)group->totals[field] * (1.0F / (float)group->box.neighbors));
}

static void keep_large_groups(rf_grouper *g, int min_neighbors) {
    size_t kept = 0;
    for (size_t i = 0; i < g->groups.count; i++) {
        const rf_group *group = &g->groups.items[i];
        if (group->box.neighbors > min_neighbors)
            g->groups.items[kept++] = (rf_group){
                group->rank, .box = {mean(group, 0), mean(group, 1), mean(group, 2), mean(group, 3),
                                     group->box.neighbors, group->box.weight}};
    }
    g->groups.count = kept;
}

/* Also for groups, which start with their rank. */
static int compare_keys(const void *a, const void *b) {
    const uint64_t x = *(const uint64_t *)a;
    const uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static rf_group *group_by_x(const rf_grouper *g, size_t rank) {
    return &g->groups.items[(uint32_t)g->by_x.items[rank]];
}

static void mark_nested_in(const rf_grouper *g, size_t outer_rank) {
    const rafter_box *outer = &group_by_x(g, outer_rank)->box;
    const int dx = (int)lrint(outer->width * TOLERANCE);
    const int dy = (int)lrint(outer->height * TOLERANCE);
    const int right = outer->x + outer->width + dx;
    size_t rank = outer_rank;
    while (rank > 0 && group_by_x(g, rank - 1)->box.x >= outer->x - dx)
        rank--;
    for (; rank < g->groups.count && group_by_x(g, rank)->box.x <= right; rank++) {
        const rafter_box *inner = &group_by_x(g, rank)->box;
        if (rank != outer_rank && inner->y >= outer->y - dy && inner->x + inner->width <= right &&
            inner->y + inner->height <= outer->y + outer->height + dy &&
            (outer->neighbors > RF_MAX(3, inner->neighbors) || inner->neighbors < 3))
            group_by_x(g, rank)->nested = true;
    }
}

static rafter_status mark_nested_groups(rf_grouper *g) {
    RF_TRY(RF_RESERVE(g->by_x, g->groups.count));
    for (size_t i = 0; i < g->groups.count; i++)
        g->by_x.items[i] = (uint64_t)g->groups.items[i].box.x << 32 | i;
    qsort(g->by_x.items, g->groups.count, sizeof *g->by_x.items, compare_keys);
    for (size_t rank = 0; rank < g->groups.count; rank++)
        mark_nested_in(g, rank);
    return RAFTER_OK;
}

rafter_status rf_group_boxes(rf_grouper *grouper, rf_box_list *boxes, const rf_hit *hits,
                             int min_neighbors) {
    if (boxes->count == 0)
        return RAFTER_OK;
    RF_TRY(total_groups(grouper, boxes, hits));
    keep_large_groups(grouper, min_neighbors);
    qsort(grouper->groups.items, grouper->groups.count, sizeof(rf_group), compare_keys);
    RF_TRY(mark_nested_groups(grouper));
    boxes->count = 0;
    for (size_t i = 0; i < grouper->groups.count; i++)
        if (!grouper->groups.items[i].nested)
            boxes->items[boxes->count++] = grouper->groups.items[i].box;
    return RAFTER_OK;
}

void rf_grouper_release(rf_grouper *grouper) {
    rf_linker_release(&grouper->linker);
    free(grouper->group_of.items);
    free(grouper->groups.items);
    free(grouper->by_x.items);
    *grouper = (rf_grouper){};
}

void rf_clip_boxes(rf_box_list *boxes, rafter_size image) {
    size_t kept = 0;
    for (size_t i = 0; i < boxes->count; i++) {
        rafter_box box = boxes->items[i];
        box.width = RF_MIN(box.width, image.width - box.x);
        box.height = RF_MIN(box.height, image.height - box.y);
        if (box.width > 0 && box.height > 0)
            boxes->items[kept++] = box;
    }
    boxes->count = kept;
}
