#include "tests/support/fixtures.h"
#include "tuner/search/surrogate.h"

#include <math.h>

constexpr int SEEDS = 8;
constexpr int MAX_CANDIDATES = 5000;
constexpr int MAX_BATCH = 100;

static const rf_parameter TILED_PARAMETERS[] = {
    RF_PARAMETER("width", 5, 1, 8, 3, 6, 2, 7, 4),
    RF_PARAMETER("height", 1, 2, 3, 4, 5, 6, 7, 8),
    RF_PARAMETER("fixed", 7),
    RF_PARAMETER("idle", 1, 2, 4, 8),
    RF_PARAMETER("depth", 1, 2, 3, 4, 5, 6),
    {"layout", 3, (const int[]){0, 1, 2}, (const char *const[]){"rows", "tiles", "columns"}},
};
static const rf_parameter PLAIN_PARAMETERS[] = {RF_PARAMETER("width", 1, 2, 3, 4, 5, 6),
                                                RF_PARAMETER("height", 1, 2, 3, 4, 5, 6)};
static const rf_algorithm TILED = {.parameters = TILED_PARAMETERS,
                                   .parameter_count = RF_COUNT(TILED_PARAMETERS)};
static const rf_algorithm PLAIN = {.parameters = PLAIN_PARAMETERS,
                                   .parameter_count = RF_COUNT(PLAIN_PARAMETERS)};
static const rf_algorithm BARE = {};

/* In seconds; INFINITY is a failure. */
typedef double timing(const rf_configuration *configuration);

/* 1 for four of TILED's 4608 configurations, and 0.5 for one of PLAIN's 36. */
static double bowl(const rf_configuration *configuration) {
    const int *values = configuration->values;
    if (configuration->algorithm == &BARE)
        return 3;
    const double base = 1 + 0.1 * pow(values[0] - 6, 2) + 0.1 * pow(values[1] - 3, 2);
    if (configuration->algorithm == &PLAIN)
        return base / 2;
    return base * (1 + 0.1 * abs(values[4] - 2)) * (values[5] == 1 ? 1 : 1.4);
}

/* Five in eight fail, beginning next to the optimum. */
static double cliff(const rf_configuration *configuration) {
    return configuration->values[1] > 3 ? INFINITY : bowl(configuration);
}

static double always_fails(const rf_configuration *configuration) {
    (void)configuration;
    return INFINITY;
}

/* Its favourites are not the optimum. */
static double good_model(const rf_configuration *configuration) {
    return bowl(configuration) * (configuration->values[4] == 3 ? 0.85 : 1);
}

static double bad_model(const rf_configuration *configuration) {
    return 1 + pow(configuration->values[0] - 1, 2) + pow(configuration->values[1] - 8, 2);
}

static struct {
    rf_candidate candidates[MAX_CANDIDATES];
    size_t count;
    uint64_t random;
} space;

static void add_algorithm(const rf_algorithm *algorithm, timing *model) {
    for (size_t number = 0;; number++) {
        rf_candidate candidate = {.configuration.algorithm = algorithm};
        size_t rest = number;
        for (size_t p = 0; p < algorithm->parameter_count; p++) {
            const rf_parameter *parameter = &algorithm->parameters[p];
            candidate.configuration.values[p] = parameter->values[rest % parameter->count];
            rest /= parameter->count;
        }
        if (rest > 0)
            return;
        candidate.predicted = model ? model(&candidate.configuration) : 0;
        space.candidates[space.count++] = candidate;
    }
}

static void start(const rf_algorithm *algorithm, timing *model, uint64_t seed) {
    space.count = 0;
    space.random = seed;
    add_algorithm(algorithm, model);
}

static size_t count_of(rf_standing standing) {
    size_t count = 0;
    for (size_t i = 0; i < space.count; i++)
        count += space.candidates[i].standing == standing;
    return count;
}

/* Checks that the choices are distinct, and were untried. */
static size_t choose(size_t wanted, size_t *chosen) {
    const size_t untried = count_of(RF_UNTRIED), pending = count_of(RF_PENDING);
    size_t count = wanted;
    EXPECT_OK(rf_surrogate_choose(space.candidates, space.count, &space.random, chosen, &count));
    ck_assert_uint_eq(count, RF_MIN(wanted, untried));
    ck_assert_uint_eq(count_of(RF_UNTRIED), untried - count);
    ck_assert_uint_eq(count_of(RF_PENDING), pending + count);
    return count;
}

