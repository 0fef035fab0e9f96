/* The performance model, the choice of trials, and the journal, with nothing run. */
#include "tests/support/fixtures.h"
#include "tests/support/toy.h"
#include "tuner/search/strategy.h"
#include "tuner/space.h"
#include "tuner/store/journal.h"

#include <math.h>

#define ONE_DIGIT_FREE "b=7 c=7 d=7 e=7 f=7 g=7 h=7"

START_TEST(intensity_decides_the_bound) {
    rf_cost cost = {.bytes = 1e9, .operations = 9e9};
    ck_assert_int_eq(rf_roofs_over(&toy_roofline, &cost).bound, RAFTER_MEMORY_BOUND);
    ck_assert_double_eq_tol(rf_floor(&toy_roofline, &cost), 1e-3, 1e-9);
    cost.arithmetic = RAFTER_F64;
    ck_assert_int_eq(rf_roofs_over(&toy_roofline, &cost).bound, RAFTER_COMPUTE_BOUND);
    ck_assert_double_eq_tol(rf_floor(&toy_roofline, &cost), 9e-3, 1e-9);
    cost.is_assumed = true;
    ck_assert_double_eq(rf_floor(&toy_roofline, &cost), 0);
    ck_assert_double_eq(rf_roofs_over(&toy_roofline, &(rf_cost){.bytes = 1e6}).bandwidth, 4e12);
    ck_assert_double_eq(
        rf_roofs_over(&toy_roofline, &(rf_cost){.bytes = 1e9, .mostly_reads = true}).bandwidth,
        1.25e12);
}
END_TEST

START_TEST(each_resource_limits_occupancy) {
    const struct {
        rf_cost cost;
        double occupancy;
    } cases[] = {
        {{.groups = 1e6, .group_size = 256}, 1},
        {{.groups = 1e6, .group_size = 32}, 0.5},
        {{.groups = 1e6, .group_size = 256, .registers = 128}, 0.25},
        {{.groups = 1e6, .group_size = 256, .group_local_bytes = 30000}, 0.375},
        {{.groups = 100, .group_size = 256}, 0.125},
    };
    for (size_t i = 0; i < RF_COUNT(cases); i++)
        ck_assert_double_eq(rf_occupancy(&toy_roofline, &cases[i].cost), cases[i].occupancy);
}
END_TEST

START_TEST(three_runs_calibrate_resources_apart) {
    const rf_calibration truth = {
        {[RF_MEMORY] = 1, [RF_CACHE] = 1, [RF_LOCAL] = 2, [RF_ISSUE] = 0.7, 1, 1, 1, 1}};
    rf_timed_run runs[] = {
        {{{[RF_MEMORY] = 1}}, 0}, {{{[RF_LOCAL] = 1}}, 0}, {{{[RF_ISSUE] = 1}}, 0}};
    for (size_t i = 0; i < RF_COUNT(runs); i++)
        runs[i].seconds = rf_predict(&truth, &runs[i].demand);
    const rf_calibration found = rf_calibrate(runs, RF_COUNT(runs));
    const rf_demand unseen = {{[RF_LOCAL] = 3, [RF_ISSUE] = 4}};
    ck_assert_double_eq_tol(rf_predict(&found, &unseen) / rf_predict(&truth, &unseen), 1, 0.12);
    ck_assert_int_eq(rf_busiest(&found, &unseen), RF_LOCAL);
}
END_TEST

typedef struct outcome {
    size_t trials, hopeless_trials;
    double best;
} outcome;

/* The truth is the model, times `slowness`. */
static outcome search(const char *fixed, bool with_model, double slowness, size_t most) {
    const rf_problem problem = toy_problem(1);
    rf_configuration next = rf_estimate(&problem, problem.operation->algorithms[0]);
    EXPECT_OK(rf_apply_settings(&problem, fixed, &next));
    rf_strategy strategy;
    EXPECT_OK(rf_strategy_make(&strategy, &problem, with_model ? &toy_roofline : nullptr, fixed,
                               &next, 1));
    const rf_calibration none = rf_calibrate(nullptr, 0);
    outcome result = {.best = INFINITY};
    for (size_t count = 1; result.trials < most; result.trials++) {
        EXPECT_OK(rf_strategy_ask(&strategy, &next, &count));
        if (count == 0)
            break;
        ck_assert(rf_candidates_admit(&strategy.candidates, &next));
        const rf_cost cost = rf_cost_of(&problem, &next);
        const rf_demand demand = rf_demand_of(&toy_roofline, &cost);
        const double seconds = slowness * rf_predict(&none, &demand);
        EXPECT_OK(rf_strategy_tell(&strategy, &next, seconds));
        result.best = fmin(result.best, seconds);
        result.hopeless_trials += next.values[TOY_SIZE] == 1;
    }
    rf_strategy_release(&strategy);
    return result;
}

