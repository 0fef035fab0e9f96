/* The detector's C API. */
#include "platforms/device.h"
#include "tests/support/compare.h"

#include <math.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

/* With two stages there are boxes everywhere, so a wrong pixel shows. */
static pair open_weak_pair(void) {
    return open_pair(cut_cascade("frontalface_default", 2), nullptr);
}

constexpr int PADDING = 5;
constexpr int OFFSET = 3;

/* The caller frees the pixels, which start OFFSET bytes into their block. */
static rafter_image convert(rafter_image bgr, rafter_pixel_format format) {
    const size_t channels = format == RAFTER_GREY                          ? 1
                            : format == RAFTER_RGB || format == RAFTER_BGR ? 3
                                                                           : 4;
    const bool reversed = format == RAFTER_RGB || format == RAFTER_RGBA;
    rafter_image image = {bgr.width, bgr.height, format,
                          .stride = (size_t)bgr.width * channels + PADDING};
    uint8_t *block = calloc(OFFSET + image.stride * (size_t)image.height, 1);
    for (size_t y = 0; y < (size_t)bgr.height; y++)
        for (size_t i = 0; i < (size_t)bgr.width * channels; i++) {
            const uint8_t *pixel =
                (const uint8_t *)bgr.pixels + (y * (size_t)bgr.width + i / channels) * 3;
            const size_t c = i % channels;
            block[OFFSET + y * image.stride + i] =
                c == 3 ? (uint8_t)i : pixel[reversed ? 2 - c : c];
        }
    image.pixels = block + OFFSET;
    return image;
}

START_TEST(format_matches_from_host_and_device) {
    pair both = open_weak_pair();
    const rafter_image image =
        convert(sample("chelsea.png@201x133", RAFTER_BGR), (rafter_pixel_format)_i);
    ck_assert_uint_gt(compare_on(&both, image, raw_boxes()), 1000);

    uint8_t *block = (uint8_t *)image.pixels - OFFSET;
    const size_t bytes =
        OFFSET + image.stride * (size_t)image.height - PADDING - (_i >= RAFTER_RGBA);
    rafter_buffer *buffer;
    EXPECT_OK(rafter_buffer_create(test_device(), bytes, &buffer));
    EXPECT_OK(rafter_buffer_write(buffer, 0, block, bytes));
    rafter_image resident = {image.width,  image.height,     image.format,
                             image.stride, .buffer = buffer, .offset = OFFSET};
    const rafter_detect_options options = raw_boxes();
    const rafter_boxes expected = opencv_boxes(&both, image, options);
    EXPECT_OK(rafter_detect_start(both.detection, &resident, &options));
    memset(block, 0, bytes);
    EXPECT_OK(rafter_buffer_write(buffer, 0, block, bytes));
    rafter_boxes found;
    EXPECT_OK(rafter_detect_wait(both.detection, &found));
    expect_same_boxes(found, expected);

    resident.offset++;
    EXPECT_ERROR(rafter_detect_start(both.detection, &resident, nullptr), RAFTER_ERROR_ARGUMENT,
                 "leaves its buffer");
    rafter_buffer_destroy(buffer);
    free(block);
    close_pair(&both);
}
END_TEST

