/* Every algorithm, in sampled configurations and on small devices, against OpenCV. */
#include "base/random.h"
#include "host/cascade/scanner.h"
#include "tests/support/compare.h"
#include "tuner/space.h"

static const cascade_recipe recipes[] = {
    {.window = {24, 24}, .stages = 6, .most_nodes = 1},
    {.window = {19, 23}, .stages = 5, .most_nodes = 3, .tilted = true},
    {.window = {21, 12}, .stages = 5, .most_nodes = 1, .lbp = true},
    {.window = {13, 30},
     .stages = 4,
     .most_nodes = 4,
     .tilted = true,
     .fractional_weights = true,
     .old_format = true},
    {.window = {15, 15}, .stages = 4, .most_nodes = 3, .lbp = true},
    {.window = {3, 5}, .stages = 1, .most_nodes = 1},
};

constexpr int RECIPES = RF_COUNT(recipes);

static void check_against_opencv(const char *path, const char *settings, int crops, int margin) {
    pair both = open_pair(path, settings);
    const rafter_image photo = sample("astronaut.png@700x700", RAFTER_BGR);
    const rafter_size window = rafter_cascade_window(both.cascade);
    const rafter_image largest =
        crop(photo, 150, 60, window.width + margin, window.height + margin);
    ck_assert_uint_gt(compare_on(&both, largest, (rafter_detect_options){.scale_factor = 1.45}),
                      10);
    compare_on(&both, largest, (rafter_detect_options){.scale_factor = 1.45, .min_neighbors = 1});
    compare_on_crops(&both, photo, crops, margin);
    close_pair(&both);
}

START_TEST(sampled_configuration_matches) {
    uint64_t seed = (uint64_t)_i + 1;
    seed_random((unsigned)seed);
    const char *path = random_cascade(recipes[_i % RECIPES]);
    rafter_cascade *cascade;
    EXPECT_OK(rafter_cascade_load(path, &cascade));
    const rf_problem problem = rf_detect_problem(test_device(), cascade);
    const rf_operation *operation = problem.operation;
    /* NVIDIA's OpenCL refuses larger groups once the kernel is built. */
    if (test_device()->backend->language == RF_OPENCL_C)
        test_device()->info.max_group_size = RF_MIN(test_device()->info.max_group_size, 256);
    /* Each round of the recipes gives each another algorithm. */
    const size_t algorithm = (size_t)(_i + _i / RECIPES) % operation->algorithm_count;
    rf_configuration configuration = rf_estimate(&problem, operation->algorithms[algorithm]);
    for (int change = 0; change < 50; change++) {
        rf_configuration changed = configuration;
        const size_t index = rf_random_below(&seed, changed.algorithm->parameter_count);
        const rf_parameter *parameter = &changed.algorithm->parameters[index];
        changed.values[index] = parameter->values[rf_random_below(&seed, parameter->count)];
        if (rf_check_configuration(&problem, &changed) == RAFTER_OK)
            configuration = changed;
    }
    char settings[RAFTER_CONFIGURATION_SIZE];
    rf_format_configuration(&configuration, settings);
    printf("%d: %s\n", _i, settings);
    fflush(stdout);
    check_against_opencv(path, settings, 8, 190);
    rafter_cascade_destroy(cascade);
}
END_TEST

/* The largest window: its tiles are in global memory, and its offsets need 32 bits. */
START_TEST(largest_window_matches) {
    test_device()->info.local_bytes = 32 << 10;
    const cascade_recipe recipe = {
        .window = {256, 256}, .stages = 3, .most_nodes = 1, .tilted = true};
    check_against_opencv(random_cascade(recipe),
                         _i ? "algorithm=vectors" : "algorithm=groups compiled=0", 2, 290);
}
END_TEST