START_TEST(search_ends_at_the_roof) {
    ck_assert_uint_eq(search(ONE_DIGIT_FREE, true, 0.95, 100).trials, 1);
}
END_TEST

START_TEST(what_cannot_win_is_never_tried) {
    const outcome guided = search(ONE_DIGIT_FREE, true, 2, 100);
    const outcome blind = search(ONE_DIGIT_FREE, false, 2, 100);
    ck_assert(guided.trials == 20 && guided.hopeless_trials == 0);
    ck_assert(blind.trials == 30 && blind.hopeless_trials == 10);
}
END_TEST

START_TEST(floors_that_a_trial_beats_rule_nothing_out) {
    ck_assert_uint_eq(search(ONE_DIGIT_FREE, true, 0.5, 100).trials, 30);
}
END_TEST

START_TEST(model_climbs_to_its_best_in_a_vast_space) {
    const double best = search(ONE_DIGIT_FREE, true, 2, 1).best;
    ck_assert_double_eq_tol(search("", true, 2, 1).best, best, best / 100);
    ck_assert_double_gt(search("", false, 2, 8).best, 2 * best);
}
END_TEST

static double recalled_seconds(const rf_problem *problem, uint64_t sample, const rf_trial *trial,
                               double timeout) {
    rf_journal journal;
    rf_journal_open(&journal, problem, &(rf_task){.identity = sample}, true);
    rf_journal_reconsider(&journal, timeout);
    const double seconds = rf_journal_seconds(&journal, &trial->configuration);
    rf_journal_close(&journal);
    return seconds;
}

static void begin_in_boot(rf_journal *journal, const rf_trial *trial, const char *boot) {
    snprintf(journal->boot, sizeof journal->boot, "%s", boot);
    rf_journal_begin(journal, trial, 1);
}

START_TEST(journal_blames_what_twice_took_the_machine_down) {
    const rf_problem problem = toy_problem(1);
    rf_trial trial = {.configuration = rf_estimate(&problem, problem.operation->algorithms[0])};
    rf_journal journal;
    rf_journal_open(&journal, &problem, &(rf_task){}, true);
    for (int killed = 0; killed < 3; killed++)
        rf_journal_begin(&journal, &trial, 1);
    begin_in_boot(&journal, &trial, "first");
    ck_assert_double_eq(recalled_seconds(&problem, 0, &trial, 0), -1);
    begin_in_boot(&journal, &trial, "second");
    ck_assert_double_eq(recalled_seconds(&problem, 0, &trial, 0), 0);
    ck_assert_double_eq(recalled_seconds(&problem, 1, &trial, 0), -1);

    FILE *file = fopen(journal.path, "a");
    fputs("\n{\"end\": \"cut sho", file);
    fclose(file);
    trial = (rf_trial){trial.configuration, true, RAFTER_TRIAL_TIMED_OUT, .check_seconds = 10};
    rf_journal_end(&journal, &trial, 1);
    ck_assert_double_eq(recalled_seconds(&problem, 0, &trial, 5), -1); /* none was good */
    rf_trial good = {trial.configuration, true, .timing.seconds = 1};
    good.configuration.values[TOY_A] = 1;
    rf_journal_end(&journal, &good, 2);
    ck_assert_double_eq(recalled_seconds(&problem, 0, &trial, 5), 0);
    ck_assert_double_eq(recalled_seconds(&problem, 0, &trial, 20), -1);
    rf_journal_close(&journal);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "strategy");
    tcase_add_test(tests, intensity_decides_the_bound);
    tcase_add_test(tests, each_resource_limits_occupancy);
    tcase_add_test(tests, three_runs_calibrate_resources_apart);
    tcase_add_test(tests, search_ends_at_the_roof);
    tcase_add_test(tests, what_cannot_win_is_never_tried);
    tcase_add_test(tests, floors_that_a_trial_beats_rule_nothing_out);
    tcase_add_test(tests, model_climbs_to_its_best_in_a_vast_space);
    tcase_add_test(tests, journal_blames_what_twice_took_the_machine_down);
}
