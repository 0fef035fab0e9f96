/* Rafter and OpenCV side by side, on one cascade. */
#ifndef TEST_COMPARE_H
#define TEST_COMPARE_H

#include "bench/opencv_peer.h"
#include "tests/support/cascades.h"
#include "tests/support/fixtures.h"

typedef struct pair {
    rafter_cascade *cascade;
    rafter_detector *detector;
    rafter_detection *detection;
    opencv_peer *peer;
} pair;

pair open_pair(const char *cascade_path, const char *settings);
void close_pair(pair *both);

/* The same boxes, in the same order, with the same counts and weights. */
void expect_same_boxes(rafter_boxes found, rafter_boxes expected);

rafter_boxes opencv_boxes(const pair *both, rafter_image image, rafter_detect_options options);

/* These return how many boxes were compared. */
size_t compare_on(const pair *both, rafter_image image, rafter_detect_options options);
/* Random crops, of up to `margin` more than the window, with random options. */
size_t compare_on_crops(const pair *both, rafter_image image, int count, int margin);

rafter_detect_options raw_boxes(void);

#endif
