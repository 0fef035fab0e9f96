#include "tests/support/compare.h"

#include <math.h>

pair open_pair(const char *cascade_path, const char *settings) {
    pair both = {.peer = opencv_open(cascade_path)};
    ck_assert_ptr_nonnull(both.peer);
    EXPECT_OK(rafter_cascade_load(cascade_path, &both.cascade));
    EXPECT_OK(rafter_detector_plan(test_device(), both.cascade, &(rafter_plan_options){settings},
                                   &both.detector));
    EXPECT_OK(rafter_detection_create(both.detector, &both.detection));
    return both;
}

void close_pair(pair *both) {
    rafter_cascade_destroy(both->cascade);
    rafter_detector_destroy(both->detector);
    rafter_detection_destroy(both->detection);
    opencv_close(both->peer);
}

void expect_same_boxes(rafter_boxes found, rafter_boxes expected) {
    ck_assert_uint_eq(found.count, expected.count);
    for (size_t i = 0; i < found.count; i++) {
        const rafter_box *a = &found.items[i];
        const rafter_box *b = &expected.items[i];
        if (a->x != b->x || a->y != b->y || a->width != b->width || a->height != b->height ||
            a->neighbors != b->neighbors || (a->weight != b->weight && !isnan(b->weight)))
            ck_abort_msg("box %zu is %d %d %d %d (%d, %a), not %d %d %d %d (%d, %a)", i, a->x, a->y,
                         a->width, a->height, a->neighbors, a->weight, b->x, b->y, b->width,
                         b->height, b->neighbors, b->weight);
    }
}

rafter_boxes opencv_boxes(const pair *both, rafter_image image, rafter_detect_options options) {
    return opencv_detect(both->peer, OPENCV_EXACT, &image, &options);
}

size_t compare_on(const pair *both, rafter_image image, rafter_detect_options options) {
    rafter_boxes found;
    EXPECT_OK(rafter_detect(both->detection, &image, &options, &found));
    expect_same_boxes(found, opencv_boxes(both, image, options));
    return found.count;
}

static rafter_size random_limit(rafter_size window) {
    const int tenths = random_between(0, 3) ? 0 : random_between(5, 40);
    return (rafter_size){window.width * tenths / 10, window.height * tenths / 10};
}

size_t compare_on_crops(const pair *both, rafter_image image, int count, int margin) {
    const rafter_size window = rafter_cascade_window(both->cascade);
    size_t boxes = 0;
    for (int i = 0; i < count; i++) {
        const int width = window.width + random_between(-1, margin);
        const int height = window.height + random_between(-1, margin);
        const int x = random_between(0, image.width - width);
        const int y = random_between(0, image.height - height);
        rafter_detect_options options = {.scale_factor = 1 + random_between(5, 60) / 100.0};
        options.min_size = random_limit(window);
        options.max_size = random_limit(window);
        options.min_neighbors = i % 4 == 3 ? random_between(1, 4) : 0;
        boxes += compare_on(both, crop(image, x, y, width, height), options);
    }
    return boxes;
}

rafter_detect_options raw_boxes(void) {
    rafter_detect_options options = rafter_detect_defaults();
    options.min_neighbors = 0;
    return options;
}
