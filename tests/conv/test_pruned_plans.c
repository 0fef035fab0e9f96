/* Pruned layers: levels, new weights, and builds in the background. */
#include "cl-kernels/markers.h"
#include "platforms/cuda/template.h"
#include "tests/support/convolutions.h"

#include <math.h>

constexpr int LEVELS = RAFTER_LEVEL_CUBIN - RAFTER_LEVEL_SOURCE + 1;

static rafter_convolution pruned_layer(void) {
    rafter_convolution c = {{3, 12, 9, 10}, .layer = square_layer(16, 12, 3, 1)};
    c.layer.weights = random_floats(count_of(c.layer.size), 0.8);
    return c;
}

static rafter_conv_options coded(int which) {
    return (rafter_conv_options){
        "algorithm=constants filters=16 pixels=1 down=1 across=32 split=2 depth=2 stagger=2",
        .constants.level = RAFTER_LEVEL_SOURCE + which};
}

static rafter_conv *plan_of(const rafter_convolution *c, rafter_conv_options options) {
    rafter_conv *plan;
    EXPECT_OK(rafter_conv_plan(test_device(), c, &options, &plan));
    return plan;
}

static void expect_level(const rafter_conv *plan, int which) {
    ck_assert_int_eq(rafter_conv_describe(plan)->level,
                     RF_MIN(RAFTER_LEVEL_SOURCE + which, (int)rf_highest_level(test_device())));
}

/* Other values, in a part of the first one's pattern. */
static float *thinned(const rafter_layer *first, double zeros) {
    float *values = random_floats(count_of(first->size), zeros);
    for (size_t i = 0; i < count_of(first->size); i++)
        values[i] = first->weights[i] != 0 ? values[i] : 0;
    return values;
}

static void expect_update(rafter_conv *plan, rafter_convolution c, const float *weights) {
    c.layer.weights = weights;
    c.layer.bias = random_floats((size_t)c.layer.size.count, 0);
    EXPECT_OK(rafter_conv_set_weights(plan, weights, c.layer.bias));
    expect_results(plan, &c, nullptr, false);
}

START_TEST(weights_go_and_come_back) {
    const rafter_convolution c = pruned_layer();
    rafter_conv *plan = plan_of(&c, coded(_i));
    const int *builds = count_builds(test_device());
    const double zeros[] = {0.5, 0.9, 1, 0};
    for (size_t i = 0; i < RF_COUNT(zeros); i++) {
        expect_update(plan, c, thinned(&c.layer, zeros[i]));
        expect_level(plan, _i);
    }
    ck_assert(rafter_conv_describe(plan)->level != RAFTER_LEVEL_CUBIN || *builds == 0);
    expect_update(plan, c, random_floats(count_of(c.layer.size), 0.8));
    expect_level(plan, _i);
    rafter_conv_destroy(plan);
}
END_TEST

START_TEST(odd_weights_give_the_right_result) {
    const uint32_t odd[] = {0x7fc00000,   0x7f800000,     0xff800000,
                            RF_MARKER(0), RF_MARKER(700), 0x00400000};
    rafter_convolution c = pruned_layer();
    c.layer.bias = nullptr;
    float *weights = thinned(&c.layer, 0);
    for (size_t filter = 0; filter < RF_COUNT(odd); filter++) {
        float *own = weights + filter * count_of(c.layer.size) / c.layer.size.count;
        memset(own, 0, count_of(c.layer.size) / c.layer.size.count * sizeof *own);
        memcpy(own + 4, &odd[filter], sizeof *own); /* a centre, which meets no padding */
    }
    float *x = random_floats(count_of(c.input), 0);
    for (size_t i = 0; i < count_of(c.input); i++)
        x[i] *= 1e6F;
    c.layer.weights = _i % 2 ? weights : random_floats(count_of(c.layer.size), 1);
    rafter_conv *plan = plan_of(&c, coded(_i / 2));
    expect_results(plan, &c, x, false);
    expect_level(plan, _i / 2);
    rafter_conv_destroy(plan);
}
END_TEST

START_TEST(zero_weight_ignores_its_input) {
    const rafter_convolution c = pruned_layer();
    rafter_conv *plan = plan_of(
        &c, _i < LEVELS ? coded(_i) : (rafter_conv_options){.configuration = "algorithm=sparse"});
    float *weights = thinned(&c.layer, 0);
    float *x = random_floats(count_of(c.input), 0);
    for (size_t i = 0; i < count_of(c.layer.size); i++)
        weights[i] = i / 9 % 12 == 0 ? 0 : weights[i];
    x[25] = NAN;
    EXPECT_OK(rafter_conv_set_weights(plan, weights, c.layer.bias));
    const float *y = convolve(plan, &c, x);
    for (size_t i = 0; i < count_of(c.input) / 12 * 16; i++)
        ck_assert_float_finite(y[i]);
    rafter_conv_destroy(plan);
}
END_TEST

