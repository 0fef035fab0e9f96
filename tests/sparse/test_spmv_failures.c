/* Bad matrices and calls get their message, and a device that fails leaves nothing behind. */
#include "platforms/device.h"
#include "tests/support/products.h"

#include <sys/wait.h>
#include <unistd.h>

static const int32_t offsets[] = {0, 2, 2, 4};
static const int32_t rows[] = {0, 0, 2, 2};
static const int32_t columns[] = {0, 1, 1, 0};
static const double values[] = {1, 2, 3, 4};

static const rafter_matrix good = {.rows = 3,
                                   .columns = 2,
                                   .entries = 4,
                                   .value_type = RAFTER_F64,
                                   .row_indices.host = offsets,
                                   .column_indices.host = columns,
                                   .values.host = values};

static rafter_status plan_with(rafter_matrix matrix, rafter_spmv_options options) {
    rafter_spmv *plan = (rafter_spmv *)&matrix;
    const rafter_status status = rafter_spmv_plan(test_device(), &matrix, &options, &plan);
    ck_assert((status == RAFTER_OK) == (plan != nullptr));
    rafter_spmv_destroy(plan);
    return status;
}

static rafter_status plan_of(rafter_matrix matrix) {
    return plan_with(matrix, (rafter_spmv_options){});
}

/* The good matrix, after those assignments to `m`. */
#define EXPECT_REFUSAL(changes, status, words)   \
    do {                                         \
        rafter_matrix m = good;                  \
        changes;                                 \
        EXPECT_ERROR(plan_of(m), status, words); \
    } while (0)

#define INDICES(...) ((const int32_t[]){__VA_ARGS__})
#define WIDE_INDICES(...) ((const int64_t[]){__VA_ARGS__})

static rafter_buffer *buffer_of(size_t bytes) {
    rafter_buffer *buffer;
    EXPECT_OK(rafter_buffer_create(test_device(), bytes, &buffer));
    return buffer;
}

/* Matrices */

START_TEST(bad_indices_are_named) {
    EXPECT_REFUSAL(m.column_indices.host = INDICES(0, 1, 2, 7), RAFTER_ERROR_ARGUMENT,
                   "entry 2 has the column index 2, but the matrix has 2 columns");
    EXPECT_REFUSAL(m.column_indices.host = INDICES(0, 1, 1, -1), RAFTER_ERROR_ARGUMENT,
                   "entry 3 has the column index -1");
    EXPECT_REFUSAL(m.columns = 0, RAFTER_ERROR_ARGUMENT, "entry 0 has the column index 0");
    EXPECT_REFUSAL((m.format = RAFTER_COO, m.row_indices.host = INDICES(0, 3, 2, 2)),
                   RAFTER_ERROR_ARGUMENT, "entry 1 has the row index 3, but the matrix has 3 rows");
    EXPECT_REFUSAL((m.format = RAFTER_COO, m.row_indices.host = rows, m.rows = 0),
                   RAFTER_ERROR_ARGUMENT, "entry 0 has the row index 0");
}
END_TEST

START_TEST(bad_offsets_are_named) {
    EXPECT_REFUSAL(m.row_indices.host = INDICES(0, 3, 2, 4), RAFTER_ERROR_ARGUMENT,
                   "row 1 starts at 3 and ends at 2");
    EXPECT_REFUSAL(m.row_indices.host = INDICES(0, -1, 2, 4), RAFTER_ERROR_ARGUMENT,
                   "row 0 starts at 0 and ends at -1");
    EXPECT_REFUSAL(m.row_indices.host = INDICES(0, INT32_MAX, 2, 4), RAFTER_ERROR_ARGUMENT,
                   "row 1 starts at 2147483647");
    EXPECT_REFUSAL(m.row_indices.host = INDICES(1, 3, 3, 4), RAFTER_ERROR_ARGUMENT, "from 1 to 4");
    EXPECT_REFUSAL(m.row_indices.host = INDICES(0, 2, 2, 5), RAFTER_ERROR_ARGUMENT,
                   "from 0 to 5, not from 0 to the count of entries, 4");
    EXPECT_REFUSAL(m.row_indices.host = INDICES(0, 2, 2, 3), RAFTER_ERROR_ARGUMENT, "from 0 to 3");
    EXPECT_REFUSAL(m.rows = 0, RAFTER_ERROR_ARGUMENT, "from 0 to 0");
}
END_TEST

