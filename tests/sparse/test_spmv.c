/* Sparse products as their callers plan them, against the reference. */
#include "platforms/device.h"
#include "tests/support/products.h"
#include "tests/support/sparse_reference.h"

#include <math.h>
#include <pthread.h>

static const matrix_form in_f64 = {.type = RAFTER_F64};

static bool has_setting(const test_product *product, const char *setting) {
    return strstr(configuration_of(product), setting) != nullptr;
}

/* Forms */

/* Each bit of the index makes one choice. */
static matrix_form form_at(int index) {
    return (matrix_form){RAFTER_F64, index & 1 ? RAFTER_COO : RAFTER_CSR,
                         index & 2 ? RAFTER_INT64 : RAFTER_INT32, .on_device = index & 4};
}

constexpr int FORMS = 8;

START_TEST(every_form_matches) {
    test_matrix matrix = skewed_matrix(301, 523, 400);
    for (int i = 0; i < 2 * FORMS; i++)
        check_matrix(&matrix, form_at(i),
                     (rafter_spmv_options){.transpose = i >= FORMS, .expected_runs = _i});
    shuffle_entries(&matrix);
    for (int i = 1; i < 2 * FORMS; i += 2)
        check_matrix(&matrix, form_at(i),
                     (rafter_spmv_options){.transpose = i >= FORMS, .expected_runs = _i});
    free_matrix(&matrix);
}
END_TEST

/* Enough entries for several chunks of the sort, and indices for several of its passes. */
START_TEST(large_untidy_matrix_matches) {
    test_matrix matrix = random_matrix(70001, 131101, 0, 2);
    rafter_spmv_options options = {"algorithm=rows group=64 team=8 run=4", .transpose = true};
    check_matrix(&matrix, (matrix_form){}, options);
    shuffle_entries(&matrix);
    options.transpose = false;
    check_matrix(&matrix, (matrix_form){.format = RAFTER_COO}, options);
    free_matrix(&matrix);
}
END_TEST

START_TEST(entries_without_values_are_one) {
    test_matrix matrix = random_matrix(301, 200, 0, 9);
    for (size_t i = 0; i < matrix.entries.count; i++)
        matrix.entries.items[i].value = 1;
    const rafter_spmv_options options[] = {
        {}, {.expected_runs = 1}, {.transpose = true, .values_change = true}};
    for (size_t i = 0; i < RF_COUNT(options); i++)
        check_matrix(&matrix, (matrix_form){RAFTER_F64, .lacks_values = true}, options[i]);
    free_matrix(&matrix);
}
END_TEST

START_TEST(matrix_without_entries_scales_y) {
    static const int shapes[][2] = {{0, 0}, {0, 3}, {3, 0}, {1, 1}, {67, 5}};
    for (size_t s = 0; s < RF_COUNT(shapes); s++) {
        const test_matrix matrix = {shapes[s][0], shapes[s][1], {}};
        for (int i = 0; i < 2 * FORMS; i++) {
            const test_product product =
                plan_product(&matrix, form_at(i), (rafter_spmv_options){.transpose = i >= FORMS});
            EXPECT_OK(try_to_set_values(&product, i % 2));
            check_product(&product);
            const rafter_spmv_layout *layout = rafter_spmv_describe(product.plan);
            ck_assert(layout->imbalance_after == 1 && layout->padding == 0);
            rafter_spmv_destroy(product.plan);
        }
    }
}
END_TEST

START_TEST(dense_x_matches) {
    test_matrix matrix = skewed_matrix(131, 97, 90);
    for (int i = 0; i < 2; i++)
        check_matrix(&matrix, in_f64, (rafter_spmv_options){.transpose = i, .vectors = 3});
    free_matrix(&matrix);
}
END_TEST

START_TEST(exported_configuration_gives_the_same_bits) {
    test_matrix matrix = skewed_matrix(301, 523, 3000);
    const test_product first = plan_product(&matrix, in_f64, (rafter_spmv_options){});
    const test_product second = plan_product(
        &matrix, form_at(6), (rafter_spmv_options){configuration_of(&first), .expected_runs = 1});
    double *x = random_reals(x_count(&first));
    double *ones = run_product(&first, 1, x, 0);
    double *others = run_product(&second, 1, x, 0);
    ck_assert_mem_eq(ones, others, y_count(&first) * sizeof *ones);
    free(others);
    free(ones);
    free(x);
    rafter_spmv_destroy(first.plan);
    rafter_spmv_destroy(second.plan);
    free_matrix(&matrix);
}
END_TEST

