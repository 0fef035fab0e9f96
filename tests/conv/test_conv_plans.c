/* What callers may rely on, of convolutions and filters with the settings that Rafter chooses. */
#include "host/conv/algorithms.h"
#include "platforms/unit.h"
#include "tests/support/convolutions.h"
#include "tuner/planner.h"

#include <math.h>

static rafter_convolution convolution_of(rafter_layer layer, int images, int side) {
    return (rafter_convolution){{images, layer.size.channels * layer.groups, side, side},
                                .layer = layer};
}

static float *constant(size_t count, float value) {
    float *values = random_floats(count, 0);
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

/* The one that suits the device. */
static const char *winograd4(const char *more) {
    static char settings[RAFTER_CONFIGURATION_SIZE];
    snprintf(settings, sizeof settings, "algorithm=%swinograd4 %s",
             rf_is_cpu(test_device()) ? "simd-" : "", more);
    return settings;
}

/* Results */

/* Equal terms all round the same way, which is the worst case of a long sum. */
START_TEST(long_sums_of_equal_terms_stay_accurate) {
    const char *const settings[] = {
        nullptr, "algorithm=gemm filters=2 pixels=2 down=2 across=4 split=1 depth=8",
        winograd4("")};
    rafter_convolution c = convolution_of(square_layer(4, 1024, 3, 1), 1, 6);
    for (int trial = 0; trial < 8; trial++) {
        c.layer.weights = constant(count_of(c.layer.size), *random_floats(1, 0));
        expect_convolution(&c, (rafter_conv_options){.configuration = settings[_i]},
                           constant(count_of(c.input), *random_floats(1, 0)));
    }
}
END_TEST

/* Too many terms for two levels of plain sums, and a kernel whose one row is too long for one. */
START_TEST(longest_sums_stay_accurate) {
    const rafter_tensor_size size =
        _i < 2 ? (rafter_tensor_size){1, 1024, 32, 32} : (rafter_tensor_size){1, 1, 1, 4096};
    const rafter_convolution c = {size, .layer = {size, .weights = constant(count_of(size), 0.1F)}};
    const char *settings =
        _i == 1 ? "algorithm=gemm filters=1 pixels=1 down=1 across=1 split=1 depth=8" : nullptr;
    expect_convolution(&c, (rafter_conv_options){.configuration = settings},
                       constant(count_of(size), 1));
}
END_TEST

START_TEST(many_small_planes_agree) {
    const rafter_convolution c = convolution_of(square_layer(960, 960, 3, 960), 8, 7);
    expect_convolution(&c, (rafter_conv_options){}, nullptr);
}
END_TEST

START_TEST(largest_filter_stays_accurate) {
    constexpr int SIDE = RAFTER_MAX_FILTER_SIDE;
    constexpr int WIDTH = 80;
    constexpr int HEIGHT = 5;
    for (int trial = 0; trial < 8; trial++) {
        float *kernel = constant((size_t)SIDE * SIDE, *random_floats(1, 0));
        kernel[0] = 0; /* or it would be separable */
        const rafter_filtering f = {WIDTH, HEIGHT, .kernel_width = SIDE, .kernel_height = SIDE,
                                    .kernel = kernel};
        expect_filter(&f, nullptr, constant((size_t)WIDTH * HEIGHT, *random_floats(1, 0)));
    }
}
END_TEST

START_TEST(nan_and_infinity_reach_only_their_outputs) {
    rafter_convolution c = convolution_of(square_layer(6, 6, 3, _i ? 6 : 1), 2, 9);
    c.layer.activation = RAFTER_RELU;
    float *x = random_floats(count_of(c.input), 0);
    x[8] = NAN;
    x[count_of(c.input) - 9] = INFINITY;
    expect_convolution(&c, (rafter_conv_options){}, x);
}
END_TEST

START_TEST(zero_weights_are_skipped_and_counted) {
    rafter_convolution c = convolution_of(square_layer(16, 16, 3, 1), 1, 8);
    float *weights = constant(count_of(c.layer.size), 0);
    for (size_t i = 0; i < count_of(c.layer.size); i += 9)
        weights[i + 4] = 1; /* a centre reaches the 16 inner points of 36 */
    c.layer.weights = weights;
    const rafter_conv_summary summary = expect_convolution(
        &c, (rafter_conv_options){.configuration = winograd4("zero_skip=1")}, nullptr);
    ck_assert_double_eq_tol(summary.skipped_share, 20.0 / 36, 1e-9);
    ck_assert_double_eq_tol(summary.multiplications, 4 * 16 * 16 * 16, 1e-6);
}
END_TEST

START_TEST(winograd_goes_through_its_space_in_chunks) {
    const rafter_convolution c = convolution_of(square_layer(2, 64, 3, 1), 3, 59);
    const rafter_conv_summary summary = expect_convolution(
        &c, (rafter_conv_options){.configuration = winograd4("space=4")}, nullptr);
    ck_assert_int_ge(summary.launches, 6);
    ck_assert_double_lt(summary.held_bytes, 4.5 * (1 << 20));
}
END_TEST

START_TEST(plan_keeps_its_weights_and_repeats_its_bits) {
    const rafter_convolution c = convolution_of(square_layer(6, 6, 3, 1), 2, 9);
    const float *x = random_floats(count_of(c.input), 0);
    rafter_conv *plan;
    rafter_conv *again;
    EXPECT_OK(rafter_conv_plan(test_device(), &c, nullptr, &plan));
    EXPECT_OK(rafter_conv_plan(
        test_device(), &c,
        &(rafter_conv_options){.configuration = rafter_conv_describe(plan)->choice.configuration},
        &again));
    const float *first = convolve(plan, &c, x);
    memset((float *)c.layer.weights, 0, count_of(c.layer.size) * sizeof(float));
    ck_assert_mem_eq(convolve(plan, &c, x), first, count_of(c.input) * sizeof(float));
    ck_assert_mem_eq(convolve(again, &c, x), first, count_of(c.input) * sizeof(float));
    rafter_conv_destroy(plan);
    rafter_conv_destroy(again);
}
END_TEST

START_TEST(only_separable_kernels_are_taken_as_such) {
    constexpr int SIDE = 9;
    float kernel[SIDE][SIDE];
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            kernel[y][x] = (float)exp(-((x - 4) * (x - 4) + (y - 4) * (y - 4)) /
                                      0.25); /* its corners underflow */
    const rafter_filtering f = {50, 20, .kernel_width = SIDE, .kernel_height = SIDE,
                                .kernel = kernel[0]};
    ck_assert_double_eq(expect_filter(&f, nullptr, nullptr).multiplications, 1000 * 2 * SIDE);
    kernel[3][3] *= 1.0001F;
    ck_assert_double_eq(expect_filter(&f, nullptr, nullptr).multiplications, 1000 * SIDE * SIDE);
}
END_TEST

START_TEST(other_images_and_weights_need_no_build) {
    caching_device();
    rafter_filtering f = {64, 40, .kernel_width = 3, .kernel_height = 3,
                          .kernel = random_floats(9, 0)};
    const rafter_conv_summary first = expect_filter(&f, nullptr, nullptr);
    const int *builds = count_builds(test_device());
    f = (rafter_filtering){
        500, 7, .kernel_width = 3, .kernel_height = 3, .kernel = random_floats(9, 0), .delta = 1};
    expect_filter(&f, first.choice.configuration, nullptr);
    ck_assert_int_eq(*builds, 0);
}
END_TEST

/* The device is made out to be a GPU that runs one work-item at a time, so that a small job seems
 * long. */
START_TEST(long_launches_are_cut) {
    static const char *const settings[] = {
        "algorithm=direct rows=1 columns=1 group=1 shuffle=0 ahead=0",
        "algorithm=depthwise rows=1 columns=1 lanes=1 group=1",
        "algorithm=gemm filters=1 pixels=1 down=1 across=1 split=1 depth=4",
        "algorithm=direct rows=1 columns=2 across=1 group=1 shuffle=0",
        "algorithm=staged rows=2 columns=1 across=1 group=1"};
    rafter_device *device = test_device();
    device->info.type = RAFTER_DEVICE_GPU;
    device->info.compute_units = device->unit.groups = 1;
    rafter_convolution c = convolution_of(square_layer(1, 1, 3, 1), 1, 900);
    c.layout = _i == 1 ? RAFTER_NHWC : RAFTER_NCHW;
    const rafter_filtering f = {900, 900, .kernel_width = 3, .kernel_height = 3,
                                .kernel = c.layer.weights};
    const rafter_conv_summary summary =
        _i < 3
            ? expect_convolution(&c, (rafter_conv_options){.configuration = settings[_i]}, nullptr)
            : expect_filter(&f, settings[_i], nullptr);
    ck_assert_int_gt(summary.launches, 1);
}
END_TEST

/* Dynamic blocking */

static rafter_device imaginary_gpu(int group_limit, int local_kib) {
    rafter_device gpu = {.info = {.name = "an imaginary GPU",
                                  .type = RAFTER_DEVICE_GPU,
                                  .compute_units = 100,
                                  .vector_lanes = 1,
                                  .max_group_size = (size_t)group_limit,
                                  .local_bytes = (uint64_t)local_kib << 10,
                                  .global_bytes = 1UL << 34,
                                  .max_buffer_bytes = 1UL << 32},
                         .backend = &rf_opencl_backend};
    gpu.unit = rf_typical_unit(&gpu.info);
    return gpu;
}

static rf_conv_scheme untuned(rafter_device *gpu, const rafter_convolution *c) {
    rf_conv_job job;
    rf_chosen chosen;
    EXPECT_OK(rf_conv_job_make(c, nullptr, &job));
    const rf_problem problem = rf_conv_problem(gpu, &job);
    EXPECT_OK(rf_choose(&problem, nullptr, &chosen));
    return rf_conv_scheme_of(&chosen.configuration);
}

START_TEST(every_gpu_has_a_scheme_for_every_shape) {
    rafter_device gpu = imaginary_gpu(_i == 0 ? 1 : _i == 1 ? 64 : 1024, _i == 2 ? 64 : 16);
    const rafter_layer layers[] = {square_layer(1, 1, 1, 1), square_layer(7, 7, 51, 7),
                                   square_layer(3, 1021, 3, 1), square_layer(1021, 3, 11, 1)};
    for (size_t i = 0; i < 2 * RF_COUNT(layers); i++) {
        rafter_convolution c = convolution_of(layers[i / 2], 1, i % 4 < 2 ? 1 : 401);
        c.layout = (rafter_tensor_layout)(i % 2);
        untuned(&gpu, &c);
    }
}
END_TEST

START_TEST(small_batches_get_small_tiles_and_split_channels) {
    rafter_device gpu = imaginary_gpu(1024, 64);
    rafter_convolution c = convolution_of(square_layer(160, 960, 1, 1), 1, 7);
    const rf_conv_scheme small = untuned(&gpu, &c);
    c.input.count = 1024;
    const rf_conv_scheme large = untuned(&gpu, &c);
    ck_assert_int_gt(small.split, 2 * large.split);
    ck_assert_int_lt(small.filters * small.pixels * small.columns,
                     large.filters * large.pixels * large.columns);
}
END_TEST

/* Refusals */

/* A good convolution, after those assignments to `c`. */
#define EXPECT_MISFIT(changes, status, words)                                             \
    do {                                                                                  \
        rafter_convolution c = good;                                                      \
        rafter_conv *plan;                                                                \
        changes;                                                                          \
        EXPECT_ERROR(rafter_conv_plan(test_device(), &c, nullptr, &plan), status, words); \
        ck_assert_ptr_null(plan);                                                         \
    } while (0)

START_TEST(misfits_give_both_shapes) {
    const rafter_convolution good = convolution_of(square_layer(6, 4, 3, 1), 2, 9);
    EXPECT_MISFIT(c.input.channels = 5, RAFTER_ERROR_ARGUMENT,
                  "an input of 2x5x9x9 and weights of 6x4x3x3 do not fit");
    EXPECT_MISFIT(c.layer.groups = 4, RAFTER_ERROR_ARGUMENT,
                  "6 filters cannot make 4 equal groups");
    EXPECT_MISFIT(c.layer.dilation[1] = 6, RAFTER_ERROR_ARGUMENT,
                  "spans 13 columns, and the padded input has only 11");
    EXPECT_MISFIT(c.input.height = 0, RAFTER_ERROR_ARGUMENT, "2x4x0x9");
    EXPECT_MISFIT(c.layer.padding[0] = -1, RAFTER_ERROR_ARGUMENT, "padding of -1 is negative");
    EXPECT_MISFIT(c.layer.pads_to_same = true, RAFTER_ERROR_ARGUMENT, "no other padding");
    EXPECT_MISFIT(c.layer.weights = nullptr, RAFTER_ERROR_ARGUMENT, "the weights are missing");
    EXPECT_MISFIT(c.pointwise = &good.layer, RAFTER_ERROR_ARGUMENT, "a filter for each channel");
    EXPECT_MISFIT(c.input.count = INT64_MAX, RAFTER_ERROR_UNSUPPORTED,
                  "past the limit of 2000000000");
    EXPECT_MISFIT(c.layer.stride[0] = INT_MAX, RAFTER_ERROR_UNSUPPORTED, "past the limit of 4096");
}
END_TEST

START_TEST(techniques_that_change_results_are_refused) {
    rafter_convolution c = convolution_of(square_layer(16, 16, 3, 1), 0, 9);
    rafter_conv *plan;
    EXPECT_ERROR(
        rafter_conv_plan(test_device(), &c,
                         &(rafter_conv_options){.configuration = "algorithm=gemm tensor=1"}, &plan),
        RAFTER_ERROR_UNSUPPORTED, "TF32 was not allowed");
    ((float *)c.layer.weights)[5] = INFINITY;
    EXPECT_ERROR(rafter_conv_plan(test_device(), &c,
                                  &(rafter_conv_options){.configuration = "algorithm=winograd2"},
                                  &plan),
                 RAFTER_ERROR_UNSUPPORTED, "finite weights");
    ck_assert_msg(strstr(rafter_last_error(), "\"winograd2\" cannot run"), "%s",
                  rafter_last_error());
}
END_TEST

START_TEST(bad_filters_and_buffers_are_refused) {
    const rafter_filtering good = {64, 40, .kernel_width = 3, .kernel_height = 3,
                                   .kernel = random_floats(9, 0)};
    rafter_filtering bad[] = {good, good, good, good};
    bad[0].kernel_width = 32;
    bad[1].channels = 5;
    bad[2].anchor = &(rafter_point){3, 0};
    bad[3].input_stride = 252;
    const char *const words[] = {"32x3 is past the limit of 31", "1 to 4 channels",
                                 "(3, 0) lies outside", "stride of 252 bytes"};
    rafter_filter *plan;
    for (size_t i = 0; i < RF_COUNT(bad); i++)
        EXPECT_ERROR(rafter_filter_plan(test_device(), &bad[i], nullptr, &plan),
                     i < 2 ? RAFTER_ERROR_UNSUPPORTED : RAFTER_ERROR_ARGUMENT, words[i]);
    rafter_buffer *image;
    rafter_buffer *short_one;
    EXPECT_OK(rafter_filter_plan(test_device(), &good, nullptr, &plan));
    EXPECT_OK(rafter_buffer_create(test_device(), 10240, &image));
    EXPECT_OK(rafter_buffer_create(test_device(), 10236, &short_one));
    EXPECT_ERROR(rafter_filter_run(plan, image, short_one), RAFTER_ERROR_ARGUMENT,
                 "the output has 10236 bytes, but the plan needs 10240");
    EXPECT_ERROR(rafter_filter_run(plan, image, image), RAFTER_ERROR_ARGUMENT, "overlap");
    rafter_buffer_destroy(image);
    rafter_buffer_destroy(short_one);
    rafter_filter_destroy(plan);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *results = add_case(suite, "results");
    tcase_add_loop_test(results, long_sums_of_equal_terms_stay_accurate, 0, 3);
    tcase_add_loop_test(results, longest_sums_stay_accurate, 0, 3);
    tcase_add_loop_test(results, long_launches_are_cut, 0, 5);
    tcase_add_test(results, many_small_planes_agree);
    tcase_add_test(results, largest_filter_stays_accurate);
    tcase_add_loop_test(results, nan_and_infinity_reach_only_their_outputs, 0, 2);
    tcase_add_test(results, zero_weights_are_skipped_and_counted);
    tcase_add_test(results, winograd_goes_through_its_space_in_chunks);
    tcase_add_test(results, plan_keeps_its_weights_and_repeats_its_bits);
    tcase_add_test(results, only_separable_kernels_are_taken_as_such);
    tcase_add_test(results, other_images_and_weights_need_no_build);
    TCase *blocking = add_case(suite, "blocking");
    tcase_add_loop_test(blocking, every_gpu_has_a_scheme_for_every_shape, 0, 3);
    tcase_add_test(blocking, small_batches_get_small_tiles_and_split_channels);
    TCase *refusals = add_case(suite, "refusals");
    tcase_add_test(refusals, misfits_give_both_shapes);
    tcase_add_test(refusals, techniques_that_change_results_are_refused);
    tcase_add_test(refusals, bad_filters_and_buffers_are_refused);
}
