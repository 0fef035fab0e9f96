/* Every algorithm, with random settings on random shapes, against the reference and in guarded
 * buffers. */
#include "host/conv/algorithms.h"
#include "platforms/cuda/template.h"
#include "tests/support/convolutions.h"
#include "tuner/space.h"
#include "tuner/trial/guard.h"

static const struct {
    rf_conv_kind kind;
    const char *settings;
} algorithms[] = {{RF_LAYER, "algorithm=direct"},
                  {RF_LAYER, "algorithm=depthwise"},
                  {RF_LAYER, "algorithm=gemm"},
                  {RF_LAYER, "algorithm=winograd2"},
                  {RF_LAYER, "algorithm=winograd4"},
                  {RF_LAYER, "algorithm=fused-winograd2"},
                  {RF_LAYER, "algorithm=fused-winograd4"},
                  {RF_LAYER, "algorithm=sparse"},
                  {RF_LAYER, "algorithm=constants"},
                  {RF_LAYER, "algorithm=sparse-im2col"},
                  {RF_BLOCK, "algorithm=direct"},
                  {RF_BLOCK, "algorithm=gemm"},
                  {RF_BLOCK, "algorithm=apart"},
                  {RF_FILTER, "algorithm=direct"},
                  {RF_FILTER, "algorithm=staged"},
                  /* OpenCL alone has these. */
                  {RF_FILTER, "algorithm=simd-direct"},
                  {RF_LAYER, "algorithm=simd-direct"},
                  {RF_LAYER, "algorithm=simd-gemm"},
                  {RF_LAYER, "algorithm=simd-winograd2"},
                  {RF_LAYER, "algorithm=simd-winograd4"},
                  {RF_LAYER, "algorithm=simd-sparse"},
                  {RF_LAYER, "algorithm=im2col"}};

constexpr int ON_CUDA = 15;
constexpr int DRAWS = 2000;

#define ONE_OF(...) \
    ((const int[]){__VA_ARGS__})[random_between(0, RF_COUNT(((int[]){__VA_ARGS__})) - 1)]

static bool is_small; /* for Oclgrind */

static int side(void) {
    return is_small ? random_between(1, 9)
                    : ONE_OF(1, 2, 7, 8, 12, 16, 28, random_between(3, 37), random_between(3, 37));
}

static void draw_geometry(rafter_layer *layer, bool is_winograd) {
    const bool is_pointwise = !is_winograd && random_between(0, 5) == 0;
    int64_t *sides[] = {&layer->size.height, &layer->size.width};
    for (int axis = 0; axis < 2; axis++) {
        *sides[axis] = is_winograd ? 3
                       : is_pointwise
                           ? 1
                           : ONE_OF(1, 2, 3, 3, 3, 4, 5, is_small ? 3 : 7, is_small ? 2 : 11);
        layer->stride[axis] = is_winograd || is_pointwise ? 1 : ONE_OF(1, 1, 1, 2, 2, 3);
        layer->dilation[axis] = is_winograd ? 1 : ONE_OF(1, 1, 1, 1, 2, 3);
        layer->padding[axis] = is_pointwise ? 0
                                            : ONE_OF(0, (int)*sides[axis] / 2,
                                                     (int)*sides[axis] / 2, random_between(1, 6));
    }
    if (layer->stride[0] * layer->stride[1] == 1 && random_between(0, 5) == 0)
        *layer = (rafter_layer){layer->size, .dilation = {layer->dilation[0], layer->dilation[1]},
                                .pads_to_same = true};
    layer->activation = (rafter_activation)random_between(0, RAFTER_RELU6);
}

static void draw_weights(rafter_layer *layer, bool is_pruned) {
    layer->weights = random_floats(count_of(layer->size),
                                   (is_pruned ? ONE_OF(50, 90, 90, 99) : ONE_OF(0, 0, 60)) / 100.0);
    layer->bias = random_between(0, 2) ? random_floats((size_t)layer->size.count, 0) : nullptr;
}

