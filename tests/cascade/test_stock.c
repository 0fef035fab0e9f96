/* OpenCV's own cascades, against OpenCV. */
#include "host/cascade/reference.h"
#include "tests/support/compare.h"

START_TEST(whole_cascade_matches) {
    pair both = open_pair(installed_cascade(stock_names[_i]), nullptr);
    const rafter_image photos[] = {sample("astronaut.png", RAFTER_BGR),
                                   sample("chelsea.png", RAFTER_BGR)};
    size_t boxes = 0;
    for (size_t i = 0; i < RF_COUNT(photos); i++) {
        boxes += compare_on(&both, photos[i], raw_boxes());
        compare_on(&both, photos[i], rafter_detect_defaults());
    }
    if (strstr(stock_names[_i], "frontalface"))
        ck_assert_uint_gt(boxes, 3);
    close_pair(&both);
}
END_TEST

/* Whole cascades reject nearly every window, and with it the evidence of a wrong rule. */
START_TEST(two_stages_match_on_crops) {
    seed_random((unsigned)_i);
    pair both = open_pair(cut_cascade(stock_names[_i], 2), nullptr);
    ck_assert_uint_gt(compare_on_crops(&both, sample("astronaut.png", RAFTER_BGR), 24, 150), 1000);
    close_pair(&both);
}
END_TEST

START_TEST(host_reference_matches) {
    const char *path = cut_cascade(stock_names[_i], 3);
    pair both = {.peer = opencv_open(path)};
    EXPECT_OK(rafter_cascade_load(path, &both.cascade));
    const rafter_image image = crop(sample("astronaut.png", RAFTER_BGR), 100, 30, 231, 197);
    const rafter_detect_options options = raw_boxes();
    rf_box_list boxes = {};
    EXPECT_OK(rf_reference_detect(both.cascade, 3, &image, &options, &boxes, nullptr));
    rf_clip_boxes(&boxes, (rafter_size){image.width, image.height});
    ck_assert_uint_gt(boxes.count, 100);
    expect_same_boxes((rafter_boxes){boxes.items, boxes.count},
                      opencv_boxes(&both, image, options));
    free(boxes.items);
    close_pair(&both);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "stock");
    /* Each takes a build, so a cascade gets both tests only with more samples. */
    const bool is_thorough = sample_count(0) > STOCK_CASCADES;
    for (int i = 0; i < STOCK_CASCADES; i++) {
        if (is_thorough || i % 2 == 1)
            tcase_add_loop_test(tests, whole_cascade_matches, i, i + 1);
        if (is_thorough || i % 2 == 0)
            tcase_add_loop_test(tests, two_stages_match_on_crops, i, i + 1);
    }
    tcase_add_loop_test(tests, host_reference_matches, 0, STOCK_CASCADES);
}
