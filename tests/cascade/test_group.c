/* Grouping, against cv::groupRectangles. */
#include "host/cascade/group.h"
#include "tests/support/compare.h"

#include <math.h>

/* Clusters and strays, in the order of a scan. Small factors give scales of equal size. */
static rf_box_list random_scene(void) {
    constexpr int SIDE = 150;
    constexpr int CLUSTERS = 6;
    int centres[CLUSTERS][3];
    for (int i = 0; i < 3 * CLUSTERS; i++)
        centres[i / 3][i % 3] = random_between(0, SIDE);
    const double factor = 1 + random_between(1, 30) / 100.0;
    const double aspect = random_between(4, 25) / 10.0;
    const int rarity = random_between(50, 4000);
    rf_box_list boxes = {};
    for (int level = 0; level < 10; level++) {
        const double size = 14 * pow(factor, level);
        const int step = (int)ceil(size / 12);
        for (int at = 0; at < SIDE * SIDE; at += step) {
            const rafter_box box = {at % SIDE, at / SIDE, (int)(size * aspect), (int)size, 1, 0};
            bool near = false;
            for (int i = 0; i < CLUSTERS; i++)
                near |= abs(box.x - centres[i][0]) + abs(box.y - centres[i][1]) +
                            2 * abs(level - centres[i][2] % 10) <
                        7;
            if (random_between(0, near ? 3 : rarity) == 0)
                EXPECT_OK(RF_APPEND(boxes, box));
        }
    }
    return boxes;
}

/* Shuffles them first, as a GPU finds them in any order. */
static void group_shuffled(rf_grouper *grouper, rf_box_list *boxes, int min_neighbors) {
    rf_hit *hits = calloc(boxes->count + 1, sizeof *hits);
    for (size_t i = 0; i < boxes->count; i++) {
        const size_t other = (size_t)random_between(0, (int)i);
        const rafter_box box = boxes->items[i];
        boxes->items[i] = boxes->items[other];
        boxes->items[other] = box;
        hits[i] = hits[other];
        hits[other].position = (uint32_t)i;
    }
    EXPECT_OK(rf_link_hits(&grouper->linker, boxes->items, hits, boxes->count));
    EXPECT_OK(rf_group_boxes(grouper, boxes, hits, min_neighbors));
    free(hits);
}

START_TEST(random_scenes_group_as_in_opencv) {
    rf_grouper grouper = {};
    size_t groups = 0;
    for (int scene = 0; scene < 300; scene++) {
        rf_box_list boxes = random_scene();
        rafter_box *expected = calloc(boxes.count + 1, sizeof *expected);
        memcpy(expected, boxes.items, boxes.count * sizeof *expected);
        const int min_neighbors = 1 + scene % 4;
        const size_t count = opencv_group(expected, boxes.count, min_neighbors);
        group_shuffled(&grouper, &boxes, min_neighbors);
        expect_same_boxes((rafter_boxes){boxes.items, boxes.count},
                          (rafter_boxes){expected, count});
        groups += count;
        free(expected);
        free(boxes.items);
    }
    ck_assert_uint_gt(groups, 1000);
    rf_grouper_release(&grouper);
}
END_TEST

/* Pair by pair, this would be 10^12 comparisons. */
START_TEST(millions_of_boxes_are_grouped) {
    rf_box_list boxes = {};
    for (int y = 0; y < 1000; y++)
        for (int x = 0; x < 2000; x++)
            EXPECT_OK(RF_APPEND(
                boxes, (rafter_box){x / 2 * 40 + x % 2 * 2, y / 2 * 40 + y % 2 * 2, 20, 20, 1, x}));
    rf_grouper grouper = {};
    group_shuffled(&grouper, &boxes, 3);
    ck_assert_uint_eq(boxes.count, 500000);
    expect_same_boxes((rafter_boxes){&boxes.items[1001], 1},
                      (rafter_boxes){&(rafter_box){41, 41, 20, 20, 4, 3}, 1});
    rf_grouper_release(&grouper);
    free(boxes.items);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "group");
    tcase_add_test(tests, random_scenes_group_as_in_opencv);
    tcase_add_test(tests, millions_of_boxes_are_grouped);
}
