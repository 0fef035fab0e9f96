/* Every algorithm, in chosen and sampled configurations, against the reference. A build costs far
 * more than a plan, so each configuration gets many matrices, which are made to fit it. */
#include "base/random.h"
#include "host/sparse/algorithms.h"
#include "platforms/unit.h"
#include "tests/support/products.h"
#include "tuner/space.h"
#include "tuner/trial/guard.h"

#include <math.h>

constexpr int NARROW_REACH = RF_NARROW_NONE; /* the most columns that narrow ones tell apart */
constexpr int LONGEST_ROW_OF_BLOCKS = 4096;
constexpr int MOST_VECTORS = 512;
constexpr int ALGORITHMS = 6; /* of both operations */

/* Of the running test. */
static rf_workshop shop;
static rf_sparse_job job;
static rf_problem problem;
static rf_configuration configuration;
static rf_scheme scheme;
static uint64_t random_state;

/* The problem is one that permits every saving: a dense square of ones, in a wide matrix. */
static void begin(rafter_arithmetic type, bool is_dense) {
    constexpr int SIDE = 60;
    test_matrix matrix = {SIDE, 1000 * SIDE, {}};
    for (int i = 0; i < SIDE * SIDE; i++)
        add_entry(&matrix, i / SIDE, i % SIDE);
    /* NVIDIA's OpenCL refuses larger groups once the kernel is built. */
    if (test_device()->backend->language == RF_OPENCL_C)
        test_device()->info.max_group_size = RF_MIN(test_device()->info.max_group_size, 256);
    const rafter_matrix arrays =
        arrays_of(&matrix, (matrix_form){.type = type, .lacks_values = true});
    EXPECT_OK(rf_sparse_job_make(&job, &shop, test_device(), &arrays, &(rafter_spmv_options){}));
    job.vectors = is_dense ? MOST_VECTORS : 1;
    problem = rf_sparse_problem(&job);
    discard_arrays(&arrays);
    free_matrix(&matrix);
}

static void end(void) {
    rf_workshop_close(&shop);
    shop = (rf_workshop){};
}

/* Configurations */

/* The first value of each parameter, which owes nothing to the estimates. */
static rf_configuration plainest(const rf_algorithm *algorithm) {
    rf_configuration plain = {algorithm, {}};
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        plain.values[i] = algorithm->parameters[i].values[0];
    return plain;
}

static bool shapes_format_alone(const rf_parameter *parameter) {
    return rf_is_merged(&scheme) &&
           (strcmp(parameter->name, "depth") == 0 || strcmp(parameter->name, "window") == 0);
}

/* A random walk among valid configurations: all of them, or those with the same kernels. */
static void wander(int changes, bool keeps_kernels) {
    for (int change = 0; change < changes; change++) {
        rf_configuration changed = configuration;
        const size_t index = rf_random_below(&random_state, changed.algorithm->parameter_count);
        const rf_parameter *parameter = &changed.algorithm->parameters[index];
        changed.values[index] = parameter->values[rf_random_below(&random_state, parameter->count)];
        if ((!keeps_kernels || shapes_format_alone(parameter)) &&
            rf_check_configuration(&problem, &changed) == RAFTER_OK)
            configuration = changed;
    }
    scheme = rf_scheme_of(&configuration);
}

/* Matrices. Their sizes count blocks. */

static int tile_rows(void) {
    return RF_MIN(rf_tile(&scheme) * scheme.run, 5000);
}

/* Of a row that spans several groups. */
static int giant_length(void) {
    const int length =
        5 * (rf_is_merged(&scheme) ? rf_tile(&scheme) : scheme.group) * scheme.depth / 2 + 3;
    const int block = scheme.savings.block;
    return RF_MIN(length, block > 1 ? LONGEST_ROW_OF_BLOCKS / block : 40000);
}

static bool has_patterns(void) {
    return scheme.savings.columns == RF_PATTERNS;
}

static int at_least_hot(int columns) {
    return RF_MAX(columns, scheme.savings.hot);
}

/* Of x: the fewest that the configuration takes, or one spread more than a whole strip. */
static int few_vectors(void) {
    if (job.vectors == 1)
        return 1;
    job.vectors = 2;
    while (rf_check_configuration(&problem, &configuration) != RAFTER_OK)
        job.vectors++;
    const int fewest = (int)job.vectors;
    job.vectors = MOST_VECTORS;
    return fewest;
}

static int ragged_vectors(void) {
    return job.vectors > 1 ? (scheme.team * scheme.repeat + 1) * scheme.spread : 1;
}

static test_product plan_configured(const test_matrix *matrix, int vectors) {
    static char settings[RAFTER_CONFIGURATION_SIZE];
    rf_format_configuration(&configuration, settings);
    const test_product product = plan_product(matrix, (matrix_form){.type = job.matrix.type},
                                              (rafter_spmv_options){settings, .vectors = vectors});
    ck_assert_str_eq(configuration_of(&product), settings);
    return product;
}