/* Their low words are all in range. */
START_TEST(wide_indices_are_not_cut) {
    rafter_matrix m = good;
    m.index_type = RAFTER_INT64;
    m.row_indices.host = WIDE_INDICES(0, 2, 2, 4);
    m.column_indices.host = WIDE_INDICES(0, 4294967297, 1, 0);
    EXPECT_ERROR(plan_of(m), RAFTER_ERROR_ARGUMENT, "entry 1 has the column index 4294967297");
    m.column_indices.host = WIDE_INDICES(0, 1, INT64_MIN, 0);
    EXPECT_ERROR(plan_of(m), RAFTER_ERROR_ARGUMENT, "index -9223372036854775808");
    m.row_indices.host = WIDE_INDICES(0, 2, 2, 4294967300);
    EXPECT_ERROR(plan_of(m), RAFTER_ERROR_ARGUMENT, "from 0 to 4294967300");
}
END_TEST

START_TEST(first_of_many_faults_is_named) {
    test_matrix matrix = random_matrix(20000, 50, 2, 2);
    for (size_t i = 23456; i < matrix.entries.count; i += 7)
        matrix.entries.items[i].column = 50;
    test_product product = {&matrix, {.on_device = true}, {.transpose = true}, nullptr};
    EXPECT_ERROR(try_to_plan(&product), RAFTER_ERROR_ARGUMENT, "entry 23456 has the column index");
    free_matrix(&matrix);
}
END_TEST

/* No array is read: they are far shorter than these sizes. */
START_TEST(bad_sizes_are_named) {
    EXPECT_REFUSAL(m.rows = -1, RAFTER_ERROR_ARGUMENT, "rows, not -1");
    EXPECT_REFUSAL(m.columns = INT64_MIN, RAFTER_ERROR_ARGUMENT, "columns, not -");
    EXPECT_REFUSAL(m.entries = -4, RAFTER_ERROR_ARGUMENT, "entries, not -4");
    EXPECT_REFUSAL(m.rows = INT64_MAX, RAFTER_ERROR_UNSUPPORTED, "from 0 to 2000000000 rows");
    EXPECT_REFUSAL(m.entries = 4294967300, RAFTER_ERROR_UNSUPPORTED, "entries, not 4294967300");
    EXPECT_REFUSAL(m.columns = RAFTER_MAX_MATRIX_SIZE + 1, RAFTER_ERROR_UNSUPPORTED, "columns");

    rafter_matrix wide = good;
    wide.columns = RAFTER_MAX_MATRIX_SIZE;
    EXPECT_ERROR(plan_with(wide, (rafter_spmv_options){.vectors = RAFTER_MAX_SPMV_VECTORS}),
                 RAFTER_ERROR_MEMORY, "too large for");
    test_device()->info.max_buffer_bytes = 64 << 20;
    EXPECT_REFUSAL(m.entries = 9 << 20, RAFTER_ERROR_MEMORY, "72 MB in one buffer");
    test_device()->info.global_bytes = 80 << 20;
    EXPECT_REFUSAL(m.entries = 8 << 20, RAFTER_ERROR_MEMORY, "96 MB of the device's 80 MB");
}
END_TEST

START_TEST(bad_descriptions_are_named) {
    rafter_buffer *buffer = buffer_of(12);
    EXPECT_REFUSAL(m.format = 2, RAFTER_ERROR_ARGUMENT, "RAFTER_CSR or RAFTER_COO");
    EXPECT_REFUSAL(m.index_type = 2, RAFTER_ERROR_ARGUMENT, "RAFTER_INT32 or RAFTER_INT64");
    EXPECT_REFUSAL(m.value_type = RAFTER_INTEGER, RAFTER_ERROR_ARGUMENT, "RAFTER_F32 or");
    EXPECT_REFUSAL(m.row_indices.host = nullptr, RAFTER_ERROR_ARGUMENT, "row offsets are missing");
    EXPECT_REFUSAL(m.column_indices.host = nullptr, RAFTER_ERROR_ARGUMENT, "indices are missing");
    EXPECT_REFUSAL(m.values.buffer = buffer, RAFTER_ERROR_ARGUMENT, "both on the host and in");
    EXPECT_REFUSAL(m.row_indices = (rafter_array){.buffer = buffer}, RAFTER_ERROR_ARGUMENT,
                   "a buffer of 12 bytes, but 4 take 16");
    test_device()->info.has_f64 = false;
    EXPECT_ERROR(plan_of(good), RAFTER_ERROR_UNSUPPORTED, "has no f64");
    rafter_buffer_destroy(buffer);
}
END_TEST

