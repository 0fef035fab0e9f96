/* Which operations are f32 and which f64 follows OpenCV, and decides the last pixel. */
#include "host/cascade/pyramid.h"

#include <math.h>
#include <stdlib.h>

static rafter_status choose_scales(rf_pyramid *pyramid, rafter_size image,
                                   const rafter_detect_options *options) {
    const rafter_size window = pyramid->window;
    const rafter_size min = options->min_size;
    const rafter_size max =
        options->max_size.width && options->max_size.height ? options->max_size : image;
    float nearest = 0;
    double nearest_distance = INFINITY;
    double factor = 1;
    while (rint(window.width * factor) <= image.width &&
           rint(window.height * factor) <= image.height) {
        const rafter_size box = rf_box_size(window, (float)factor);
        if (box.width >= min.width && box.height >= min.height && box.width <= max.width &&
            box.height <= max.height)
            RF_TRY(RF_APPEND(pyramid->scales, (float)factor));
        const double distance = pow(box.width - min.width, 2) + pow(box.height - min.height, 2);
        if (distance < nearest_distance) {
            nearest_distance = distance;
            nearest = (float)factor;
        }
        factor *= options->scale_factor;
    }
    /* Where the limits leave no scale, OpenCV takes the nearest in spite of them. */
    if (pyramid->scales.count == 0 && nearest > 0)
        RF_TRY(RF_APPEND(pyramid->scales, nearest));
    return RAFTER_OK;
}

static uint32_t windows_along(uint32_t pixels, int window) {
    return pixels >= (uint32_t)window ? pixels - (uint32_t)window + 1 : 0;
}

static rf_level make_level(const rf_pyramid *pyramid, rafter_size image, float scale) {
    rf_level level = {.width = (uint32_t)lrintf((float)image.width / scale),
                      .height = (uint32_t)lrintf((float)image.height / scale),
                      .step = scale < 2 ? 2 : 1};
    const uint32_t across = windows_along(level.width, pyramid->window.width);
    const uint32_t down = windows_along(level.height, pyramid->window.height);
    /* OpenCV cuts every level into as many stripes as the first, and they can miss the last row. */
    const uint32_t first_width =
        pyramid->levels.count ? pyramid->levels.items[0].width : level.width;
    const size_t stripes = rf_divide_up(windows_along(first_width, pyramid->window.width), 32);
    const size_t covered = stripes ? RF_MAX(rf_round_up(down / level.step, stripes), stripes) : 0;
    level.columns = (uint32_t)rf_divide_up(across, level.step);
    level.rows = (uint32_t)RF_MIN(rf_divide_up(down, level.step), covered);
    return level;
}

/* At the far edge the tap is the last but one sample with all weight on the next, so that a kernel
 * may always read both. */
static void write_taps(uint32_t *taps, int source, uint32_t count) {
    const double scale = 1 / ((double)count / source);
    for (uint32_t i = 0; i < count; i++) {
        const double position = scale * (i + 0.5) - 0.5;
        const int index = (int)position; /* levels only shrink, so it is not negative */
        taps[i] = index >= source - 1
                      ? (uint32_t)(source - 2) | 256U << 16
                      : (uint32_t)index | (uint32_t)lrint(256 * (position - index)) << 16;
    }
}

rafter_status rf_pyramid_make(rf_pyramid *pyramid, rafter_size window, rafter_size image,
                              const rafter_detect_options *options) {
    pyramid->window = window;
    pyramid->levels.count = pyramid->scales.count = pyramid->taps.count = pyramid->window_count = 0;
    RF_TRY(choose_scales(pyramid, image, options));

    size_t words = 0;
    size_t taps = 0;
    for (size_t i = 0; i < pyramid->scales.count; i++) {
        rf_level level = make_level(pyramid, image, pyramid->scales.items[i]);
        level.scale = pyramid->scales.items[i];
        level.first_tap = (uint32_t)taps;
        level.first_word = (uint32_t)words;
        taps += level.width + level.height;
        words += rf_divide_up(level.columns, 32) * level.rows;
        pyramid->window_count += (size_t)level.columns * level.rows;
        RF_TRY(RF_APPEND(pyramid->levels, level));
    }
    if (pyramid->window_count > UINT32_MAX)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "a %dx%d image has %zu windows at this scale factor, past the limit of 2^32",
                       image.width, image.height, pyramid->window_count);

    RF_TRY(RF_RESERVE(pyramid->taps, taps));
    pyramid->taps.count = taps;
    for (size_t i = 0; i < pyramid->levels.count; i++) {
        const rf_level *level = &pyramid->levels.items[i];
        write_taps(pyramid->taps.items + level->first_tap, image.width, level->width);
        write_taps(pyramid->taps.items + level->first_tap + level->width, image.height,
                   level->height);
    }
    return RAFTER_OK;
}

void rf_pyramid_release(rf_pyramid *pyramid) {
    free(pyramid->levels.items);
    free(pyramid->scales.items);
    free(pyramid->taps.items);
}
