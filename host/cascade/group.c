/* Two boxes link when each edge is within the smaller one's reach. Comparing all pairs would take
 * longer than the detection, so the boxes' order is used instead. They fall into layers of one
 * size, rows of one y, and runs whose neighbours link. Only near layers and near rows are compared,
 * run by run, and runs that are already connected are passed over. */
#include "host/cascade/group.h"

#include <math.h>
#include <stdlib.h>

static const double TOLERANCE = 0.2;

/* Where the larger of two linked boxes may start, from the start of the smaller. */
typedef struct reach {
    int before, right, below;
} reach;

static reach reach_between(const rafter_box *small, const rafter_box *large) {
    const int limit = (int)(TOLERANCE * (small->width + small->height) * 0.5);
    return (reach){limit, limit - (large->width - small->width),
                   limit - (large->height - small->height)};
}

/* Extends the list's last span to hold `index`, or starts a new one there. Returns its length. */
static size_t extend(rf_span *spans, size_t count, bool starts, size_t index, int position) {
    if (starts)
        spans[count++] = (rf_span){.first = (uint32_t)index, .low = position};
    spans[count - 1].end = (uint32_t)index + 1;
    spans[count - 1].high = position;
    return count;
}

static rafter_status find_spans(rf_grouper *g, const rafter_box *boxes, size_t count) {
    RF_TRY(RF_RESERVE(g->runs, count));
    RF_TRY(RF_RESERVE(g->rows, count));
    RF_TRY(RF_RESERVE(g->layers, count));
    g->runs.count = g->rows.count = g->layers.count = 0;
    for (size_t i = 0; i < count; i++) {
        const rafter_box *box = &boxes[i];
        const rafter_box *last = i ? box - 1 : box;
        const bool new_layer = i == 0 || box->width != last->width || box->height != last->height ||
                               box->y < last->y || (box->y == last->y && box->x < last->x);
        const bool new_row = new_layer || box->y != last->y;
        const bool new_run = new_row || box->x - last->x > reach_between(box, box).right;
        g->runs.count = extend(g->runs.items, g->runs.count, new_run, i, box->x);
        g->rows.count = extend(g->rows.items, g->rows.count, new_row, g->runs.count - 1, box->y);
        g->layers.count =
            extend(g->layers.items, g->layers.count, new_layer, g->rows.count - 1, box->y);
    }
    return RAFTER_OK;
}

static uint32_t root_of(uint32_t *parents, uint32_t run) {
    while (parents[run] != run)
        run = parents[run] = parents[parents[run]];
    return run;
}

static bool runs_link(const rafter_box *boxes, rf_span small, rf_span large, reach within) {
    while (small.first < small.end && large.first < large.end) {
        const int offset = boxes[large.first].x - boxes[small.first].x;
        if (offset < -within.before)
            large.first++;
        else if (offset > within.right)
            small.first++;
        else
            return true;
    }
    return false;
}

static void link_rows(rf_grouper *g, const rafter_box *boxes, rf_span small, rf_span large,
                      reach within) {
    const rf_span *runs = g->runs.items;
    for (uint32_t a = small.first; a < small.end; a++) {
        const int from = runs[a].low - within.before;
        const int to = runs[a].high + within.right;
        while (large.first < large.end && runs[large.first].high < from)
            large.first++;
        for (uint32_t b = large.first; b < large.end && runs[b].low <= to; b++) {
            const uint32_t one = root_of(g->parents.items, a);
            const uint32_t other = root_of(g->parents.items, b);
            if (one != other && runs_link(boxes, runs[a], runs[b], within))
                g->parents.items[RF_MAX(one, other)] = RF_MIN(one, other);
        }
    }
}

static const rafter_box *first_in_row(const rf_grouper *g, const rafter_box *boxes, uint32_t row) {
    return &boxes[g->runs.items[g->rows.items[row].first].first];
}

/* False if their sizes are too unlike for any link. */
static bool link_layers(rf_grouper *g, const rafter_box *boxes, rf_span small, rf_span large) {
    const reach within =
        reach_between(first_in_row(g, boxes, small.first), first_in_row(g, boxes, large.first));
    if (RF_MIN(within.right, within.below) < -within.before)
        return false;
    const rf_span *rows = g->rows.items;
    for (uint32_t a = small.first; a < small.end; a++) {
        const int y = rows[a].low;
        while (large.first < large.end &&
               (large.first <= a || rows[large.first].low < y - within.before))
            large.first++;
        for (uint32_t b = large.first; b < large.end && rows[b].low <= y + within.below; b++)
            link_rows(g, boxes, rows[a], rows[b], within);
    }
    return true;
}

static rafter_status connect_runs(rf_grouper *g, const rafter_box *boxes) {
    RF_TRY(RF_RESERVE(g->parents, g->runs.count));
    for (uint32_t run = 0; run < g->runs.count; run++)
        g->parents.items[run] = run;
    const rf_span *layers = g->layers.items;
    for (size_t a = 0; a < g->layers.count; a++)
        for (size_t b = a; b < g->layers.count && link_layers(g, boxes, layers[a], layers[b]);)
            b++;
    return RAFTER_OK;
}

/* A parent comes before its children, so each run's parent can be replaced by its group. */
static rafter_status total_groups(rf_grouper *g, const rafter_box *boxes) {
    uint32_t *parents = g->parents.items;
    g->groups.count = 0;
    for (uint32_t run = 0; run < g->runs.count; run++) {
        const bool is_root = parents[run] == run;
        parents[run] = is_root ? (uint32_t)g->groups.count : parents[parents[run]];
        if (is_root)
            RF_TRY(RF_APPEND(g->groups, (rf_group){.box.weight = -INFINITY}));
        rf_group *group = &g->groups.items[parents[run]];
        for (uint32_t i = g->runs.items[run].first; i < g->runs.items[run].end; i++) {
            group->totals[0] += boxes[i].x;
            group->totals[1] += boxes[i].y;
            group->totals[2] += boxes[i].width;
            group->totals[3] += boxes[i].height;
            group->box.neighbors++;
            group->box.weight = RF_MAX(group->box.weight, boxes[i].weight);
        }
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
            g->groups.items[kept++].box =
                (rafter_box){mean(group, 0), mean(group, 1),       mean(group, 2),
                             mean(group, 3), group->box.neighbors, group->box.weight};
    }
    g->groups.count = kept;
}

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

rafter_status rf_group_boxes(rf_grouper *grouper, rf_box_list *boxes, int min_neighbors) {
    if (min_neighbors <= 0)
        return RAFTER_OK;
    RF_TRY(find_spans(grouper, boxes->items, boxes->count));
    RF_TRY(connect_runs(grouper, boxes->items));
    RF_TRY(total_groups(grouper, boxes->items));
    keep_large_groups(grouper, min_neighbors);
    RF_TRY(mark_nested_groups(grouper));
    boxes->count = 0;
    for (size_t i = 0; i < grouper->groups.count; i++)
        if (!grouper->groups.items[i].nested)
            boxes->items[boxes->count++] = grouper->groups.items[i].box;
    return RAFTER_OK;
}

void rf_grouper_release(rf_grouper *grouper) {
    free(grouper->runs.items);
    free(grouper->rows.items);
    free(grouper->layers.items);
    free(grouper->parents.items);
    free(grouper->groups.items);
    free(grouper->by_x.items);
    *grouper = (rf_grouper){0};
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