START_TEST(bad_options_are_named) {
    static const struct {
        rafter_spmv_options options;
        rafter_status status;
        const char *words;
    } cases[] = {
        {{.vectors = -1}, RAFTER_ERROR_ARGUMENT, "columns, not -1"},
        {{.vectors = RAFTER_MAX_SPMV_VECTORS + 1}, RAFTER_ERROR_UNSUPPORTED, "not 16777217"},
        {{.expected_runs = -1}, RAFTER_ERROR_ARGUMENT, "expected runs"},
        {{.configuration = "algorithm=dense"}, RAFTER_ERROR_ARGUMENT, "spmv has no algorithm"},
        {{.configuration = "algorithm=rows team=3"}, RAFTER_ERROR_ARGUMENT, "team cannot be 3"},
        {{.configuration = "algorithm=merged values=uniform"},
         RAFTER_ERROR_UNSUPPORTED,
         "not all equal"},
        {{.configuration = "algorithm=merged block=2"}, RAFTER_ERROR_UNSUPPORTED, "dense blocks"},
        {{"algorithm=merged values=dictionary", .values_change = true},
         RAFTER_ERROR_UNSUPPORTED,
         "are to change"},
        {{"algorithm=rows spread=2", .vectors = 3}, RAFTER_ERROR_UNSUPPORTED, "does not divide"},
    };
    for (size_t i = 0; i < RF_COUNT(cases); i++)
        EXPECT_ERROR(plan_with(good, cases[i].options), cases[i].status, cases[i].words);
}
END_TEST

/* One entry, or one row, is all that keeps each matrix from the saving. */
START_TEST(savings_that_just_miss_are_refused) {
    test_matrix matrix = random_matrix(3000, 500, 2, 2);
    make_blocks(&matrix, 2);
    test_product product = {&matrix, {}, {.configuration = "algorithm=merged block=2"}, nullptr};
    matrix.entries.items[matrix.entries.count - 1].column ^= 1;
    EXPECT_ERROR(try_to_plan(&product), RAFTER_ERROR_UNSUPPORTED, "dense blocks");
    draw_values(&matrix, 256);
    product.options.configuration = "algorithm=merged values=dictionary";
    EXPECT_ERROR(try_to_plan(&product), RAFTER_ERROR_UNSUPPORTED, "over 255 distinct");
    draw_values(&matrix, 2);
    product.options.configuration = "algorithm=merged values=uniform";
    EXPECT_ERROR(try_to_plan(&product), RAFTER_ERROR_UNSUPPORTED, "not all equal");
    free_matrix(&matrix);
    matrix = random_matrix(256, 1, 1, 1);
    product.options.configuration = "algorithm=merged columns=patterns";
    EXPECT_ERROR(try_to_plan(&product), RAFTER_ERROR_UNSUPPORTED, "over 255 patterns");
    free_matrix(&matrix);
}
END_TEST

/* Calls */

