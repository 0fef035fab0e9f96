#include "host/cascade/hits.h"

#include <string.h>

constexpr int KEY_BYTES = 6;

static unsigned key_byte(const rf_hit *hit, int index) {
    return rf_rank(hit) >> (8 * index) & 0xff;
}

/* A radix sort, as qsort would take a tenth of a GPU's frame. */
static void sort_hits(rf_hit *hits, rf_hit *spare, size_t count) {
    uint32_t places[KEY_BYTES][256] = {{}};
    for (size_t i = 0; i < count; i++)
        for (int index = 0; index < KEY_BYTES; index++)
            places[index][key_byte(&hits[i], index)]++;
    rf_hit *from = hits;
    for (int index = 0; index < KEY_BYTES; index++) {
        uint32_t *place = places[index];
        if (place[0] == count)
            continue;
        for (uint32_t digit = 0, end = 0; digit < 256; digit++) {
            end += place[digit];
            place[digit] = end - place[digit];
        }
        rf_hit *to = from == hits ? spare : hits;
        for (size_t i = 0; i < count; i++)
            to[place[key_byte(&from[i], index)]++] = from[i];
        from = to;
    }
    if (from == spare)
        memcpy(hits, spare, count * sizeof *hits);
}

rafter_status rf_boxes_from_hits(rf_hit *hits, size_t count, bool in_order,
                                 const rf_pyramid *pyramid, const rf_scores *scores,
                                 size_t last_stage, rf_box_list *boxes) {
    RF_TRY(RF_RESERVE(*boxes, count));
    static_assert(sizeof(rafter_box) >= sizeof(rf_hit), "the boxes' room serves as the spare");
    if (in_order)
        sort_hits(hits, (rf_hit *)boxes->items, count);
    for (size_t i = 0; i < count; i++) {
        const rf_hit *hit = &hits[i];
        if (hit->level >= pyramid->levels.count)
            return RF_FAIL(RAFTER_ERROR_DEVICE, "the device returned a box at no scale");
        const rf_score score = {hit->score_high, hit->score_low};
        boxes->items[i] =
            rf_window_box(pyramid, hit->level, hit->position & 0xffff, hit->position >> 16,
                          rf_stage_sum(scores, last_stage, score));
    }
    boxes->count = count;
    return RAFTER_OK;
}