/* New values */

static void check_new_values(const test_product *product, bool on_device) {
    EXPECT_OK(try_to_set_values(product, on_device));
    check_product(product);
}

START_TEST(values_come_in_the_callers_order) {
    for (int i = 0; i < 16; i++) {
        const bool is_coo = i & 1;
        const rafter_spmv_options options = {_i ? "algorithm=rows" : merged_format(),
                                             .transpose = i & 2, .values_change = i & 4};
        test_matrix matrix = skewed_matrix(301, 223, 3000);
        if (is_coo)
            shuffle_entries(&matrix);
        /* Zeros that are dropped, or repeated entries that are summed, could not come back. */
        for (size_t e = 0; e < matrix.entries.count; e += 3)
            matrix.entries.items[e].value = 0;
        const test_product product = plan_product(&matrix, form_at(is_coo + (i & 8) / 2), options);
        for (int on_device = 0; on_device < 2; on_device++) {
            draw_values(&matrix, 0);
            check_new_values(&product, on_device);
        }
        rafter_spmv_destroy(product.plan);
        free_matrix(&matrix);
    }
}
END_TEST

START_TEST(coding_follows_the_values) {
    static const struct {
        int distinct;
        const char *coding;
    } steps[] = {{1, "values=uniform"}, {2, "values=dictionary"}, {255, "values=dictionary"},
                 {1, "values=uniform"}, {9, "values=dictionary"}, {256, "values=plain"},
                 {1, "values="},        {0, "values=plain"}};
    test_matrix matrix = skewed_matrix(301, 223, 3000);
    draw_values(&matrix, 1);
    if (_i)
        shuffle_entries(&matrix);
    const test_product product =
        plan_product(&matrix, form_at(_i), (rafter_spmv_options){merged_format(), .transpose = _i});
    const double held = rafter_spmv_describe(product.plan)->held_bytes;
    for (size_t i = 0; i < RF_COUNT(steps); i++) {
        draw_values(&matrix, steps[i].distinct);
        check_new_values(&product, (i + (size_t)_i) % 2);
        ck_assert_msg(has_setting(&product, steps[i].coding), "%s", configuration_of(&product));
        if (has_setting(&product, "values=uniform"))
            ck_assert_double_eq(rafter_spmv_describe(product.plan)->held_bytes, held);
    }
    rafter_spmv_destroy(product.plan);
    free_matrix(&matrix);
}
END_TEST

START_TEST(values_that_are_to_change_may_start_equal) {
    test_matrix matrix = random_matrix(301, 200, 0, 9);
    const test_product product =
        plan_product(&matrix, (matrix_form){RAFTER_F64, .lacks_values = true},
                     (rafter_spmv_options){merged_format(), .values_change = true});
    ck_assert(has_setting(&product, "values=plain"));
    check_new_values(&product, true);
    rafter_spmv_destroy(product.plan);
    free_matrix(&matrix);
}
END_TEST

START_TEST(values_need_not_be_finite) {
    test_matrix matrix = random_matrix(301, 200, 0, 9);
    draw_values(&matrix, 1);
    const test_product product =
        plan_product(&matrix, in_f64, (rafter_spmv_options){.configuration = merged_format()});
    for (size_t i = 0; i < matrix.entries.count; i++)
        matrix.entries.items[i].value = INFINITY;
    check_new_values(&product, false);
    for (int distinct = 5; distinct >= 0; distinct -= 5) {
        draw_values(&matrix, distinct);
        matrix.entries.items[0].value = NAN;
        matrix.entries.items[100].value = -INFINITY;
        matrix.entries.items[200].value = -0.0;
        check_new_values(&product, false);
    }
    rafter_spmv_destroy(product.plan);
    free_matrix(&matrix);
}
END_TEST

/* Layouts */

static rafter_spmv_layout layout_of(const test_matrix *matrix, const char *settings) {
    const test_product product =
        plan_product(matrix, form_at(4), (rafter_spmv_options){.configuration = settings});
    const rafter_spmv_layout layout = *rafter_spmv_describe(product.plan);
    ck_assert(layout.bytes <= layout.held_bytes && layout.held_bytes <= layout.peak_bytes);
    ck_assert(layout.padding >= 0 && layout.padding < 1);
    ck_assert(layout.imbalance_after >= 1 && layout.launches >= 1);
    check_product(&product);
    rafter_spmv_destroy(product.plan);
    return layout;
}

