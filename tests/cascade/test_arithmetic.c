/* The roundings that no photo would notice. */
#include "host/cascade/scanner.h"
#include "platforms/program.h"
#include "tests/support/compare.h"
#include "tuner/space.h"

#include <math.h>

constexpr int SPREADS = 1 << 18;

/* Every other spread is as near as can be to one whose normaliser lies between two floats. */
static int64_t choose_spread(int index) {
    const double fraction = 1 + random_between(0, (1 << 23) - 1) * 0x1p-23;
    const double normaliser = ldexp(fraction + 0x1p-24, -random_between(1, 24));
    const double nudge = index % 2 ? 1 : 1 + random_between(0, 1000) * 1e-9;
    return (int64_t)fmin(fmax(rint(nudge / (normaliser * normaliser)), 1), 0x1p48 - 1);
}

static void compute_normalisers(int lanes, const int64_t *spreads, float *results) {
    rf_source source = {};
    size_t length;
    FILE *text = open_memstream(&source.text, &length);
    fprintf(text, "#define LANES %d\n", lanes);
    rf_include_kernel(text, "prelude.cl");
    rf_include_kernel(text, "lanes.cl");
    rf_include_kernel(text, "masks.cl");
    rf_include_kernel(text, "cascade/normaliser.cl");
    fputs("__kernel void run(__global const longv *in, __global floatv *out) {\n"
          "    out[get_global_id(0)] = normaliser_of(in[get_global_id(0)], 1);\n}\n",
          text);
    fclose(text);

    rafter_device *device = test_device();
    rafter_buffer *in;
    rafter_buffer *out;
    rf_module *module;
    rf_kernel_facts facts;
    rf_launch launch = {.groups = {SPREADS / (size_t)lanes}};
    EXPECT_OK(rafter_buffer_create(device, SPREADS * sizeof *spreads, &in));
    EXPECT_OK(rafter_buffer_create(device, SPREADS * sizeof *results, &out));
    EXPECT_OK(rafter_buffer_write(in, 0, spreads, in->bytes));
    EXPECT_OK(rf_program_obtain(device, &source, &module));
    EXPECT_OK(
        device->backend->kernel_create(device->context, module, "run", &launch.kernel, &facts));
    RF_PASS(&launch, in->memory);
    RF_PASS(&launch, out->memory);
    EXPECT_OK(device->backend->launch(device->queue, &launch));
    EXPECT_OK(rafter_buffer_read(out, 0, results, out->bytes));
    device->backend->kernel_destroy(launch.kernel);
    device->backend->module_destroy(module);
    rafter_buffer_destroy(in);
    rafter_buffer_destroy(out);
    free(source.text);
}

START_TEST(normaliser_has_the_roundings_of_f64) {
    static int64_t spreads[SPREADS];
    static float results[SPREADS];
    for (int i = 0; i < SPREADS; i++)
        spreads[i] = i < 48 ? 1LL << i : choose_spread(i);
    compute_normalisers(_i ? 8 : 1, spreads, results);
    int rounded_twice = 0; /* where even a correctly rounded result would differ from OpenCV's */
    for (int i = 0; i < SPREADS; i++) {
        const float expected = (float)(1 / sqrt((double)spreads[i]));
        if (results[i] != expected)
            ck_abort_msg("%lld gives %a, not %a", (long long)spreads[i], results[i], expected);
        rounded_twice += expected != (float)(1 / sqrtl(spreads[i]));
    }
    ck_assert_int_gt(rounded_twice, 100);
}
END_TEST

constexpr int SIDE = 24;
constexpr int STUMPS = 60;

static int64_t sum_pixels(const rafter_image *image, rf_rectangle area, int power) {
    int64_t sum = 0;
    for (int i = 0; i < area.width * area.height; i++) {
        const int64_t pixel =
            ((const uint8_t *)image->pixels)[(size_t)(area.y + i / area.width) * image->stride +
                                             (size_t)(area.x + i % area.width)];
        sum += power == 2 ? pixel * pixel : pixel;
    }
    return sum;
}