START_TEST(portable_kernel_serves_with_the_same_bits) {
    const rafter_convolution c = pruned_layer();
    const float *x = random_floats(count_of(c.input), 0);
    rafter_conv_options options = coded(_i);
    options.constants.in_background = true;
    rafter_conv *plan = plan_of(&c, options);
    const float *early = convolve(plan, &c, x);
    EXPECT_OK(rafter_conv_wait(plan));
    expect_level(plan, _i);
    ck_assert_mem_eq(early, convolve(plan, &c, x), count_of(c.input) / 12 * 16 * sizeof *x);
    expect_update(plan, c, thinned(&c.layer, 0.3));
    rafter_conv_destroy(plan); /* perhaps during the build */
}
END_TEST

START_TEST(other_algorithms_take_new_weights) {
    static const char *const settings[] = {nullptr, "algorithm=sparse", "algorithm=sparse-im2col",
                                           "algorithm=winograd2"};
    const rafter_convolution c = pruned_layer();
    rafter_conv *plan =
        plan_of(&c, (rafter_conv_options){settings[_i], .constants.runs_per_update = 1});
    expect_update(plan, c, random_floats(count_of(c.layer.size), 0.85));
    expect_update(plan, c, random_floats(count_of(c.layer.size), 0));
    EXPECT_ERROR(rafter_conv_set_weights(plan, c.layer.weights, nullptr), RAFTER_ERROR_ARGUMENT,
                 "planned with a bias");
    rafter_conv_destroy(plan);
}
END_TEST

START_TEST(long_sums_of_equal_terms_stay_accurate) {
    rafter_convolution c = {{1, 512, 4, 4}, .layer = square_layer(1, 512, 3, 1)};
    float *weights = random_floats(count_of(c.layer.size), 0);
    float *x = random_floats(count_of(c.input), 0);
    for (size_t i = 0; i < count_of(c.input); i++)
        x[i] = weights[i % count_of(c.layer.size)] = 0.1F;
    c.layer.weights = weights;
    expect_convolution(
        &c, (rafter_conv_options){.configuration = "algorithm=sparse split=1 depth=8"}, x);
}
END_TEST

/* One image is blank, and the next but for one value. */
START_TEST(blank_inputs_are_skipped_and_others_are_not) {
    static const char *const settings[] = {
        "algorithm=gemm filters=4 pixels=2 down=4 across=8 split=1 depth=4 skip_blanks=1",
        "algorithm=sparse filters=4 pixels=1 down=2 across=32 split=1 depth=4 skip_blanks=1",
        "algorithm=simd-gemm pixels=1 depth=32 skip_blanks=1"};
    rafter_convolution c = pruned_layer();
    const size_t image = count_of(c.input) / c.input.count;
    float *x = random_floats(count_of(c.input), 0.5);
    memset(x, 0, 2 * image * sizeof *x);
    x[image + image / 2 + 45] = 1;
    c.layout = _i == 3 ? RAFTER_NHWC : RAFTER_NCHW;
    expect_convolution(&c, (rafter_conv_options){.configuration = settings[_i % 3]}, x);
}
END_TEST

/* Rows and images share their padding, of which there is more here than the kernel spans. */
START_TEST(strides_over_wide_padding_agree) {
    const rafter_convolution c = {{4, 4, 8, 8},
                                  .layer = {{3, 4, 2, 2},
                                            random_floats(48, 0.5),
                                            .stride = {2, 2},
                                            .padding = {2 + _i, 2 + 5 * _i}}};
    expect_convolution(
        &c,
        (rafter_conv_options){
            .configuration =
                "algorithm=sparse filters=1 pixels=2 down=1 across=8 split=1 compact=1"},
        nullptr);
}
END_TEST

void add_tests(Suite *suite) {
    const int levels = tests_run_on_cuda() ? LEVELS : 1;
    TCase *tests = add_case(suite, "pruned");
    tcase_add_loop_test(tests, weights_go_and_come_back, 0, levels);
    tcase_add_loop_test(tests, odd_weights_give_the_right_result, 0, 2 * levels);
    tcase_add_loop_test(tests, zero_weight_ignores_its_input, LEVELS - levels, LEVELS + 1);
    tcase_add_loop_test(tests, portable_kernel_serves_with_the_same_bits, 0, levels);
    tcase_add_loop_test(tests, other_algorithms_take_new_weights, 0, 4);
    for (int i = 0; i < 4; i++)
        if (i != 2 || levels == 1)
            tcase_add_loop_test(tests, blank_inputs_are_skipped_and_others_are_not, i, i + 1);
    tcase_add_loop_test(tests, strides_over_wide_padding_agree, 0, 2);
    tcase_add_test(tests, long_sums_of_equal_terms_stay_accurate);
}
