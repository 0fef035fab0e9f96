#include "host/cascade/layout.h"

constexpr int RESERVED_LOCAL_BYTES = 512; /* for the queue's counts, and the driver's own use */

/* Takes room at the arena's end. Sizes are even, because some parts hold pairs of words. */
static int take(int *end, int words) {
    const int start = *end;
    *end += words + words % 2;
    return start;
}

/* Returns the arena's size. */
static int map_arena(const rf_layout *layout, const rafter_cascade *cascade, int step,
                     rf_arena_map *map) {
    const int windows = layout->rows * layout->span / step;
    int end = 0;
    take(&end, ((layout->rows - 1) * step + cascade->window.height + 1) * layout->pitch);
    map->scratch = end;
    if (!layout->by_vectors) {
        take(&end, windows); /* two queues of 16-bit entries */
        map->alive = take(&end, windows / 32);
        map->shares = take(&end, 2 * layout->group);
    }
    if (!cascade->is_lbp)
        take(&end, RF_MAX(map->scratch + layout->rows * layout->row_words - end, 0));
    /* A vector may start at the last window, and reads on past it. */
    map->normalisers = take(&end, windows + layout->lanes - 1);
    if (layout->by_vectors)
        map->runs = take(&end, windows / layout->lanes + 1);
    return end;
}

void rf_layout_complete(rf_layout *layout, const rafter_cascade *cascade,
                        const rafter_device_info *device) {
    const size_t columns = (size_t)layout->span + (size_t)cascade->window.width;
    /* The tilted pass starts one column in, so its last vector needs one more word. */
    layout->half =
        (int)rf_round_up(rf_divide_up(columns, 2), (size_t)layout->lanes) + (layout->lanes > 1);
    /* Odd, so that work-items that walk along different rows stay in different banks. */
    layout->row_words = 2 * layout->half + 1;
    layout->tilted_at = cascade->has_tilted ? layout->row_words + 1 : 0;
    layout->pitch = layout->tilted_at + layout->row_words;

    layout->finish_words = (cascade->window.height + 1) * layout->pitch;
    layout->wide_offsets = layout->finish_words > UINT16_MAX;

    layout->arena_words = 0;
    for (int step = 1; step <= 2; step++) {
        const int words = map_arena(layout, cascade, step, &layout->maps[step - 1]);
        layout->arena_words = RF_MAX(layout->arena_words, words);
    }
    layout->arena_is_local =
        sizeof(uint32_t) * (size_t)layout->arena_words + RESERVED_LOCAL_BYTES <=
        device->local_bytes;
}

uint32_t rf_table_offset(const rf_layout *layout, int step, rf_point corner, bool tilted) {
    const int column = step == 1 ? corner.x : corner.x / 2 + corner.x % 2 * layout->half;
    return (uint32_t)(corner.y * layout->pitch + column + (tilted ? layout->tilted_at : 0));
}