/* Without weights. */
static rafter_convolution draw_shapes(rf_conv_kind kind, const char *settings,
                                      rafter_layer *pointwise) {
    const int many = is_small ? 8 : ONE_OF(16, 24, 32, 48, 64, 67, 300);
    const bool is_depthwise = kind == RF_BLOCK || random_between(0, 2) == 0;
    const int groups = is_depthwise ? ONE_OF(1, 3, 4, many, many) : ONE_OF(1, 1, 1, 2, 3);
    const int channels = is_depthwise ? 1 : ONE_OF(1, 2, 3, 8, many, many);
    const int filters = kind == RF_BLOCK ? 1
                        : is_depthwise   ? ONE_OF(1, 1, 1, 2)
                                         : ONE_OF(1, 5, 8, RF_MIN(many, 67));
    rafter_convolution c = {{random_between(1, 3), (int64_t)groups * channels, side(), side()},
                            (rafter_tensor_layout)random_between(0, RAFTER_NHWC),
                            .layer.size = {(int64_t)groups * filters, channels, 1, 1}};
    draw_geometry(&c.layer, strstr(settings, "winograd"));
    c.layer.groups = groups;
    *pointwise = (rafter_layer){{ONE_OF(1, 5, 16, 24), groups, 1, 1},
                                .activation = (rafter_activation)random_between(0, RAFTER_RELU6)};
    c.pointwise = kind == RF_BLOCK ? pointwise : nullptr;
    return c;
}

static bool draw_settings(const rf_conv_job *job, const char *algorithm,
                          char settings[RAFTER_CONFIGURATION_SIZE]) {
    const rf_problem problem = rf_conv_problem(test_device(), job);
    rf_configuration configuration = {};
    if (rf_apply_settings(&problem, algorithm, &configuration) != RAFTER_OK)
        return false;
    for (int draw = 0; draw < DRAWS; draw++) {
        const size_t which =
            (size_t)random_between(0, (int)configuration.algorithm->parameter_count - 1);
        const rf_parameter *parameter = &configuration.algorithm->parameters[which];
        rf_configuration changed = configuration;
        changed.values[which] = parameter->values[random_between(0, (int)parameter->count - 1)];
        const rf_conv_scheme s = rf_conv_scheme_of(&changed);
        /* PoCL is slow to build long code. */
        const bool is_quick =
            test_device()->unit.has_ptx ||
            (s.rows * s.depth <= 32 && s.filters * s.pixels * s.rows * s.columns <= 32);
        /* A built kernel may refuse larger groups. */
        const bool is_usual =
            s.down * s.across * s.split <= 256 ||
            (rf_is_staged_sparse(&s) ? test_device()->backend->language == RF_CUDA_CPP
                                     : !rf_is_staged_product(&s));
        if (is_quick && is_usual && rf_check_configuration(&problem, &changed) == RAFTER_OK)
            configuration = changed;
    }
    rf_format_configuration(&configuration, settings);
    return true;
}

static void check_convolution(rf_conv_kind kind, const char *algorithm) {
    const bool is_coded = strstr(algorithm, "constants");
    const size_t most_weights = is_coded && !test_device()->unit.has_ptx ? 5000 : SIZE_MAX;
    rafter_layer pointwise;
    rafter_convolution c;
    rf_conv_job job;
    char settings[RAFTER_CONFIGURATION_SIZE];
    rafter_conv_options options = {
        settings, test_device()->unit.has_ampere_ptx && random_between(0, 1),
        .constants.level = (rafter_level)random_between(RAFTER_LEVEL_SOURCE, RAFTER_LEVEL_CUBIN)};
    for (int draw = 0;; draw++) {
        ck_assert_int_lt(draw, DRAWS);
        c = draw_shapes(kind, algorithm, &pointwise);
        if (rf_conv_job_shape(&c, &job) != RAFTER_OK ||
            rf_weight_count(&job.layer) > most_weights ||
            rf_pixel_count(&job.layer) * rf_weight_count(&job.layer) > 50000000)
            continue;
        draw_weights(&c.layer, is_coded || strstr(algorithm, "sparse"));
        draw_weights(&pointwise, false);
        EXPECT_OK(rf_conv_job_make(&c, &options, &job));
        if (draw_settings(&job, algorithm, settings))
            break;
    }
    options.allows_tf32 = strstr(settings, "tensor=1");
    const rafter_level level = expect_convolution(&c, options, nullptr).level;
    ck_assert_int_eq(level, is_coded
                                ? RF_MIN(options.constants.level, rf_highest_level(test_device()))
                                : RAFTER_LEVEL_NONE);
}

