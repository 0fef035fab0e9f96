#include "host/cascade/reference.h"

#include "host/cascade/image.h"
#include "host/cascade/pyramid.h"

#include <stdlib.h>

/* One level's integral images, or a view of them from a window's corner. */
typedef struct integrals {
    uint32_t *sums, *squares, *tilted;
    ptrdiff_t pitch;
} integrals;

static uint32_t grey_at(const rafter_image *image, const rf_band *band, uint32_t x, uint32_t y) {
    const uint8_t *pixel =
        (const uint8_t *)image->pixels + y * rf_image_stride(image) + (size_t)x * band->channels;
    uint32_t total = 1 << 14;
    for (uint32_t i = 0; i < RF_MIN(band->channels, 3); i++)
        total += band->weights[i] * pixel[i];
    return total >> 15;
}

static uint32_t resized_at(const rafter_image *image, const rf_band *band, uint32_t x_tap,
                           uint32_t y_tap) {
    uint32_t total = 1 << 15;
    for (uint32_t dy = 0; dy < 2; dy++)
        for (uint32_t dx = 0; dx < 2; dx++)
            total += (dx ? x_tap >> 16 : 256 - (x_tap >> 16)) *
                     (dy ? y_tap >> 16 : 256 - (y_tap >> 16)) *
                     grey_at(image, band, (x_tap & 0xffff) + dx, (y_tap & 0xffff) + dy);
    return total >> 16;
}

/* A tilted entry is a triangle: the rows' sums up to its rising edge, less those up to its falling
 * one. `edges` has a running total for each diagonal of either kind. */
static void integrate(const rafter_image *image, const rf_level *level, const uint32_t *taps,
                      integrals to, uint32_t *edges) {
    const rf_band band = rf_image_band(image);
    uint32_t *rising = edges;
    uint32_t *falling = edges + level->width + 2 * (size_t)level->height + 1;
    for (ptrdiff_t y = 1; y <= level->height; y++) {
        uint32_t sum = 0;
        uint32_t squares = 0;
        for (ptrdiff_t x = 0; x <= level->width; x++) {
            const uint32_t pixel =
                x ? resized_at(image, &band, taps[x - 1], taps[level->width + y - 1]) : 0;
            falling[x - y] += sum;
            sum += pixel;
            squares += pixel * pixel;
            rising[x + y] += sum;
            const ptrdiff_t at = y * to.pitch + x;
            to.sums[at] = to.sums[at - to.pitch] + sum;
            to.squares[at] = to.squares[at - to.pitch] + squares;
            to.tilted[at] = rising[x + y] - falling[x - y];
        }
    }
}

static uint32_t area_sum(const uint32_t *table, ptrdiff_t pitch, rf_rectangle area, bool tilted) {
    rf_point c[4];
    rf_corners(&area, tilted, c);
    return table[c[0].y * pitch + c[0].x] - table[c[1].y * pitch + c[1].x] -
           table[c[2].y * pitch + c[2].x] + table[c[3].y * pitch + c[3].x];
}

static bool lbp_goes_left(const rf_node *node, integrals window) {
    static const rf_point centre_then_clockwise[] = {{1, 1}, {0, 0}, {1, 0}, {2, 0}, {2, 1},
                                                     {2, 2}, {1, 2}, {0, 2}, {0, 1}};
    uint32_t sums[9];
    uint32_t code = 0;
    for (int i = 0; i < 9; i++) {
        rf_rectangle cell = node->feature.rectangles[0];
        cell.x += centre_then_clockwise[i].x * cell.width;
        cell.y += centre_then_clockwise[i].y * cell.height;
        sums[i] = area_sum(window.sums, window.pitch, cell, false);
        code = code << 1 | (i > 0 && sums[i] >= sums[0]);
    }
    return node->set[code / 32] >> code % 32 & 1;
}

static bool haar_goes_left(const rf_node *node, integrals window, float normaliser) {
    const rf_feature *feature = &node->feature;
    float value = 0;
    for (size_t i = 0; i < RF_COUNT(feature->rectangles); i++)
        if (feature->rectangles[i].weight != 0)
            value += feature->rectangles[i].weight *
                     (float)area_sum(feature->tilted ? window.tilted : window.sums, window.pitch,
                                     feature->rectangles[i], feature->tilted);
    return value * normaliser < node->threshold;
}