START_TEST(misuse_is_named) {
    rafter_spmv *plan;
    EXPECT_ERROR(rafter_spmv_plan(nullptr, &good, nullptr, &plan), RAFTER_ERROR_ARGUMENT, "device");
    EXPECT_ERROR(rafter_spmv_plan(test_device(), nullptr, nullptr, &plan), RAFTER_ERROR_ARGUMENT,
                 "matrix");
    rafter_matrix square = good;
    square.columns = 3;
    EXPECT_OK(rafter_spmv_plan(test_device(), &square, nullptr, &plan));
    rafter_buffer *right = buffer_of(24);
    rafter_buffer *shorter = buffer_of(16);
    rafter_buffer *longer = buffer_of(32);
    EXPECT_ERROR(rafter_spmv_run(plan, 1, shorter, 0, right), RAFTER_ERROR_ARGUMENT,
                 "x has 16 bytes, but the product needs 3 numbers in f64");
    EXPECT_ERROR(rafter_spmv_run(plan, 1, right, 0, longer), RAFTER_ERROR_ARGUMENT, "y has 32");
    EXPECT_ERROR(rafter_spmv_run(plan, 1, right, 0, right), RAFTER_ERROR_ARGUMENT, "overlap");
    EXPECT_ERROR(rafter_spmv_run(plan, 1, right, 0, nullptr), RAFTER_ERROR_ARGUMENT, "y");
    EXPECT_ERROR(rafter_spmv_set_values(plan, (rafter_array){}), RAFTER_ERROR_ARGUMENT, "missing");
    EXPECT_ERROR(rafter_spmv_set_values(plan, (rafter_array){.buffer = right}),
                 RAFTER_ERROR_ARGUMENT, "a buffer of 24 bytes, but 4 take 32");
    rafter_buffer_destroy(right);
    rafter_buffer_destroy(shorter);
    rafter_buffer_destroy(longer);
    rafter_spmv_destroy(plan);
}
END_TEST

START_TEST(tuning_refuses_what_planning_does) {
    rafter_tune_report report;
    rafter_spmv_explanation why;
    rafter_matrix m = good;
    m.columns = 1;
    EXPECT_ERROR(rafter_spmv_tune(test_device(), &m, nullptr, nullptr, &report),
                 RAFTER_ERROR_ARGUMENT, "column index");
    EXPECT_ERROR(rafter_spmv_explain(test_device(), &m, nullptr, &why), RAFTER_ERROR_ARGUMENT,
                 "column index");
    m.format = RAFTER_COO;
    m.entries = 0;
    EXPECT_ERROR(rafter_spmv_tune(test_device(), &m, nullptr, nullptr, &report),
                 RAFTER_ERROR_ARGUMENT, "without entries");
}
END_TEST

START_TEST(inherited_plan_fails_at_once) {
    rafter_spmv *plan;
    EXPECT_OK(rafter_spmv_plan(test_device(), &good, nullptr, &plan));
    rafter_buffer *x = buffer_of(16);
    rafter_buffer *y = buffer_of(24);
    const pid_t child = fork();
    if (child == 0) {
        const bool refused = rafter_spmv_run(plan, 1, x, 0, y) &&
                             strstr(rafter_last_error(), "forked") &&
                             rafter_spmv_set_values(plan, good.values);
        rafter_spmv_destroy(plan);
        _exit(!refused || !rafter_spmv_plan(test_device(), &good, nullptr, &plan));
    }
    int status;
    waitpid(child, &status, 0);
    ck_assert_int_eq(status, 0);
    rafter_buffer_destroy(x);
    rafter_buffer_destroy(y);
    rafter_spmv_destroy(plan);
}
END_TEST

/* A device that runs out of memory */

static const rf_backend *real_backend;
static int allocations_left = -1; /* before the one that fails */
static int buffers_alive, launches;

static rafter_status create_unless_due(rf_context *context, size_t bytes, rf_memory **memory) {
    if (allocations_left >= 0 && allocations_left-- == 0)
        return RF_FAIL(RAFTER_ERROR_MEMORY, "planted failure");
    buffers_alive++;
    return real_backend->memory_create(context, bytes, memory);
}

static void counted_destroy(rf_context *context, rf_memory *memory) {
    buffers_alive -= memory != nullptr;
    real_backend->memory_destroy(context, memory);
}

static rafter_status counted_launch(rf_queue *queue, const rf_launch *launch) {
    launches++;
    return real_backend->launch(queue, launch);
}

static void watch_device(void) {
    static rf_backend watching;
    real_backend = test_device()->backend;
    watching = *real_backend;
    watching.memory_create = create_unless_due;
    watching.memory_destroy = counted_destroy;
    watching.launch = counted_launch;
    test_device()->backend = &watching;
}

static void expect_planted_failure(rafter_status status) {
    EXPECT_ERROR(status, RAFTER_ERROR_MEMORY, "planted failure");
}

