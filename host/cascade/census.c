#include "host/cascade/census.h"

#include <stdlib.h>
#include <string.h>

/* Turns counts by depth into counts of those that enter each stage. */
static void accumulate(uint32_t by_depth[RF_CENSUS_STAGES + 1]) {
    for (int depth = RF_CENSUS_STAGES; depth > 0; depth--)
        by_depth[depth - 1] += by_depth[depth];
}

static void count_runs(rf_census *census, const rf_level *level, const uint8_t *depths) {
    for (int k = 0; k < RF_RUN_WIDTHS; k++) {
        uint32_t runs[RF_CENSUS_STAGES + 1] = {};
        for (uint32_t row = 0; row < level->rows; row++) {
            for (uint32_t first = 0; first < level->columns; first += 1U << k) {
                uint8_t deepest = 0;
                for (uint32_t column = first; column < RF_MIN(first + (1U << k), level->columns);
                     column++)
                    deepest = RF_MAX(deepest, depths[(size_t)row * level->columns + column]);
                runs[RF_MIN(deepest, RF_CENSUS_STAGES)]++;
            }
        }
        accumulate(runs);
        for (int stage = 0; stage < RF_CENSUS_STAGES; stage++)
            census->runs[stage][k] += runs[stage + 1];
    }
}

rafter_status rf_census_add(rf_census *census, const rafter_cascade *cascade,
                            const rafter_image *image, const rafter_detect_options *options,
                            rf_box_list *boxes) {
    if (!census->tilings && !(census->tilings = calloc(RF_MAX_TILINGS, sizeof *census->tilings)))
        return RF_OUT_OF_MEMORY();
    size_t first = census->survey.depths.count;
    RF_TRY(rf_reference_detect(cascade, cascade->stages.count, image, options, boxes,
                               &census->survey));
    census->images++;
    census->pixels += (double)image->width * image->height;
    rf_pyramid pyramid = {};
    rafter_status status = rf_pyramid_make(&pyramid, cascade->window,
                                           (rafter_size){image->width, image->height}, options);
    for (size_t i = 0; !status && i < pyramid.levels.count; i++) {
        const rf_level *level = &pyramid.levels.items[i];
        count_runs(census, level, census->survey.depths.items + first);
        first += (size_t)level->columns * level->rows;
        status = RF_APPEND(census->levels, *level);
    }
    rf_pyramid_release(&pyramid);
    return status;
}

void rf_census_release(rf_census *census) {
    free(census->levels.items);
    free(census->survey.depths.items);
    free(census->tilings);
}

static void count_tile(rf_tiling *tiling, const uint8_t *corner, uint32_t pitch, uint32_t columns,
                       uint32_t rows) {
    uint32_t windows[RF_CENSUS_STAGES + 1] = {};
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t column = 0; column < columns; column++)
            windows[RF_MIN(corner[(size_t)row * pitch + column], RF_CENSUS_STAGES)]++;
    accumulate(windows);
    for (int stage = 0; stage < RF_CENSUS_STAGES && windows[stage + 1] > 0; stage++) {
        rf_crowd *crowd = &tiling->crowds[stage][RF_MIN(31 - __builtin_clz(windows[stage + 1]),
                                                        RF_CROWD_CLASSES - 1)];
        crowd->tiles++;
        crowd->windows += windows[stage + 1];
    }
    tiling->tiles++;
}

const rf_tiling *rf_census_tiling(const rf_census *census, int span, int rows) {
    rf_tiling *tiling = census->tilings;
    for (; tiling->span && tiling + 1 < census->tilings + RF_MAX_TILINGS; tiling++)
        if (tiling->span == span && tiling->rows == rows)
            return tiling;
    *tiling = (rf_tiling){.span = span, .rows = rows};
    const uint8_t *depths = census->survey.depths.items;
    for (const rf_level *level = census->levels.items;
         level < census->levels.items + census->levels.count; level++) {
        const uint32_t across = (uint32_t)span / level->step;
        for (uint32_t row = 0; row < level->rows; row += (uint32_t)rows) {
            const uint32_t down = RF_MIN((uint32_t)rows, level->rows - row);
            for (uint32_t column = 0; column < level->columns; column += across) {
                count_tile(tiling, depths + (size_t)row * level->columns + column, level->columns,
                           RF_MIN(across, level->columns - column), down);
                tiling->table_rows +=
                    (down - 1) * level->step + (uint32_t)census->window.height + 1;
            }
        }
        depths += (size_t)level->columns * level->rows;
    }
    return tiling;
}