/* It takes over the matrix, and returns the layout of its plan. */
static rafter_spmv_layout check_fitted(test_matrix matrix, int vectors) {
    static const int distinct[] = {
        [RF_PLAIN] = 0, [RF_DICTIONARY] = RF_MAX_DISTINCT, [RF_UNIFORM] = 1};
    make_blocks(&matrix, scheme.savings.block);
    matrix.columns = at_least_hot(matrix.columns);
    draw_values(&matrix, distinct[scheme.savings.values]);
    const test_product product = plan_configured(&matrix, vectors);
    const rafter_spmv_layout layout = *rafter_spmv_describe(product.plan);
    check_product(&product);
    if (scheme.savings.values == RF_PLAIN) {
        draw_values(&matrix, 0);
        EXPECT_OK(try_to_set_values(&product, true));
        double *x = random_reals(x_count(&product));
        free(run_product(&product, 1, x, 0));
        free(x);
    }
    rafter_spmv_destroy(product.plan);
    free_matrix(&matrix);
    return layout;
}

static void check_sizes(void) {
    const int rows[] = {1, 2, 131, tile_rows() - 1, tile_rows(), tile_rows() + 1};
    for (size_t i = 0; i < RF_COUNT(rows); i++) {
        if (rows[i] > 0 && has_patterns())
            check_fitted(stencil_matrix(rows[i], 1), 1);
        else if (rows[i] > 0)
            check_fitted(random_matrix(rows[i], i == 0 ? 1 : 97, i < 2, 9),
                         i == 0 || i == 2 ? ragged_vectors() : few_vectors());
    }
}

static void check_nearly_empty(void) {
    test_matrix lonely = {3 * tile_rows() + 200, 7, {}};
    add_entry(&lonely, lonely.rows / 2, 3);
    check_fitted(lonely, few_vectors());
    /* Without entries, there is nothing to make blocks or a dictionary of. */
    if (scheme.savings.values != RF_PLAIN || scheme.savings.block > 1)
        return;
    check_fitted((test_matrix){70, 0, {}}, few_vectors());
    if (!has_patterns())
        check_fitted((test_matrix){0, 5, {}}, few_vectors());
}

/* Lengths next to those at which a row gets a team, a larger one, or several. */
static test_matrix matrix_of_edge_lengths(void) {
    test_matrix matrix = {0, 300, {}};
    for (int edge = scheme.depth; edge < giant_length(); edge *= 2)
        for (int length = edge - 1; length <= edge + 1; length++, matrix.rows++)
            for (int i = 0; i < length; i++)
                add_entry(&matrix, matrix.rows, random_between(0, matrix.columns - 1));
    return matrix;
}

static void check_long_rows(int rows, int vectors) {
    const int length = giant_length();
    const int launches = check_fitted(skewed_matrix(rows, 1009, length), vectors).launches;
    if (rf_is_merged(&scheme) && length > rf_tile(&scheme) * scheme.depth)
        ck_assert_int_gt(launches, 1);
}

static void check_far_columns(void) {
    const bool may_have_bases = !scheme.even && rf_height(&scheme) > 1;
    check_fitted(far_matrix(150, NARROW_REACH, 100), few_vectors());
    if (scheme.savings.columns == RF_NARROW && !may_have_bases)
        return;
    check_fitted(far_matrix(250, NARROW_REACH + 1, NARROW_REACH), few_vectors());
    check_fitted(far_matrix(250, 70001, NARROW_REACH + 1), few_vectors());
}

/* Each term is just too small to change a plain sum that starts with the first. */
static void check_accuracy(void) {
    if (scheme.savings.block > 1)
        return;
    test_matrix matrix = {2, at_least_hot(2), {}};
    for (int i = 0; i < 2 * 60000; i++)
        add_entry(&matrix, i / 60000, i > 0);
    for (size_t i = 0; i < matrix.entries.count; i++)
        matrix.entries.items[i].value = 1;
    const int vectors = few_vectors();
    const test_product product = plan_configured(&matrix, vectors);
    double *x = random_reals(x_count(&product));
    for (int v = 0; v < vectors; v++) {
        x[v] = 1;
        x[vectors + v] = job.matrix.type == RAFTER_F64 ? 0x1.fdp-54 : 0x1.fdp-25;
    }
    free(run_product(&product, 1, x, 0));
    free(x);
    rafter_spmv_destroy(product.plan);
    free_matrix(&matrix);
}

