/* Dot, norm and axpby, against sums in long double. */
#include "base/random.h"
#include "platforms/cuda/cuda.h"
#include "platforms/device.h"
#include "tests/support/fixtures.h"

#include <float.h>
#include <math.h>

constexpr int SCALARS = 4;

/* Of the running test. */
static rafter_device *device;
static rafter_arithmetic type;
static size_t length;
static rafter_vectors *plan;
static rafter_buffer *x, *y, *scalars;
static double *x_values, *y_values;
static uint64_t random_state;

static double rounded(double value) {
    return type == RAFTER_F64 ? value : (float)value;
}

static void store(rafter_buffer *buffer, const double *values) {
    void *raw = malloc(buffer->bytes + 1);
    for (size_t i = 0; i < buffer->bytes / rf_real_bytes(type); i++) {
        if (type == RAFTER_F64)
            ((double *)raw)[i] = values[i];
        else
            ((float *)raw)[i] = (float)values[i];
    }
    EXPECT_OK(rafter_buffer_write(buffer, 0, raw, buffer->bytes));
    free(raw);
}

static void fetch(const rafter_buffer *buffer, double *values) {
    void *raw = malloc(buffer->bytes + 1);
    EXPECT_OK(rafter_buffer_read(buffer, 0, raw, buffer->bytes));
    for (size_t i = 0; i < buffer->bytes / rf_real_bytes(type); i++)
        values[i] = type == RAFTER_F64 ? ((double *)raw)[i] : ((float *)raw)[i];
    free(raw);
}

static rafter_scalar scalar(size_t index) {
    return (rafter_scalar){scalars, index};
}

static rafter_coefficient constant(double value) {
    return (rafter_coefficient){.constant = value};
}

static double scalar_value(size_t index) {
    double values[SCALARS] = {};
    fetch(scalars, values);
    return values[index];
}

/* Each number is `offset` plus up to `spread` either way. */
static void fill(rafter_buffer *buffer, double offset, double spread) {
    double *values = buffer == x ? x_values : y_values;
    for (size_t i = 0; i < length; i++)
        values[i] = rounded(offset + spread * (2 * rf_random_fraction(&random_state) - 1));
    store(buffer, values);
}

static void begin(int is_f64, size_t new_length, const char *settings) {
    device = device ? device : test_device();
    type = is_f64 ? RAFTER_F64 : RAFTER_F32;
    length = new_length;
    EXPECT_OK(rafter_vectors_plan(device, type, (int64_t)length, &(rafter_plan_options){settings},
                                  &plan));
    EXPECT_OK(rafter_buffer_create(device, length * rf_real_bytes(type), &x));
    EXPECT_OK(rafter_buffer_create(device, length * rf_real_bytes(type), &y));
    EXPECT_OK(rafter_buffer_create(device, SCALARS * rf_real_bytes(type), &scalars));
    x_values = calloc(length + 1, sizeof(double));
    y_values = calloc(length + 1, sizeof(double));
    fill(x, 0.25, 1);
    fill(y, 0.5, 1);
    store(scalars, (const double[SCALARS]){3, -4, 0, NAN});
}

static void end(void) {
    rafter_vectors_destroy(plan);
    rafter_buffer_destroy(x);
    rafter_buffer_destroy(y);
    rafter_buffer_destroy(scalars);
    free(x_values);
    free(y_values);
}

static void expect_near(double found, long double exact, long double magnitude) {
    if (!(fabsl(found - exact) <= (type == RAFTER_F64 ? 1e-12 : 1e-5) * magnitude))
        ck_abort_msg("%.17g is not %.17Lg, at the length %zu with %s", found, exact, length,
                     rafter_vectors_choice(plan)->configuration);
}

static void expect_dot(double found, const double *a, const double *b) {
    long double sum = 0;
    long double magnitude = 0;
    for (size_t i = 0; i < length; i++) {
        sum += (long double)a[i] * b[i];
        magnitude += fabsl((long double)a[i] * b[i]);
    }
    expect_near(found, sum, magnitude);
}