static double stage_sum(const rafter_cascade *cascade, const rf_stage *stage, integrals window,
                        float normaliser) {
    double sum = 0;
    for (size_t t = stage->first_tree; t < stage->first_tree + stage->tree_count; t++) {
        const rf_node *tree = cascade->nodes.items + cascade->trees.items[t].first_node;
        int at = 0;
        do {
            const rf_node *node = &tree[at];
            const bool left = cascade->is_lbp ? lbp_goes_left(node, window)
                                              : haar_goes_left(node, window, normaliser);
            at = node->child[left ? RF_LEFT : RF_RIGHT];
            sum += at ? 0 : node->leaf[left ? RF_LEFT : RF_RIGHT];
        } while (at);
    }
    return sum;
}

/* How many stages the window passes, or -1 if it is flat. */
static ptrdiff_t classify(const rafter_cascade *cascade, size_t stage_count, integrals window,
                          double *last_sum) {
    float normaliser = 1;
    if (!cascade->is_lbp) {
        const rf_rectangle inner = {1, 1, cascade->window.width - 2, cascade->window.height - 2, 0};
        const int64_t sum = area_sum(window.sums, window.pitch, inner, false);
        const int64_t squares = area_sum(window.squares, window.pitch, inner, false);
        const int64_t spread = squares * inner.width * inner.height - sum * sum;
        if (!rf_is_textured(cascade, spread))
            return -1;
        normaliser = rf_normaliser(spread);
    }
    size_t passed = 0;
    for (; passed < stage_count; passed++) {
        *last_sum = stage_sum(cascade, &cascade->stages.items[passed], window, normaliser);
        if (*last_sum < cascade->stages.items[passed].threshold)
            break;
    }
    return (ptrdiff_t)passed;
}

static rafter_status scan_level(const rafter_cascade *cascade, size_t stage_count,
                                const rf_pyramid *pyramid, size_t index, integrals whole,
                                rf_box_list *boxes, rf_survey *survey) {
    const rf_level *level = &pyramid->levels.items[index];
    for (uint32_t row = 0; row < level->rows; row++) {
        if (survey && survey->stop && *survey->stop)
            return RF_FAIL(RAFTER_ERROR_DEVICE, "stopped while the reference was computed");
        for (uint32_t column = 0; column < level->columns; column++) {
            const ptrdiff_t at = (row * whole.pitch + column) * level->step;
            const integrals window = {whole.sums + at, whole.squares + at, whole.tilted + at,
                                      whole.pitch};
            double weight = 0;
            const ptrdiff_t passed = classify(cascade, stage_count, window, &weight);
            if (passed == (ptrdiff_t)stage_count)
                RF_TRY(RF_APPEND(*boxes, rf_window_box(pyramid, index, column, row, weight)));
            const bool skips = passed == 0 && column + 1 < level->columns;
            if (survey)
                RF_TRY(RF_APPEND(survey->depths, (uint8_t)RF_MIN(passed + 1, UINT8_MAX)));
            if (survey && skips)
                RF_TRY(RF_APPEND(survey->depths, 1));
            column += skips;
        }
    }
    return RAFTER_OK;
}

rafter_status rf_reference_detect(const rafter_cascade *cascade, size_t stage_count,
                                  const rafter_image *image, const rafter_detect_options *options,
                                  rf_box_list *boxes, rf_survey *survey) {
    rf_pyramid pyramid = {};
    rafter_status status = rf_pyramid_make(&pyramid, cascade->window,
                                           (rafter_size){image->width, image->height}, options);
    for (size_t i = 0; !status && i < pyramid.levels.count; i++) {
        const rf_level *level = &pyramid.levels.items[i];
        const size_t entries = ((size_t)level->width + 1) * (level->height + 1);
        const size_t diagonals = (size_t)level->width + level->height + 1;
        uint32_t *memory = calloc(3 * entries + 2 * diagonals, sizeof *memory);
        if (!memory) {
            status = RF_OUT_OF_MEMORY();
            break;
        }
        const integrals whole = {memory, memory + entries, memory + 2 * entries, level->width + 1};
        integrate(image, level, pyramid.taps.items + level->first_tap, whole, memory + 3 * entries);
        status = scan_level(cascade, stage_count, &pyramid, i, whole, boxes, survey);
        free(memory);
    }
    rf_pyramid_release(&pyramid);
    return status;
}