static double csr_bytes(const test_matrix *matrix) {
    return 4.0 * (matrix->rows + 1) + 12.0 * (double)matrix->entries.count;
}

START_TEST(layout_tells_the_imbalance) {
    test_matrix matrix = skewed_matrix(301, 523, 3000);
    const double imbalance = 3000.0 * matrix.rows / (double)matrix.entries.count;
    const rafter_spmv_layout rows = layout_of(&matrix, "algorithm=rows team=1");
    ck_assert_double_eq_tol(rows.imbalance_before, imbalance, 1e-9);
    ck_assert_double_eq_tol(rows.imbalance_after, imbalance, 1e-9);
    ck_assert_double_eq(rows.bytes, csr_bytes(&matrix));
    const rafter_spmv_layout merged = layout_of(&matrix, merged_format());
    ck_assert_double_eq(merged.imbalance_before, rows.imbalance_before);
    ck_assert_double_lt(merged.imbalance_after, imbalance / 5);
    free_matrix(&matrix);
}
END_TEST

START_TEST(stencil_is_compressed_within_twice_its_memory) {
    test_matrix matrix = stencil_matrix(90, 70);
    const rafter_spmv_layout plain = layout_of(&matrix, merged_format());
    ck_assert(strstr(plain.choice.configuration, "columns=patterns"));
    ck_assert_double_ge(plain.bytes, 8.0 * (double)matrix.entries.count);
    ck_assert_double_lt(plain.bytes, 0.75 * csr_bytes(&matrix));
    ck_assert_double_lt(plain.peak_bytes, 2 * csr_bytes(&matrix));
    free_matrix(&matrix);
}
END_TEST

START_TEST(few_runs_convert_nothing) {
    test_matrix matrix = random_matrix(301, 200, 0, 9);
    const test_product once =
        plan_product(&matrix, in_f64, (rafter_spmv_options){.expected_runs = 1});
    const test_product often =
        plan_product(&matrix, in_f64, (rafter_spmv_options){.expected_runs = INT64_MAX});
    const test_product unsaid = plan_product(&matrix, in_f64, (rafter_spmv_options){});
    ck_assert(!has_setting(&once, "columns=") && has_setting(&often, "columns="));
    ck_assert_str_eq(configuration_of(&often), configuration_of(&unsaid));
    rafter_spmv_destroy(once.plan);
    rafter_spmv_destroy(often.plan);
    rafter_spmv_destroy(unsaid.plan);
    free_matrix(&matrix);
}
END_TEST

/* Tuning */

static void check_explanation(const rafter_spmv_explanation *why) {
    ck_assert(why->run.seconds > 0 && why->planning_seconds > 0 && why->advice);
    ck_assert_str_eq(why->run.choice.configuration, why->layout.choice.configuration);
    ck_assert(why->format_count > 2 && !why->formats[1].obstacle);
    for (size_t i = 1; i < why->format_count; i++) {
        const rafter_spmv_format *format = &why->formats[i];
        if (format->obstacle)
            continue;
        ck_assert(!format[-1].obstacle && format->bytes > 0);
        ck_assert_double_le(format[-1].predicted_seconds, format->predicted_seconds);
    }
    ck_assert_ptr_nonnull(why->formats[why->format_count - 1].obstacle);
}

/* One test, as each has to measure the roofline anew. */
START_TEST(tuning_is_stored_used_and_explained) {
    test_matrix matrix = skewed_matrix(131, 97, 90);
    shuffle_entries(&matrix);
    const rafter_matrix arrays = arrays_of(&matrix, form_at(7));
    for (int vectors = 1; vectors <= 3; vectors += 2) {
        const rafter_spmv_options options = {.transpose = true, .vectors = vectors};
        const rafter_tune_options limits = {.max_trials = vectors == 1 ? 2 : 1, .workers = 1};
        rafter_tune_report report;
        EXPECT_OK(rafter_spmv_tune(test_device(), &arrays, &options, &limits, &report));
        ck_assert(report.trials == limits.max_trials && report.rejected == 0 && report.stored);
        ck_assert_str_eq(report.operation, vectors == 1 ? "spmv" : "spmm");

        const test_product product = plan_product(&matrix, form_at(1), options);
        ck_assert_str_eq(configuration_of(&product), report.configuration);
        ck_assert_int_eq(rafter_spmv_describe(product.plan)->choice.origin, RAFTER_ORIGIN_DATABASE);
        check_product(&product);
        rafter_spmv_destroy(product.plan);

        rafter_spmv_explanation why;
        EXPECT_OK(rafter_spmv_explain(test_device(), &arrays, &options, &why));
        ck_assert_str_eq(why.run.choice.configuration, report.configuration);
        ck_assert_int_eq(why.run.choice.origin, RAFTER_ORIGIN_DATABASE);
        check_explanation(&why);
    }
    discard_arrays(&arrays);
    free_matrix(&matrix);
}
END_TEST

