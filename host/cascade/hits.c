#include "host/cascade/hits.h"

enum { KEY_BYTES = 6 };

static unsigned key_byte(const rf_hit *hit, int index) {
    return ((uint64_t)hit->level << 32 | hit->position) >> (8 * index) & 0xff;
}

static void sort_by_byte(const rf_hit *from, rf_hit *to, size_t count, int index) {
    size_t starts[257] = {0};
    for (size_t i = 0; i < count; i++)
        starts[key_byte(&from[i], index) + 1]++;
    for (int digit = 1; digit < 256; digit++)
        starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[starts[key_byte(&from[i], index)]++] = from[i];
}

rafter_status rf_boxes_from_hits(rf_hit *hits, size_t count, const rf_pyramid *pyramid,
                                 const rf_scores *scores, size_t last_stage, rf_box_list *boxes) {
    RF_TRY(RF_RESERVE(*boxes, count));
    /* A radix sort, as qsort would take a tenth of a GPU's frame. The boxes' room is its spare. */
    _Static_assert(sizeof(rafter_box) >= sizeof(rf_hit), "the spare is too small");
    rf_hit *spare = (rf_hit *)boxes->items;
    for (int index = 0; index < KEY_BYTES; index += 2) {
        sort_by_byte(hits, spare, count, index);
        sort_by_byte(spare, hits, count, index + 1);
    }
    for (size_t i = 0; i < count; i++) {
        const rf_hit *hit = &hits[i];
        if (hit->level >= pyramid->levels.count)
            return RF_FAIL(RAFTER_ERROR_DEVICE, "the device returned a box at no scale");
        const rf_score score = {hit->score_high, hit->score_low};
        boxes->items[i] = rf_window_box(pyramid, hit->level, hit->position & 0xffff,
                                        hit->position >> 16, rf_stage_sum(scores, last_stage, score));
    }
    boxes->count = count;
    return RAFTER_OK;
}