static void check_all_matrices(void) {
    check_sizes();
    check_nearly_empty();
    check_fitted(stencil_matrix(53, 41), few_vectors());
    if (has_patterns()) {
        check_fitted(random_matrix(255, 301, 0, scheme.depth), 1);
        return;
    }
    for (int round = 0; round < 3; round++) {
        check_fitted(matrix_of_edge_lengths(), few_vectors());
        check_long_rows(scheme.even ? 101 : 701, round ? few_vectors() : ragged_vectors());
        wander(30, true);
    }
    /* With many vectors, these two would take minutes. */
    if (few_vectors() <= 32) {
        check_far_columns();
        check_accuracy();
    }
}

/* New buffers are full of NaNs, and lie between zones that must stay as they are. */
static void check_with_guards(void) {
    rafter_outcome outcome = RAFTER_TRIAL_GOOD;
    rf_sparse_job_release(&job);
    rf_guard_buffers(test_device());
    check_all_matrices();
    EXPECT_OK(rf_check_guards(&outcome));
    end();
}

/* Tests */

/* Together they have every feature, in groups of 64 and 16 KB of local memory. */
static const struct {
    rafter_arithmetic type;
    bool is_dense;
    const char *algorithm, *settings;
} chosen[] = {
    {RAFTER_F32, false, "merged", "group=64 depth=8 width=2 batch=2 ahead=1 persistent=1 hot=256"},
    {RAFTER_F64, false, "merged",
     "columns=narrow values=dictionary group=64 depth=8 width=4 window=256"},
    {RAFTER_F32, false, "merged",
     "columns=patterns values=uniform group=32 depth=64 batch=4 ahead=1 even=1"},
    {RAFTER_F32, false, "merged", "columns=narrow block=3 group=8 width=2 even=1 persistent=2"},
    {RAFTER_F32, false, "merge-path", "group=64 depth=5"},
    {RAFTER_F32, false, "rows", "group=64 team=8 run=4"},
    {RAFTER_F32, true, "dense",
     "columns=narrow group=64 team=4 depth=4 width=2 ahead=1 spread=4 repeat=2"},
    {RAFTER_F64, true, "rows", "group=32 team=4 spread=2 repeat=2"},
    {RAFTER_F32, false, "simd", "columns=narrow values=dictionary block=2 lanes=8 window=256"},
    {RAFTER_F64, false, "simd", "columns=patterns depth=64 lanes=16 run=4"},
};

constexpr int CHOSEN_WITH_SIMD = 2; /* the last ones, which need OpenCL */

static void choose(int index) {
    begin(chosen[index].type, chosen[index].is_dense);
    for (size_t i = 0; i < problem.operation->algorithm_count; i++)
        if (strcmp(problem.operation->algorithms[i]->name, chosen[index].algorithm) == 0)
            configuration = plainest(problem.operation->algorithms[i]);
    EXPECT_OK(rf_apply_settings(&problem, chosen[index].settings, &configuration));
    if (test_device()->unit.has_ptx && strcmp(chosen[index].algorithm, "merged") == 0 && index % 2)
        EXPECT_OK(rf_apply_settings(&problem, "stream=1", &configuration));
    scheme = rf_scheme_of(&configuration);
}

START_TEST(chosen_configuration_matches) {
    choose(_i);
    check_with_guards();
}
END_TEST

/* Small enough for Oclgrind and compute-sanitizer, which look for races and stray accesses. */
START_TEST(small_input_matches) {
    choose(_i);
    if (has_patterns())
        check_fitted(stencil_matrix(19, 5), 1);
    else
        check_long_rows(41, ragged_vectors());
    if (scheme.savings.columns == RF_NARROW && !scheme.even)
        check_fitted(far_matrix(100, 70001, 100), few_vectors());
    end();
}
END_TEST

/* The same for the kernels that bring a matrix into order. */
START_TEST(small_untidy_input_matches) {
    test_matrix matrix = random_matrix(37, 23, 0, 6);
    const rafter_spmv_options options = {"algorithm=rows group=64 team=8 run=4", .transpose = true};
    check_matrix(&matrix, (matrix_form){.on_device = true}, options);
    shuffle_entries(&matrix);
    check_matrix(&matrix, (matrix_form){.format = RAFTER_COO, .index_type = RAFTER_INT64}, options);
    free_matrix(&matrix);
}
END_TEST

/* The samples take the algorithms of spmv and then of spmm in turn, and the types by rounds. */
START_TEST(sampled_configuration_matches) {
    const rafter_arithmetic type = (_i + _i / ALGORITHMS) % 2 ? RAFTER_F32 : RAFTER_F64;
    size_t index = (size_t)_i % ALGORITHMS;
    random_state = (uint64_t)_i + 1;
    seed_random((unsigned)random_state);
    begin(type, false);
    const size_t of_spmv = problem.operation->algorithm_count;
    if (index >= of_spmv) {
        end();
        begin(type, true);
        ck_assert_uint_eq(of_spmv + problem.operation->algorithm_count, ALGORITHMS);
        index -= of_spmv;
    }
    const rf_algorithm *algorithm = problem.operation->algorithms[index];
    if (algorithm == &rf_sparse_algorithms[RF_BY_SIMD] &&
        test_device()->backend->language != RF_OPENCL_C)
        algorithm = &rf_sparse_algorithms[RF_BY_MERGED];
    configuration = plainest(algorithm);
    wander(200, false);
    char settings[RAFTER_CONFIGURATION_SIZE];
    rf_format_configuration(&configuration, settings);
    printf("%d: %s in f%d, %s\n", _i, problem.operation->name, type == RAFTER_F64 ? 64 : 32,
           settings);
    fflush(stdout);
    check_with_guards();
}
END_TEST