/* Threads */

constexpr int THREADS = 4;
constexpr int THREAD_ROWS = 301;

typedef struct thread_job {
    rafter_device *shared; /* or null, to open one's own */
    rafter_matrix arrays;
    const double *x;
    double y[THREAD_ROWS];
    rafter_status status;
} thread_job;

static rafter_status multiply(thread_job *job, rafter_device *device, rafter_spmv **plan,
                              rafter_buffer **x, rafter_buffer **y) {
    RF_TRY(rafter_spmv_plan(device, &job->arrays, nullptr, plan));
    RF_TRY(rafter_buffer_create(device, sizeof job->y, x));
    RF_TRY(rafter_buffer_create(device, sizeof job->y, y));
    RF_TRY(rafter_buffer_write(*x, 0, job->x, sizeof job->y));
    for (int run = 0; run < 20; run++)
        RF_TRY(rafter_spmv_run(*plan, 1, *x, 0, *y));
    return rafter_buffer_read(*y, 0, job->y, sizeof job->y);
}

static void *multiply_in_thread(void *context) {
    thread_job *job = context;
    rafter_device *own = nullptr;
    rafter_spmv *plan = nullptr;
    rafter_buffer *x = nullptr;
    rafter_buffer *y = nullptr;
    job->status = job->shared ? RAFTER_OK : rafter_device_open(nullptr, &own);
    if (!job->status)
        job->status = multiply(job, own ? own : job->shared, &plan, &x, &y);
    rafter_device_close(own);
    rafter_spmv_destroy(plan);
    rafter_buffer_destroy(x);
    rafter_buffer_destroy(y);
    return nullptr;
}

/* First with no driver loaded yet and nothing shared, and then with one device for all. */
START_TEST(threads_run_at_once) {
    test_matrix matrices[THREADS];
    thread_job jobs[THREADS];
    pthread_t threads[THREADS];
    double *x = random_reals(THREAD_ROWS);
    for (int i = 0; i < THREADS; i++) {
        matrices[i] = skewed_matrix(THREAD_ROWS, THREAD_ROWS, 3000);
        jobs[i] =
            (thread_job){_i ? test_device() : nullptr, arrays_of(&matrices[i], form_at(i)), .x = x};
    }
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], nullptr, multiply_in_thread, &jobs[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], nullptr);
    for (int i = 0; i < THREADS; i++) {
        ck_assert_int_eq(jobs[i].status, RAFTER_OK);
        const product_terms terms = {&matrices[i], RAFTER_F64, .vectors = 1, .alpha = 1, .x = x};
        expect_reference(&terms, jobs[i].y, "a thread's plan");
        discard_arrays(&jobs[i].arrays);
        free_matrix(&matrices[i]);
    }
    free(x);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *forms = add_case(suite, "forms");
    tcase_add_loop_test(forms, every_form_matches, 0, 2);
    tcase_add_test(forms, large_untidy_matrix_matches);
    tcase_add_test(forms, entries_without_values_are_one);
    tcase_add_test(forms, matrix_without_entries_scales_y);
    tcase_add_test(forms, dense_x_matches);
    tcase_add_test(forms, exported_configuration_gives_the_same_bits);
    TCase *values = add_case(suite, "values");
    tcase_add_loop_test(values, values_come_in_the_callers_order, 0, 2);
    tcase_add_loop_test(values, coding_follows_the_values, 0, 2);
    tcase_add_test(values, values_that_are_to_change_may_start_equal);
    tcase_add_test(values, values_need_not_be_finite);
    TCase *layouts = add_case(suite, "layouts");
    tcase_add_test(layouts, layout_tells_the_imbalance);
    tcase_add_test(layouts, stencil_is_compressed_within_twice_its_memory);
    tcase_add_test(layouts, few_runs_convert_nothing);
    tcase_add_test(add_case(suite, "tuning"), tuning_is_stored_used_and_explained);
    tcase_add_loop_test(add_case(suite, "threads"), threads_run_at_once, 0, 2);
}