static void check_filter(const char *algorithm) {
    rafter_filtering f = {is_small ? random_between(1, 40)
                                   : ONE_OF(side(), 64, 200, random_between(30, 700)),
                          side(),
                          random_between(1, 4),
                          (rafter_sample_type)random_between(0, 1),
                          (rafter_sample_type)random_between(0, 1),
                          .kernel_width = ONE_OF(1, 2, 3, 5, random_between(1, is_small ? 4 : 31)),
                          .kernel_height = ONE_OF(1, 3, 4, 5, random_between(1, is_small ? 4 : 31)),
                          .delta = (float)ONE_OF(0, 3, 128),
                          .border = (rafter_border)random_between(0, RAFTER_BORDER_ZERO)};
    const size_t samples = (size_t)f.width * f.channels;
    f.input_stride = ONE_OF(0, 0, 4) * (samples + random_between(0, 4));
    f.output_stride = ONE_OF(0, 0, 4) * (samples + random_between(0, 4));
    const rafter_point anchor = {random_between(0, f.kernel_width - 1),
                                 random_between(0, f.kernel_height - 1)};
    f.anchor = random_between(0, 1) ? &anchor : nullptr;
    float *kernel = random_floats((size_t)f.kernel_width * f.kernel_height, 0);
    const bool is_separable = random_between(0, 2) == 0;
    for (int i = f.kernel_width; is_separable && i < f.kernel_width * f.kernel_height; i++)
        kernel[i] = kernel[i % f.kernel_width] * (float)(i / f.kernel_width % 5 - 2) /
                    3; /* NOLINT(bugprone-integer-division): a row */
    f.kernel = kernel;
    rf_conv_job job;
    char settings[RAFTER_CONFIGURATION_SIZE];
    EXPECT_OK(rf_filter_job_make(&f, &job));
    ck_assert_msg(draw_settings(&job, algorithm, settings), "%s", rafter_last_error());
    expect_filter(&f, settings, nullptr);
}

static int algorithm_count(void) {
    return tests_run_on_cuda() ? ON_CUDA : (int)RF_COUNT(algorithms);
}

static void check_sample(int algorithm, unsigned seed) {
    const char *offset = getenv("RAFTER_TEST_SEED");
    seed_random(seed + (offset ? (unsigned)strtoul(offset, nullptr, 10) : 0));
    if (algorithms[algorithm].kind == RF_FILTER)
        check_filter(algorithms[algorithm].settings);
    else
        check_convolution(algorithms[algorithm].kind, algorithms[algorithm].settings);
}

static int count; /* of algorithms on this device */

START_TEST(sample_agrees) {
    rafter_outcome outcome;
    rf_guard_buffers(test_device());
    check_sample(_i % count, (unsigned)_i);
    EXPECT_OK(rf_check_guards(&outcome));
}
END_TEST

START_TEST(small_sample_agrees) {
    is_small = true;
    check_sample(_i, (unsigned)_i);
}
END_TEST

void add_tests(Suite *suite) {
    count = algorithm_count();
    tcase_add_loop_test(add_case(suite, "sampled"), sample_agrees, 0, sample_count(count));
    tcase_add_loop_test(add_case(suite, "small"), small_sample_agrees, 0,
                        RF_MIN(count, (int)RF_COUNT(algorithms) - 1));
}
