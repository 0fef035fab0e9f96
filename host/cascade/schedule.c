#include "host/cascade/schedule.h"

typedef struct cursor {
    rf_schedule *schedule;
    rf_batch open; /* the step that is being filled */
    uint32_t word;
    size_t windows; /* in the open batch */
} cursor;

static rafter_status end_step(cursor *c) {
    if (c->open.end_tile == c->open.first_tile)
        return RAFTER_OK;
    c->open.tile_counter = (uint32_t)c->schedule->counter_count++;
    RF_TRY(RF_APPEND(c->schedule->steps, (rf_step){c->open, false}));
    c->open.first_tile = c->open.end_tile;
    return RAFTER_OK;
}

static rafter_status end_batch(cursor *c) {
    rf_schedule *schedule = c->schedule;
    if (c->windows == 0)
        return RAFTER_OK;
    RF_TRY(end_step(c));
    schedule->steps.items[schedule->steps.count - 1].ends_batch = true;
    schedule->most_words = RF_MAX(schedule->most_words, c->word - c->open.first_word);
    schedule->most_windows = RF_MAX(schedule->most_windows, c->windows);
    c->open.first_word = c->word;
    c->open.queue_counter = (uint32_t)schedule->counter_count++;
    c->windows = 0;
    return RAFTER_OK;
}

rafter_status rf_schedule_make(rf_schedule *schedule, rf_pyramid *pyramid, const rf_layout *layout,
                               size_t batch_windows) {
    schedule->steps.count = schedule->most_words = schedule->most_windows = 0;
    schedule->counter_count = 2; /* the hits', and the first batch's queue's */
    cursor c = {.schedule = schedule,
                .open = {.level_count = (uint32_t)pyramid->levels.count, .queue_counter = 1}};
    for (size_t i = 0; i < pyramid->levels.count; i++) {
        rf_level *level = &pyramid->levels.items[i];
        level->first_tile = c.open.end_tile;
        level->tiles_across =
            (uint32_t)rf_divide_up(level->columns, (size_t)layout->span / level->step);
        for (uint32_t row = 0; row < level->rows; row += (uint32_t)layout->rows) {
            const uint32_t rows = RF_MIN((uint32_t)layout->rows, level->rows - row);
            c.open.end_tile += level->tiles_across;
            c.word += rows * (uint32_t)rf_divide_up(level->columns, 32);
            c.windows += (size_t)rows * level->columns;
            if (c.windows >= batch_windows)
                RF_TRY(end_batch(&c));
        }
        if (!layout->all_scales_at_once)
            RF_TRY(end_step(&c));
    }
    return end_batch(&c);
}