START_TEST(small_gpu_gets_a_configuration_that_fits) {
    rafter_device_info *info = &test_device()->info;
    snprintf(info->name, sizeof info->name, "a small GPU");
    info->type = RAFTER_DEVICE_GPU;
    info->local_bytes = 16 << 10;
    info->max_group_size = _i ? 1 : 64;
    info->compute_units = 1; /* and so several batches */
    pair both = open_pair(cut_cascade("frontalface_alt", 2), nullptr);
    ck_assert(strstr(rafter_detector_choice(both.detector)->configuration,
                     _i ? "group=1 " : "group=64 "));
    ck_assert_uint_gt(compare_on(&both, sample("camera.png@700x600", RAFTER_GREY), raw_boxes()),
                      1000);
    close_pair(&both);
}
END_TEST

static const rf_backend *real_backend;

static rafter_status create_limited_kernel(rf_context *context, rf_module *module, const char *name,
                                           rf_kernel **kernel, rf_kernel_facts *facts) {
    const rafter_status status = real_backend->kernel_create(context, module, name, kernel, facts);
    facts->max_group_size = 100;
    return status;
}

START_TEST(limit_of_the_built_kernel_gives_smaller_groups) {
    static rf_backend limited;
    real_backend = test_device()->backend;
    limited = *real_backend;
    limited.kernel_create = create_limited_kernel;
    test_device()->backend = &limited;
    test_device()->info.type = RAFTER_DEVICE_GPU;
    pair both = open_pair(cut_cascade("frontalface_alt", 1), nullptr);
    ck_assert(strstr(rafter_detector_choice(both.detector)->configuration, " group=64 "));
    ck_assert_uint_gt(compare_on(&both, sample("camera.png@99x99", RAFTER_GREY), raw_boxes()), 100);
    close_pair(&both);
}
END_TEST

START_TEST(longest_window_matches) {
    const cascade_recipe recipe = {.window = {1024, 30}, .stages = 3, .most_nodes = 1, .lbp = _i};
    pair both = open_pair(random_cascade(recipe), "compiled=0");
    ck_assert_uint_gt(compare_on(&both, sample("camera.png@2300x90", RAFTER_GREY), raw_boxes()),
                      100);
    close_pair(&both);
}
END_TEST

/* Small enough for Oclgrind, which .ci/run uses to look for races and stray accesses. */
static const struct {
    int recipe;
    const char *settings;
} small_cases[] = {
    {0, "algorithm=groups group=64 rows=4 team=8 finish=32 persistent=2 solo=16 global_queue=32"},
    {1, "algorithm=groups group=32 rows=4 team=16 finish=32 uber=0 persistent=2 solo=0 "
        "global_queue=0"},
    {2, "algorithm=groups group=64 rows=8 team=8 finish=64 local_queue=0 solo=16 global_queue=32"},
    /* Oclgrind widens a true lane to 255, not 1, so it cannot run LBP on vectors. */
    {4, "algorithm=vectors lanes=1 block=3 span=64 rows=8 compiled=0"},
    {3, "algorithm=vectors lanes=8 block=2 span=64 rows=8 compiled=16"},
    {0, "algorithm=vectors lanes=16 block=1 span=64 rows=8 compiled=0"},
};

constexpr int CASES_WITH_VECTORS = 2; /* the last ones, which need OpenCL */

START_TEST(small_input_matches) {
    check_against_opencv(random_cascade(recipes[small_cases[_i].recipe]), small_cases[_i].settings,
                         0, 70);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "configurations");
    tcase_add_loop_test(add_case(suite, "sampled"), sampled_configuration_matches, 0,
                        sample_count(RECIPES));
    tcase_add_loop_test(add_case(suite, "largest"), largest_window_matches, 0, 1);
    /* Under compute-sanitizer, one work-item takes minutes over such a tile, and holds the GPU. */
    TCase *alone = add_case(suite, "largest alone");
    tcase_set_tags(alone, "unsanitizable");
    tcase_add_loop_test(alone, largest_window_matches, 1, 2);
    tcase_add_loop_test(tests, longest_window_matches, 0, 2);
    tcase_add_test(tests, limit_of_the_built_kernel_gives_smaller_groups);
    tcase_add_loop_test(add_case(suite, "limits"), small_gpu_gets_a_configuration_that_fits, 0, 2);
    tcase_add_loop_test(add_case(suite, "small"), small_input_matches, 0,
                        RF_COUNT(small_cases) - (tests_run_on_cuda() ? CASES_WITH_VECTORS : 0));
}