/* Planes, of which each row runs backward: too far apart to be staged as they are. */
START_TEST(layout_matches_from_host_and_device) {
    constexpr int WIDTH = 201;
    constexpr int HEIGHT = 133;
    constexpr int PLANE = WIDTH * HEIGHT;
    pair both = open_weak_pair();
    const rafter_image bgr = sample("chelsea.png@201x133", RAFTER_BGR);
    static uint8_t planes[3 * PLANE];
    for (size_t i = 0; i < sizeof planes; i++)
        planes[i % 3 * PLANE + i / 3 / WIDTH * WIDTH + WIDTH - 1 - i / 3 % WIDTH] =
            ((const uint8_t *)bgr.pixels)[i];
    rafter_buffer *buffer;
    EXPECT_OK(rafter_buffer_create(test_device(), sizeof planes, &buffer));
    EXPECT_OK(rafter_buffer_write(buffer, 0, planes, sizeof planes));
    const rafter_layout layout = {WIDTH, -1, PLANE};
    rafter_image images[] = {
        {WIDTH, HEIGHT, RAFTER_BGR, .pixels = planes + WIDTH - 1, .layout = &layout},
        {WIDTH, HEIGHT, RAFTER_BGR, .buffer = buffer, .offset = WIDTH - 1, .layout = &layout}};
    const rafter_detect_options options = raw_boxes();
    for (size_t i = 0; i < RF_COUNT(images); i++) {
        rafter_boxes found;
        EXPECT_OK(rafter_detect(both.detection, &images[i], &options, &found));
        expect_same_boxes(found, opencv_boxes(&both, bgr, options));
    }
    images[1].offset--;
    EXPECT_ERROR(rafter_detect_start(both.detection, &images[1], nullptr), RAFTER_ERROR_ARGUMENT,
                 "leaves its buffer");
    images[1].layout = &(rafter_layout){PTRDIFF_MIN, 1, 1};
    EXPECT_ERROR(rafter_detect_start(both.detection, &images[1], nullptr), RAFTER_ERROR_ARGUMENT,
                 "past the limit");
    rafter_buffer_destroy(buffer);
    close_pair(&both);
}
END_TEST

/* Larger than the staging memory, and as wide or as high as the limit allows. */
START_TEST(large_image_matches) {
    static const char *const sizes[] = {"astronaut.png@2200x1900", "astronaut.png@65000x50",
                                        "astronaut.png@50x65000"};
    pair both = open_weak_pair();
    const rafter_detect_options options = {.scale_factor = 2.01,
                                           .min_size = {_i ? 48 : 90, _i ? 48 : 90}};
    ck_assert_uint_gt(compare_on(&both, sample(sizes[_i], RAFTER_BGR), options), 100);
    close_pair(&both);
}
END_TEST

START_TEST(frames_in_flight_keep_their_own_pixels) {
    constexpr int IN_FLIGHT = 3;
    constexpr int SIDE = 200;
    pair both = open_weak_pair();
    const rafter_image photo = sample("camera.png@200x600", RAFTER_GREY);
    const rafter_detect_options options = raw_boxes();
    static uint8_t reused[SIDE * SIDE];
    rafter_detection *detections[IN_FLIGHT];
    for (int i = 0; i < IN_FLIGHT; i++) {
        EXPECT_OK(rafter_detection_create(both.detector, &detections[i]));
        memcpy(reused, crop(photo, 0, i * SIDE, SIDE, SIDE).pixels, sizeof reused);
        EXPECT_OK(rafter_detect_start(detections[i], &(rafter_image){SIDE, SIDE, .pixels = reused},
                                      &options));
    }
    memset(reused, 0, sizeof reused);
    for (int i = IN_FLIGHT - 1; i >= 0; i--) {
        rafter_boxes found;
        EXPECT_OK(rafter_detect_wait(detections[i], &found));
        expect_same_boxes(found,
                          opencv_boxes(&both, crop(photo, 0, i * SIDE, SIDE, SIDE), options));
        rafter_detection_destroy(detections[i]);
    }
    close_pair(&both);
}
END_TEST

START_TEST(crowded_scene_loses_no_box_and_new_sizes_build_nothing) {
    pair both = open_weak_pair();
    const int *builds = count_builds(test_device());
    const rafter_image photo = sample("astronaut.png@900x800", RAFTER_GREY);
    ck_assert_uint_gt(compare_on(&both, photo, raw_boxes()), 100000);
    ck_assert_uint_eq(compare_on(&both, crop(photo, 0, 0, 1, 1), raw_boxes()), 0);
    ck_assert_uint_gt(compare_on(&both, crop(photo, 300, 100, 120, 90), rafter_detect_defaults()),
                      0);
    ck_assert_uint_gt(compare_on(&both, photo, raw_boxes()), 100000);
    ck_assert_int_eq(*builds, 0);
    close_pair(&both);
}
END_TEST