static double norm_of_x(void) {
    EXPECT_OK(rafter_vectors_norm(plan, x, scalar(3)));
    return scalar_value(3);
}

static double dot_of_both(void) {
    EXPECT_OK(rafter_vectors_dot(plan, x, y, scalar(3)));
    return scalar_value(3);
}

static void check_norm(void) {
    long double squares = 0;
    for (size_t i = 0; i < length; i++)
        squares += (long double)x_values[i] * x_values[i];
    expect_near(norm_of_x(), sqrtl(squares), sqrtl(squares));
}

static void expect_update(long double alpha, long double beta) {
    double *found = calloc(length + 1, sizeof *found);
    fetch(y, found);
    for (size_t i = 0; i < length; i++) {
        const long double first = alpha == 0 ? 0 : alpha * x_values[i];
        const long double second = beta == 0 ? 0 : beta * y_values[i];
        expect_near(found[i], first + second, fabsl(first) + fabsl(second));
    }
    free(y_values);
    y_values = found;
}

static void check_all(int is_f64, size_t new_length, const char *settings) {
    begin(is_f64, new_length, settings);
    expect_dot(dot_of_both(), x_values, y_values);
    check_norm();
    const rafter_coefficient ratio = {2, scalar(0), scalar(1)};
    EXPECT_OK(rafter_vectors_axpby(plan, ratio, x, constant(0.3), y));
    expect_update(-1.5, 0.3L);
    const rafter_coefficient inverse = {1, .over = scalar(1)};
    const rafter_coefficient multiple = {-1, .times = scalar(0)};
    EXPECT_OK(rafter_vectors_axpby_dot(plan, inverse, x, multiple, y, scalar(0)));
    expect_update(-0.25, -3);
    expect_dot(scalar_value(0), y_values, y_values);
    ck_assert(scalar_value(1) == -4 && scalar_value(2) == 0);
    end();
}

START_TEST(every_length_is_right) {
    static const size_t lengths[] = {0, 1, 3, 127, 128, 129, 4097, 8191, 8192, 70001, 1200007};
    for (size_t i = 0; i < RF_COUNT(lengths); i++)
        check_all(_i, lengths[i], nullptr);
}
END_TEST

static const char *const configurations[] = {
    "group=64 groups=128 pack_bytes=16 launches=2",
    "group=1 groups=4 pack_bytes=32 launches=2",
};

START_TEST(small_inputs_are_right) {
    static const size_t lengths[] = {0, 1, 33, 2500};
    for (size_t i = 0; i < RF_COUNT(lengths); i++)
        check_all(_i, lengths[i], configurations[_i]);
}
END_TEST

/* What NVIDIA's GPUs run, with more groups than a group has work-items. */
START_TEST(last_group_gathers_the_sums) {
    if (test_device()->unit.has_ptx || test_device()->info.type == RAFTER_DEVICE_CPU)
        check_all(1, 100003, "group=32 groups=64 pack_bytes=16 launches=1");
}
END_TEST

START_TEST(group_limit_is_honoured) {
    test_device()->info.type = RAFTER_DEVICE_GPU;
    test_device()->info.vector_lanes = _i ? 1 : 8;
    test_device()->info.max_group_size = _i ? 100 : 1;
    check_all(0, 20003, nullptr);
    EXPECT_ERROR(rafter_vectors_plan(device, type, 9, &(rafter_plan_options){"group=128"}, &plan),
                 RAFTER_ERROR_UNSUPPORTED, "the group is too large");
}
END_TEST

/* Equal terms round the same way each time, so plain sums of them drift the most. */
START_TEST(long_sums_stay_accurate_and_repeat) {
    begin(0, 3000017, _i ? "groups=1" : nullptr);
    fill(x, 0.1, 0);
    fill(y, 1.1, 0);
    expect_dot(dot_of_both(), x_values, y_values);
    check_norm();
    fill(x, 0, 1);
    const double dot = dot_of_both();
    const double norm = norm_of_x();
    for (int run = 0; run < 10; run++)
        ck_assert(dot_of_both() == dot && norm_of_x() == norm);
    end();
}
END_TEST

