/* Dealing weights out to bins, against the best partition and against bounds. */
#include "host/sparse/balance.h"
#include "tests/support/fixtures.h"

constexpr int MOST_WEIGHTS = 4000;
constexpr int MOST_BINS = 200;

static uint32_t weights[MOST_WEIGHTS];

static uint64_t draw_weights(uint32_t count, int least, int most) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < count; i++)
        total += weights[i] = (uint32_t)random_between(least, most);
    return total;
}

static uint64_t heaviest_bin(const uint32_t *bin_of, uint32_t count, uint32_t bins) {
    uint64_t loads[MOST_BINS];
    uint64_t heaviest = 0;
    memset(loads, 0, bins * sizeof *loads);
    for (uint32_t i = 0; i < count; i++) {
        loads[bin_of[i]] += weights[i];
        heaviest = RF_MAX(heaviest, loads[bin_of[i]]);
    }
    return heaviest;
}

static uint64_t balanced(uint32_t count, uint32_t bins) {
    static uint32_t bin_of[MOST_WEIGHTS];
    memset(bin_of, 0xff, sizeof bin_of);
    EXPECT_OK(rf_balance(weights, count, bins, bin_of));
    for (uint32_t i = 0; i < count; i++)
        if (bin_of[i] >= bins)
            ck_abort_msg("weight %u is in no bin", i);
    return heaviest_bin(bin_of, count, bins);
}

/* It counts through all partitions, as numbers of `count` digits. */
static uint64_t best_of_all(uint32_t count, uint32_t bins) {
    uint32_t bin_of[16] = {};
    uint64_t best = UINT64_MAX;
    while (bin_of[count] == 0) {
        const uint64_t heaviest = heaviest_bin(bin_of, count, bins);
        best = RF_MIN(best, heaviest);
        for (uint32_t i = 0; ++bin_of[i] == bins && i < count; i++)
            bin_of[i] = 0;
    }
    return best;
}

/* Graham's bound for the heaviest first is 4/3 - 1/(3·bins) of the best. */
START_TEST(small_sets_are_near_the_best) {
    for (int round = 0; round < 200; round++) {
        const uint32_t count = (uint32_t)random_between(0, 8);
        const uint32_t bins = (uint32_t)random_between(1, 4);
        draw_weights(count, 0, round % 2 ? 9 : 1000);
        ck_assert_uint_le(balanced(count, bins) * 3 * bins,
                          best_of_all(count, bins) * (4 * bins - 1));
    }
}
END_TEST

START_TEST(exchanges_mend_the_greedy_choice) {
    memcpy(weights, (uint32_t[]){2, 3, 2, 3, 2}, 5 * sizeof *weights);
    ck_assert_uint_eq(balanced(5, 2), 6);
}
END_TEST

START_TEST(large_sets_are_near_the_mean) {
    const uint32_t bins = 132;
    const uint64_t total = draw_weights(1000, 500, 1000);
    ck_assert_double_le((double)balanced(1000, bins), 1.01 * (double)total / bins);
}
END_TEST

START_TEST(heavy_weight_gets_a_bin_of_its_own) {
    draw_weights(MOST_WEIGHTS, 1, 10);
    weights[77] = 1000;
    ck_assert_uint_eq(balanced(MOST_WEIGHTS, MOST_BINS), 1000);
}
END_TEST

START_TEST(loads_may_pass_32_bits) {
    for (uint32_t i = 0; i < 12; i++)
        weights[i] = UINT32_MAX;
    ck_assert_uint_eq(balanced(12, 3), 4 * (uint64_t)UINT32_MAX);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "balance");
    tcase_add_test(tests, small_sets_are_near_the_best);
    tcase_add_test(tests, exchanges_mend_the_greedy_choice);
    tcase_add_test(tests, large_sets_are_near_the_mean);
    tcase_add_test(tests, heavy_weight_gets_a_bin_of_its_own);
    tcase_add_test(tests, loads_may_pass_32_bits);
}
