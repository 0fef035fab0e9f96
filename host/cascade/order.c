/* Many features of a stage share corners, which the compiler reads once and keeps in registers.
 * With the trees that share them close together, few are kept at a time, and none is spilled. */
#include "host/cascade/order.h"

constexpr int SLOTS = 1 << 12;
constexpr int MAX_CORNERS = 12;

/* A corner is known by a slot. In a large window some share one, which only costs speed. */
typedef struct corners {
    int count;
    uint16_t slots[MAX_CORNERS];
} corners;

typedef struct ledger {
    uint16_t readers[SLOTS]; /* that are still to come */
    bool is_kept[SLOTS];
} ledger;

static corners corners_of(const rafter_cascade *cascade, const rf_feature *feature) {
    corners all = {};
    for (size_t r = 0; r < RF_COUNT(feature->rectangles) && feature->rectangles[r].width; r++) {
        rf_point points[4];
        rf_corners(&feature->rectangles[r], feature->tilted, points);
        for (int c = 0; c < 4; c++) {
            const int place = points[c].y * (cascade->window.width + 1) + points[c].x;
            const uint16_t slot = (uint16_t)((2 * place + feature->tilted) % SLOTS);
            int known = 0;
            while (known < all.count && all.slots[known] != slot)
                known++;
            all.slots[known] = slot;
            all.count += known == all.count;
        }
    }
    return all;
}

/* Mainly the registers that it frees less those that it takes; then, how much it reuses. */
static int merit(const ledger *book, const corners *tree) {
    int total = 0;
    for (int i = 0; i < tree->count; i++) {
        const int others = book->readers[tree->slots[i]] - 1;
        if (book->is_kept[tree->slots[i]])
            total += others == 0 ? 12 : 4 / others;
        else
            total -= others > 0 ? 12 : 0;
    }
    return total;
}

void rf_order_trees(const rafter_cascade *cascade, const rf_stage *stage, size_t *order) {
    ledger book = {};
    corners trees[RF_MAX_COMPILED_NODES];
    for (size_t t = 0; t < stage->tree_count; t++) {
        const size_t root = cascade->trees.items[stage->first_tree + t].first_node;
        trees[t] = corners_of(cascade, &cascade->nodes.items[root].feature);
        for (int i = 0; i < trees[t].count; i++)
            book.readers[trees[t].slots[i]]++;
        order[t] = t;
    }
    for (size_t done = 0; done < stage->tree_count; done++) {
        size_t best = done;
        for (size_t t = done + 1; t < stage->tree_count; t++)
            best = merit(&book, &trees[order[t]]) > merit(&book, &trees[order[best]]) ? t : best;
        const size_t next = order[best];
        order[best] = order[done];
        order[done] = next;
        for (int i = 0; i < trees[next].count; i++)
            book.is_kept[trees[next].slots[i]] = --book.readers[trees[next].slots[i]] > 0;
    }
}