/* Its threshold is its value on the image, or the next float, and it scores only on that side. */
static void write_knife_edge_stump(FILE *out, const rafter_image *image, float normaliser,
                                   bool left) {
    float value = 0;
    fputs("<_><_><feature><rects>", out);
    for (int i = 0; i < 3; i++) {
        const rf_rectangle r = {i, 2 * i, random_between(1, 20), random_between(1, 20),
                                (float)random_between(-300000, 300000) / 100000};
        value += r.weight * (float)sum_pixels(image, r, 1);
        fprintf(out, "<_>%d %d %d %d %.17e</_>", r.x, r.y, r.width, r.height, r.weight);
    }
    value *= normaliser;
    fprintf(out,
            "</rects><tilted>0</tilted></feature><threshold>%.17e</threshold>"
            "<left_val>%d.</left_val><right_val>%d.</right_val></_></_>\n",
            left ? nextafterf(value, INFINITY) : value, left, !left);
}

/* One fused multiply-add, or a normaliser that is one unit off, loses the only box. */
START_TEST(fractional_weights_are_rounded_at_every_step) {
    const rafter_image image = crop(sample("camera.png", RAFTER_GREY), 220, 120, SIDE, SIDE);
    const rf_rectangle inner = {1, 1, SIDE - 2, SIDE - 2, 0};
    const int64_t sum = sum_pixels(&image, inner, 1);
    const float normaliser =
        rf_normaliser(sum_pixels(&image, inner, 2) * inner.width * inner.height - sum * sum);
    FILE *out = fopen("edge.xml", "w");
    fputs("<?xml version=\"1.0\"?>\n<opencv_storage><c><size>24 24</size><stages>\n", out);
    for (int stage = 0; stage < 3; stage++) { /* compiled, from the tables, and in `finish` */
        fprintf(out, "<_><stage_threshold>%d.</stage_threshold><trees>", STUMPS);
        for (int i = 0; i < STUMPS; i++)
            write_knife_edge_stump(out, &image, normaliser, i % 2);
        fputs("</trees></_>\n", out);
    }
    fputs("</stages></c></opencv_storage>\n", out);
    fclose(out);
    pair both =
        open_pair("edge.xml", _i ? "algorithm=vectors compiled=64" : "algorithm=groups solo=64");
    ck_assert_uint_eq(compare_on(&both, image, raw_boxes()), 1);
    close_pair(&both);
}
END_TEST

/* There is one path for all devices, so the tests that pass here ran the one for the weakest. */
START_TEST(kernels_need_no_f64_and_no_wide_atomics) {
    rafter_cascade *cascade;
    EXPECT_OK(rafter_cascade_load("eye_tree_eyeglasses", &cascade));
    const rf_problem problem = rf_detect_problem(test_device(), cascade);
    for (size_t i = 0; i < problem.operation->algorithm_count; i++) {
        const rf_configuration configuration =
            rf_estimate(&problem, problem.operation->algorithms[i]);
        rf_source source;
        EXPECT_OK(problem.operation->write_source(&problem, &configuration, &source));
        rf_source strict = {};
        ck_assert_int_gt(asprintf(&strict.text,
                                  "#define double no_f64\n"
                                  "#define sqrt no_exact_root\n%s",
                                  source.text),
                         0);
        ck_assert_ptr_null(strstr(source.text, "EXTENSION"));
        ck_assert_ptr_null(strstr(source.text, "atom_"));
        rf_module *module;
        EXPECT_OK(test_device()->backend->module_build(test_device()->context, &strict, &module));
        test_device()->backend->module_destroy(module);
        free(strict.text);
        free(source.text);
    }
    rafter_cascade_destroy(cascade);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "arithmetic");
    tcase_add_loop_test(tests, normaliser_has_the_roundings_of_f64, 0, tests_run_on_cuda() ? 1 : 2);
    tcase_add_loop_test(tests, fractional_weights_are_rounded_at_every_step, 0, 2);
    tcase_add_test(tests, kernels_need_no_f64_and_no_wide_atomics);
}
