/* What every suite uses. Check runs each test in a process of its own. */
#ifndef TEST_FIXTURES_H
#define TEST_FIXTURES_H

#include "base/array.h"

#include <check.h>
#include <rafter/rafter.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each suite defines it. */
void add_tests(Suite *suite);

/* Its tests get an empty working folder, and an empty tuning database. */
TCase *add_case(Suite *suite, const char *name);

/* A suite without any is skipped. */
bool has_cases(void);

/* For add_tests. */
bool tests_run_on_cuda(void);

#define EXPECT_OK(call)                                                \
    do {                                                               \
        if ((call) != RAFTER_OK)                                       \
            ck_abort_msg("%s failed: %s", #call, rafter_last_error()); \
    } while (0)

#define EXPECT_ERROR(call, status, words)                                                    \
    do {                                                                                     \
        ck_assert_int_eq(call, status);                                                      \
        ck_assert_msg(strstr(rafter_last_error(), words), "the message \"%s\" lacks \"%s\"", \
                      rafter_last_error(), words);                                           \
    } while (0)

/* $RAFTER_TEST_SAMPLES, or `usual`. */
int sample_count(int usual);

/* $RAFTER_DEVICE or the best device, opened at first use and closed after the test. */
rafter_device *test_device(void);
/* In its place, for tests of the program cache: on a CPU, only this one fills it. */
rafter_device *caching_device(void);

/* "astronaut.png", "camera.png" or "chelsea.png", as load_picture takes it; freed after the test.
 */
rafter_image sample(const char *name, rafter_pixel_format format);

/* Of a grey or BGR image. */
rafter_image crop(rafter_image image, int x, int y, int width, int height);

/* From `low` to `high` inclusive; the sequence is the same in every run of a test. */
int random_between(int low, int high);
void seed_random(unsigned seed);

void write_text(const char *path, const char *text);

/* Counts the device's builds from now on. */
const int *count_builds(rafter_device *counted);

#endif