START_TEST(misuse_is_named) {
    pair both = open_weak_pair();
    rafter_detection *detection = both.detection;
    const rafter_image image = sample("camera.png@64x64", RAFTER_GREY);
    rafter_boxes boxes;
    const double factors[] = {1, 0.5, -2, NAN, INFINITY};
    for (size_t i = 0; i < RF_COUNT(factors); i++)
        EXPECT_ERROR(rafter_detect(detection, &image,
                                   &(rafter_detect_options){.scale_factor = factors[i]}, &boxes),
                     RAFTER_ERROR_ARGUMENT, "greater than 1");
    EXPECT_ERROR(
        rafter_detect_start(detection, &image, &(rafter_detect_options){.scale_factor = 1.00001}),
        RAFTER_ERROR_UNSUPPORTED, "1.001");
    EXPECT_ERROR(rafter_detect_start(detection, &(rafter_image){0, 5, .pixels = ""}, nullptr),
                 RAFTER_ERROR_ARGUMENT, "empty");
    EXPECT_ERROR(
        rafter_detect_start(detection, &(rafter_image){20000, 20000, .pixels = ""}, nullptr),
        RAFTER_ERROR_UNSUPPORTED, "20000x20000");
    EXPECT_ERROR(rafter_detect_start(detection,
                                     &(rafter_image){9, 9, RAFTER_RGB, .stride = 26, .pixels = ""},
                                     nullptr),
                 RAFTER_ERROR_ARGUMENT, "stride");
    EXPECT_ERROR(rafter_detect_start(detection, &(rafter_image){.width = 9, .height = 9}, nullptr),
                 RAFTER_ERROR_ARGUMENT, "pixels or a buffer");
    EXPECT_ERROR(rafter_detect_start(detection, nullptr, nullptr), RAFTER_ERROR_ARGUMENT,
                 "image is NULL");
    EXPECT_ERROR(rafter_detect_wait(detection, &boxes), RAFTER_ERROR_ARGUMENT,
                 "no image in flight");
    compare_on(&both, image, raw_boxes());
    EXPECT_OK(rafter_detect_start(detection, &image, nullptr));
    EXPECT_ERROR(rafter_detect_start(detection, &image, nullptr), RAFTER_ERROR_ARGUMENT, "already");
    close_pair(&both); /* with a frame in flight */
}
END_TEST

static rafter_status failing_launch(rf_queue *queue, const rf_launch *launch) {
    (void)queue, (void)launch;
    return RF_FAIL(RAFTER_ERROR_DEVICE, "a planted failure");
}

START_TEST(failed_kernel_is_an_error_not_an_empty_result) {
    pair both = open_weak_pair();
    const rafter_image image = sample("camera.png@99x99", RAFTER_GREY);
    const rf_backend *real = test_device()->backend;
    rf_backend failing = *real;
    failing.launch = failing_launch;
    test_device()->backend = &failing;
    rafter_boxes boxes;
    EXPECT_ERROR(rafter_detect(both.detection, &image, nullptr, &boxes), RAFTER_ERROR_DEVICE,
                 "planted");
    test_device()->backend = real;
    ck_assert_uint_gt(compare_on(&both, image, raw_boxes()), 0);
    close_pair(&both);
}
END_TEST

START_TEST(inherited_handles_fail_at_once) {
    pair both = open_weak_pair();
    const rafter_image image = sample("camera.png@64x64", RAFTER_GREY);
    const pid_t child = fork();
    if (child == 0) {
        rafter_device *device;
        const bool refused = rafter_detect_start(both.detection, &image, nullptr) &&
                             strstr(rafter_last_error(), "forked") &&
                             rafter_device_open(nullptr, &device);
        rafter_detection_destroy(both.detection);
        _exit(!refused);
    }
    int status;
    waitpid(child, &status, 0);
    ck_assert_int_eq(status, 0);
    compare_on(&both, image, raw_boxes());
    close_pair(&both);
}
END_TEST