/* An estimate that the device refuses would silently give way to a slower algorithm. */
static void check_estimates(rafter_device *gpu, const test_matrix *matrix, rafter_arithmetic type,
                            int vectors) {
    const rafter_matrix arrays = arrays_of(matrix, (matrix_form){.type = type});
    EXPECT_OK(rf_sparse_job_make(&job, &shop, test_device(), &arrays,
                                 &(rafter_spmv_options){.vectors = vectors}));
    shop.device = gpu;
    problem = rf_sparse_problem(&job);
    for (size_t i = 0; i < problem.operation->algorithm_count; i++) {
        const rf_algorithm *algorithm = problem.operation->algorithms[i];
        configuration = rf_estimate(&problem, algorithm);
        if (rf_suits(&problem, algorithm))
            EXPECT_OK(rf_check_configuration(&problem, &configuration));
    }
    shop.device = test_device();
    end();
    discard_arrays(&arrays);
}

START_TEST(estimates_fit_every_gpu) {
    static const size_t group_limits[] = {1024, 100, 1};
    rafter_device gpu = {.info = {.name = "a GPU",
                                  .type = RAFTER_DEVICE_GPU,
                                  .compute_units = _i ? 1 : 132,
                                  .max_group_size = group_limits[_i],
                                  .local_bytes = 16 << 10},
                         .backend = &rf_opencl_backend};
    gpu.unit = rf_typical_unit(&gpu.info);
    test_matrix matrices[] = {random_matrix(1, 1, 1, 1),
                              random_matrix(20, 20, 0, 0),
                              random_matrix(900, 200000, 0, 9),
                              skewed_matrix(900, 900, 30000),
                              stencil_matrix(53, 41),
                              far_matrix(900, 200000, 100),
                              stencil_matrix(9, 9),
                              skewed_matrix(50, 90000, 300)};
    make_blocks(&matrices[6], 5);
    make_blocks(&matrices[7], 3);
    for (size_t i = 0; i < RF_COUNT(matrices); i++) {
        for (int vectors = 1; vectors <= 1024; vectors = vectors < 4 ? vectors + 1 : 4 * vectors) {
            check_estimates(&gpu, &matrices[i], RAFTER_F32, vectors);
            check_estimates(&gpu, &matrices[i], RAFTER_F64, vectors);
        }
        free_matrix(&matrices[i]);
    }
}
END_TEST

START_TEST(steps_past_32_bits_are_refused) {
    constexpr int ROWS = 115000000;
    constexpr int ENTRIES = 17 * ROWS;
    const rf_sparse_job huge = {
        .shop = &(rf_workshop){.device = test_device()},
        .matrix = {ROWS, ROWS, ENTRIES, .type = RAFTER_F32},
        .census = {.survey = {17, ENTRIES / RF_BUNDLE, .rows[5] = ROWS, .entries[5] = ENTRIES},
                   .blocks = 1 << 1},
        .vectors = 32};
    const rf_problem whole = rf_sparse_problem(&huge);
    rf_scheme wide = rf_neutral_scheme(RF_BY_DENSE);
    wide.group = wide.team = wide.depth = 32;
    ck_assert_ptr_null(rf_object_to_scheme(&whole, wide));
    wide.width = 4;
    ck_assert_ptr_nonnull(strstr(rf_object_to_scheme(&whole, wide), "too many"));
}
END_TEST

void add_tests(Suite *suite) {
    const int usable = RF_COUNT(chosen) - (tests_run_on_cuda() ? CHOSEN_WITH_SIMD : 0);
    TCase *small = add_case(suite, "small");
    tcase_add_loop_test(small, small_input_matches, 0, usable);
    tcase_add_test(small, small_untidy_input_matches);
    tcase_add_loop_test(add_case(suite, "estimates"), estimates_fit_every_gpu, 0, 3);
    tcase_add_test(add_case(suite, "limits"), steps_past_32_bits_are_refused);
    tcase_add_loop_test(add_case(suite, "chosen"), chosen_configuration_matches, 0, usable);
    tcase_add_loop_test(add_case(suite, "sampled"), sampled_configuration_matches, 0,
                        sample_count(ALGORITHMS));
}