START_TEST(norm_spans_the_whole_range) {
    begin(_i, 70001, nullptr);
    const int highest = (_i ? DBL_MAX_EXP : FLT_MAX_EXP) - 9;
    for (int exponent = highest; exponent > -highest; exponent -= _i ? 23 : 3) {
        fill(x, 0, ldexp(1, exponent));
        check_norm();
    }
    const double alone[] = {_i ? DBL_MAX : FLT_MAX, _i ? DBL_MIN : FLT_MIN};
    for (size_t i = 0; i < RF_COUNT(alone); i++) {
        fill(x, 0, i ? 0 : 1e-30);
        x_values[length / 2] = -alone[i] * 0.5 * (double)(i + 1);
        store(x, x_values);
        check_norm();
    }
    fill(x, 0, 0);
    ck_assert(norm_of_x() == 0);
    x_values[5] = -INFINITY;
    store(x, x_values);
    ck_assert(norm_of_x() == INFINITY && isinf(dot_of_both()));
    x_values[length - 1] = NAN;
    store(x, x_values);
    ck_assert(isnan(norm_of_x()) && isnan(dot_of_both()));
    end();
}
END_TEST

START_TEST(zero_coefficients_ignore_their_vector) {
    begin(_i, 9001, nullptr);
    const rafter_coefficient zeros[] = {constant(0),
                                        {0, .times = scalar(3)},
                                        {1, .times = scalar(2)},
                                        {1, scalar(2), scalar(2)},
                                        {1, scalar(0), scalar(2)}};
    for (size_t i = 0; i < RF_COUNT(zeros); i++) {
        fill(x, 0, 1);
        fill(y, NAN, 0);
        EXPECT_OK(rafter_vectors_axpby(plan, constant(2), x, zeros[i], y));
        expect_update(2, 0);
        fill(x, NAN, 0);
        EXPECT_OK(rafter_vectors_axpby(plan, zeros[i], x, constant(1), y));
        expect_update(0, 1);
    }
    fill(y, 1, 0);
    EXPECT_OK(rafter_vectors_axpby_dot(plan, constant(INFINITY), y, constant(0), y, scalar(0)));
    ck_assert(scalar_value(0) == INFINITY);
    end();
}
END_TEST

START_TEST(x_may_be_y) {
    begin(0, 9001, nullptr);
    EXPECT_OK(rafter_vectors_axpby(plan, constant(2), y, constant(3), y));
    expect_update(0, 5);
    end();
}
END_TEST

#define EXPECT_MISUSE(call, words) EXPECT_ERROR(call, RAFTER_ERROR_ARGUMENT, words)

START_TEST(misuse_is_named) {
    begin(0, 10, nullptr);
    rafter_vectors *none;
    EXPECT_MISUSE(rafter_vectors_plan(device, RAFTER_INTEGER, 1, nullptr, &none), "RAFTER_F32 or");
    EXPECT_MISUSE(rafter_vectors_plan(device, type, -1, nullptr, &none), "not -1");
    EXPECT_ERROR(rafter_vectors_plan(device, type, INT64_MAX, nullptr, &none),
                 RAFTER_ERROR_UNSUPPORTED, "from 0 to 2000000000");
    device->info.has_f64 = false;
    EXPECT_ERROR(rafter_vectors_plan(device, RAFTER_F64, 1, nullptr, &none),
                 RAFTER_ERROR_UNSUPPORTED, "has no f64");
    ck_assert_ptr_null(none);

    EXPECT_MISUSE(rafter_vectors_dot(plan, x, nullptr, scalar(0)), "y is NULL");
    EXPECT_MISUSE(rafter_vectors_norm(plan, x, (rafter_scalar){}), "result.buffer is NULL");
    EXPECT_MISUSE(rafter_vectors_dot(plan, x, scalars, scalar(0)), "y has 16 bytes, but 10");
    EXPECT_MISUSE(rafter_vectors_norm(plan, x, scalar(SCALARS)), "result has the index 4");
    const rafter_coefficient of_y = {1, .over = {y, 0}};
    EXPECT_MISUSE(rafter_vectors_axpby(plan, constant(1), x, of_y, y), "beta.over overlaps y");

    rafter_buffer first = {device, x->memory, x->bytes, .address = 4096};
    rafter_buffer second = {device, y->memory, y->bytes, .address = 4100};
    EXPECT_MISUSE(rafter_vectors_axpby(plan, constant(1), &first, constant(1), &second),
                  "x overlaps y");
    second.address = 8190;
    EXPECT_MISUSE(rafter_vectors_dot(plan, x, &second, scalar(0)), "no multiple of 4");
    EXPECT_OK(rafter_device_open(nullptr, &second.device));
    EXPECT_MISUSE(rafter_vectors_dot(plan, x, &second, scalar(0)), "different device handles");
    rafter_device_close(second.device);
    end();
}
END_TEST