START_TEST(tuning_is_stored_and_used) {
    rafter_cascade *cascade;
    const char *path = cut_cascade("frontalface_default", 2);
    EXPECT_OK(rafter_cascade_load(path, &cascade));
    const rafter_image image = sample("camera.png@150x150", RAFTER_BGR);
    rafter_tune_report report;
    EXPECT_OK(rafter_detector_tune(test_device(), cascade, &image, 1, nullptr,
                                   &(rafter_tune_options){.budget_seconds = 0.001, .workers = 1},
                                   &report));
    ck_assert(report.trials == 1 && report.rejected == 0 && report.seconds_after > 0);
    pair both = open_pair(path, nullptr);
    ck_assert_str_eq(rafter_detector_choice(both.detector)->configuration, report.configuration);
    ck_assert_int_eq(rafter_detector_choice(both.detector)->origin, RAFTER_ORIGIN_DATABASE);
    close_pair(&both);
    rafter_cascade_destroy(cascade);
}
END_TEST

typedef struct thread_job {
    const char *cascade_path;
    rafter_image image;
    rafter_detector *shared; /* or null, to do everything from the device on */
    size_t boxes;
} thread_job;

static void *detect_in_thread(void *context) {
    thread_job *job = context;
    rafter_device *device = nullptr;
    rafter_cascade *cascade = nullptr;
    rafter_detector *own = nullptr;
    rafter_detection *detection = nullptr;
    rafter_boxes boxes = {};
    const rafter_detect_options options = raw_boxes();
    bool failed = !job->shared && (rafter_device_open(nullptr, &device) ||
                                   rafter_cascade_load(job->cascade_path, &cascade) ||
                                   rafter_detector_plan(device, cascade, nullptr, &own));
    failed = failed || rafter_detection_create(own ? own : job->shared, &detection);
    for (int i = 0; !failed && i < 5; i++) {
        failed = rafter_detect(detection, &job->image, &options, &boxes);
        job->boxes += boxes.count;
    }
    rafter_device_close(device);
    rafter_cascade_destroy(cascade);
    rafter_detector_destroy(own);
    rafter_detection_destroy(detection);
    return nullptr;
}

/* First with no driver loaded yet and nothing shared, and then with one detector for all. */
START_TEST(threads_run_at_once) {
    constexpr int THREADS = 4;
    const char *path = cut_cascade("frontalface_default", 2);
    const rafter_image photo = sample("camera.png", RAFTER_GREY);
    pair both = _i ? open_pair(path, nullptr) : (pair){.peer = opencv_open(path)};
    pthread_t threads[THREADS];
    thread_job jobs[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = (thread_job){path, crop(photo, 100, 50, 150 + 20 * i, 160), both.detector, 0};
        ck_assert_int_eq(pthread_create(&threads[i], nullptr, detect_in_thread, &jobs[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
    for (int i = 0; i < THREADS; i++)
        ck_assert_uint_eq(jobs[i].boxes, 5 * opencv_boxes(&both, jobs[i].image, raw_boxes()).count);
    close_pair(&both);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "detect");
    tcase_add_loop_test(tests, format_matches_from_host_and_device, RAFTER_GREY, RAFTER_BGRA + 1);
    tcase_add_test(tests, layout_matches_from_host_and_device);
    tcase_add_loop_test(tests, large_image_matches, 0, 3);
    tcase_add_test(tests, frames_in_flight_keep_their_own_pixels);
    tcase_add_test(tests, crowded_scene_loses_no_box_and_new_sizes_build_nothing);
    tcase_add_test(tests, misuse_is_named);
    tcase_add_test(tests, failed_kernel_is_an_error_not_an_empty_result);
    tcase_add_test(tests, inherited_handles_fail_at_once);
    tcase_add_test(tests, tuning_is_stored_and_used);
    tcase_add_loop_test(add_case(suite, "threads"), threads_run_at_once, 0, 2);
}