START_TEST(failed_planning_leaves_nothing) {
    test_matrix matrix = skewed_matrix(301, 223, 3000);
    shuffle_entries(&matrix);
    draw_values(&matrix, 5);
    test_product product = {
        &matrix, {RAFTER_F64, RAFTER_COO, .index_type = RAFTER_INT64}, {}, nullptr};
    product.options.configuration = merged_format();
    watch_device();
    int due = 0;
    for (; !product.plan; due++) {
        ck_assert_int_eq(buffers_alive, 0);
        allocations_left = due;
        const rafter_status status = try_to_plan(&product);
        if (allocations_left < 0)
            expect_planted_failure(status);
        else
            EXPECT_OK(status);
    }
    allocations_left = -1;
    ck_assert_int_gt(due, 10);
    check_product(&product);
    rafter_spmv_destroy(product.plan);
    ck_assert_int_eq(buffers_alive, 0);
    free_matrix(&matrix);
}
END_TEST

/* From a dictionary to another, and to plain values. */
START_TEST(failed_update_keeps_the_old_values) {
    test_matrix matrix = skewed_matrix(301, 223, 3000);
    draw_values(&matrix, 5);
    watch_device();
    const test_product product =
        plan_product(&matrix, (matrix_form){.type = RAFTER_F64},
                     (rafter_spmv_options){.configuration = merged_format()});
    test_matrix changed = {matrix.rows, matrix.columns, {}};
    for (size_t i = 0; i < matrix.entries.count; i++)
        add_entry(&changed, matrix.entries.items[i].row, matrix.entries.items[i].column);
    draw_values(&changed, _i ? 0 : 7);
    test_product updated = product;
    updated.matrix = &changed;
    const int held = buffers_alive;
    for (int due = 0;; due++) {
        allocations_left = due;
        const rafter_status status = try_to_set_values(&updated, false);
        if (due > 0 && allocations_left >= 0)
            break;
        expect_planted_failure(status);
        ck_assert_int_eq(buffers_alive, held);
        check_product(&product);
    }
    allocations_left = -1;
    check_product(&updated);
    rafter_spmv_destroy(product.plan);
    free_matrix(&changed);
    free_matrix(&matrix);
}
END_TEST

START_TEST(runs_and_expected_updates_only_launch) {
    test_matrix matrix = skewed_matrix(301, 223, 3000);
    const matrix_form form = {RAFTER_F64, RAFTER_COO, .on_device = true};
    shuffle_entries(&matrix);
    const test_product product =
        plan_product(&matrix, form, (rafter_spmv_options){.values_change = true});
    const rafter_array new_values = values_of(&matrix, form);
    double *numbers = random_reals(x_count(&product));
    rafter_buffer *x = buffer_of_reals(numbers, x_count(&product), RAFTER_F64);
    rafter_buffer *y = buffer_of(y_count(&product) * sizeof(double));
    watch_device();
    allocations_left = 0;
    EXPECT_OK(rafter_spmv_set_values(product.plan, new_values));
    ck_assert_int_eq(launches, 1);
    EXPECT_OK(rafter_spmv_run(product.plan, 1, x, 0, y));
    ck_assert_int_eq(launches, 1 + rafter_spmv_describe(product.plan)->launches);
    discard_array(new_values);
    rafter_buffer_destroy(x);
    rafter_buffer_destroy(y);
    rafter_spmv_destroy(product.plan);
    free(numbers);
    free_matrix(&matrix);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *matrices = add_case(suite, "matrices");
    tcase_add_test(matrices, bad_indices_are_named);
    tcase_add_test(matrices, bad_offsets_are_named);
    tcase_add_test(matrices, wide_indices_are_not_cut);
    tcase_add_test(matrices, first_of_many_faults_is_named);
    tcase_add_test(matrices, bad_sizes_are_named);
    tcase_add_test(matrices, bad_descriptions_are_named);
    tcase_add_test(matrices, bad_options_are_named);
    tcase_add_test(matrices, savings_that_just_miss_are_refused);
    TCase *calls = add_case(suite, "calls");
    tcase_add_test(calls, misuse_is_named);
    tcase_add_test(calls, tuning_refuses_what_planning_does);
    tcase_add_test(calls, inherited_plan_fails_at_once);
    TCase *memory = add_case(suite, "memory");
    tcase_add_test(memory, failed_planning_leaves_nothing);
    tcase_add_loop_test(memory, failed_update_keeps_the_old_values, 0, 2);
    tcase_add_test(memory, runs_and_expected_updates_only_launch);
}