/* The best time among these trials. */
static double search(timing *truth, size_t trials, size_t batch) {
    double best = INFINITY;
    for (size_t done = 0; done < trials; done += batch) {
        size_t chosen[MAX_BATCH];
        const size_t count = choose(batch, chosen);
        for (size_t i = 0; i < count; i++) {
            rf_candidate *trial = &space.candidates[chosen[i]];
            ck_assert_int_eq(trial->standing, RF_PENDING);
            trial->seconds = truth(&trial->configuration);
            trial->standing = isfinite(trial->seconds) ? RF_MEASURED : RF_FAILED;
            best = fmin(best, trial->seconds);
        }
    }
    return best;
}

/* With how many seeds TILED's optimum is found. By chance, 48 trials find it once in 24 times. */
static int successes(timing *model, size_t trials, size_t batch) {
    int count = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        start(&TILED, model, seed);
        count += search(bowl, trials, batch) == 1;
    }
    return count;
}

START_TEST(beats_random_search) {
    ck_assert_int_ge(successes(nullptr, 40, 1), SEEDS - 1);
}
END_TEST

START_TEST(batches_lose_little) {
    ck_assert_int_ge(successes(nullptr, 48, 8), SEEDS - 1);
}
END_TEST

START_TEST(a_good_model_saves_trials) {
    start(&TILED, good_model, 0);
    ck_assert_double_eq_tol(search(good_model, 1, 1), 1.1 * 0.85, 1e-9);
    ck_assert_int_ge(successes(good_model, 10, 1), SEEDS - 1);
    ck_assert_int_le(successes(nullptr, 10, 1), 1);
}
END_TEST

START_TEST(a_bad_model_is_escaped) {
    ck_assert_int_ge(successes(bad_model, 56, 2), SEEDS - 1);
}
END_TEST

START_TEST(failures_are_avoided) {
    size_t failures = 0, found = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        start(&TILED, nullptr, seed);
        found += search(cliff, 60, 2) == 1;
        failures += count_of(RF_FAILED);
    }
    ck_assert_uint_ge(found, SEEDS - 1);
    ck_assert_uint_lt(failures, SEEDS * 60 / 3);
}
END_TEST

/* The model's four favourites differ only in a parameter that it ignores. */
START_TEST(pending_trials_repel) {
    start(&TILED, bowl, 0);
    int favourites = 0;
    for (int i = 0; i < 4; i++) {
        size_t chosen;
        choose(1, &chosen);
        favourites += space.candidates[chosen].predicted == 1;
    }
    ck_assert_int_lt(favourites, 4);
}
END_TEST

START_TEST(a_small_space_is_exhausted) {
    start(&PLAIN, _i % 2 ? bowl : nullptr, 0);
    space.candidates[17].standing = RF_RULED_OUT;
    search(_i / 2 ? always_fails : bowl, 45, 5);
    ck_assert_uint_eq(count_of(RF_UNTRIED), 0);
    ck_assert_int_eq(space.candidates[17].standing, RF_RULED_OUT);
    space.count = 0;
    choose(1, &(size_t){});
}
END_TEST

START_TEST(a_small_algorithm_is_not_drowned) {
    for (int seed = 0; seed < SEEDS; seed++) {
        start(&TILED, nullptr, seed);
        add_algorithm(&BARE, nullptr);
        add_algorithm(&PLAIN, nullptr);
        ck_assert_double_eq(search(bowl, 32, 2), 0.5);
    }
}
END_TEST

START_TEST(a_long_search_is_repeatable) {
    size_t chosen[2][MAX_BATCH];
    for (int run = 0; run < 2; run++) {
        start(&TILED, good_model, 1);
        search(cliff, 300, MAX_BATCH);
        choose(MAX_BATCH, chosen[run]);
    }
    ck_assert_mem_eq(chosen[0], chosen[1], sizeof chosen[0]);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "surrogate");
    tcase_add_test(tests, beats_random_search);
    tcase_add_test(tests, batches_lose_little);
    tcase_add_test(tests, a_good_model_saves_trials);
    tcase_add_test(tests, a_bad_model_is_escaped);
    tcase_add_test(tests, failures_are_avoided);
    tcase_add_test(tests, pending_trials_repel);
    tcase_add_loop_test(tests, a_small_space_is_exhausted, 0, 4);
    tcase_add_test(tests, a_small_algorithm_is_not_drowned);
    tcase_add_test(tests, a_long_search_is_repeatable);
}
