/* The scales that OpenCV scans for an image size, and how it resizes for each. */
#ifndef RF_PYRAMID_H
#define RF_PYRAMID_H

#include "base/array.h"
#include "cl-kernels/cascade/records.h"

#include <rafter/detect.h>

/* Starts zeroed, and can be made again for another size. */
typedef struct rf_pyramid {
    rafter_size window;
    RF_ARRAY(rf_level) levels; /* from fine to coarse; their tiles are left to the schedule */
    RF_ARRAY(float) scales;    /* one for each level */
    RF_ARRAY(uint32_t) taps;   /* as tile.cl describes them */
    size_t window_count;
} rf_pyramid;

rafter_status rf_pyramid_make(rf_pyramid *pyramid, rafter_size window, rafter_size image,
                              const rafter_detect_options *options);
void rf_pyramid_release(rf_pyramid *pyramid);

static inline rafter_size rf_box_size(rafter_size window, float scale) {
    return (rafter_size){rf_scaled((uint32_t)window.width, scale),
                         rf_scaled((uint32_t)window.height, scale)};
}

/* The raw box of a window, in the image's pixels. Inline, because a GPU waits for it. */
static inline rafter_box rf_window_box(const rf_pyramid *pyramid, size_t level, uint32_t column,
                                       uint32_t row, double weight) {
    const float scale = pyramid->levels.items[level].scale;
    const uint32_t step = pyramid->levels.items[level].step;
    const rafter_size size = rf_box_size(pyramid->window, scale);
    return (rafter_box){rf_scaled(column * step, scale),
                        rf_scaled(row * step, scale),
                        size.width,
                        size.height,
                        1,
                        weight};
}

#endif