#define CU(function, ...) EXPECT_OK(RF_CU(function, __VA_ARGS__))

START_TEST(alignment_changes_no_bit) {
    begin(_i, 100003, nullptr);
    const double aligned = dot_of_both();
    const size_t step = rf_real_bytes(type);
    rafter_buffer *whole;
    EXPECT_OK(rafter_buffer_create(device, y->bytes + step, &whole));
    rafter_buffer_destroy(y);
    EXPECT_OK(rafter_buffer_from_cuda(device, (char *)whole->memory + step, x->bytes, &y));
    store(y, y_values);
    ck_assert(dot_of_both() == aligned);
    EXPECT_OK(rafter_vectors_axpby(plan, constant(2), x, constant(3), y));
    expect_update(2, 3);
    end();
    rafter_buffer_destroy(whole);
}
END_TEST

START_TEST(calls_are_captured) {
    void *stream;
    void *captured;
    void *graph;
    rf_cuda_enter(test_device()->context);
    CU(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    EXPECT_OK(rafter_device_from_cuda(test_device()->info.ordinal, stream, &device));
    begin(1, 100003, nullptr);
    CU(cuStreamBeginCapture, stream, 0);
    EXPECT_OK(rafter_vectors_axpby_dot(plan, constant(2), x, constant(1), y, scalar(0)));
    CU(cuStreamEndCapture, stream, &captured);
    CU(cuGraphInstantiateWithFlags, &graph, captured, 0);
    for (int run = 0; run < 3; run++) {
        CU(cuGraphLaunch, graph, stream);
        expect_update(2, 1);
        expect_dot(scalar_value(0), y_values, y_values);
    }
    CU(cuGraphExecDestroy, graph);
    CU(cuGraphDestroy, captured);
    end();
    rafter_device_close(device);
    CU(cuStreamDestroy, stream);
    rf_cuda_leave(RAFTER_OK);
}
END_TEST

void add_tests(Suite *suite) {
    tcase_add_loop_test(add_case(suite, "small"), small_inputs_are_right, 0, 2);
    TCase *tests = add_case(suite, "vector");
    tcase_add_loop_test(tests, every_length_is_right, 0, 2);
    tcase_add_test(tests, last_group_gathers_the_sums);
    tcase_add_loop_test(tests, group_limit_is_honoured, 0, 2);
    tcase_add_loop_test(tests, long_sums_stay_accurate_and_repeat, 0, 2);
    tcase_add_loop_test(tests, norm_spans_the_whole_range, 0, 2);
    tcase_add_loop_test(tests, zero_coefficients_ignore_their_vector, 0, 2);
    tcase_add_test(tests, x_may_be_y);
    tcase_add_test(tests, misuse_is_named);
    if (tests_run_on_cuda()) {
        tcase_add_loop_test(tests, alignment_changes_no_bit, 0, 2);
        tcase_add_test(tests, calls_are_captured);
    }
}
