/* Choosing a configuration without running any. */
#include "tests/support/fixtures.h"
#include "tests/support/toy.h"
#include "tuner/planner.h"
#include "tuner/store/database.h"

static void expect_plan(long length, const char *settings, const char *size, rafter_origin origin) {
    const rf_problem problem = toy_problem(length);
    rf_planned planned;
    EXPECT_OK(rf_plan(&problem, &(rafter_plan_options){settings}, &planned));
    ck_assert_msg(strstr(planned.choice.configuration, size), "%s", planned.choice.configuration);
    ck_assert_int_eq(planned.choice.origin, origin);
    rf_planned_release(&planned);
}

static void store_for(const char *device, const char *problem, int kernel_version,
                      const char *configuration) {
    EXPECT_OK(
        rf_database_save(&(rf_record){.tuning = {device, test_device()->info.driver, "toy", problem,
                                                 kernel_version, configuration, 1}}));
}

static void store(const char *problem, int kernel_version, const char *configuration) {
    store_for(test_device()->info.name, problem, kernel_version, configuration);
}

START_TEST(planning_takes_the_nearest_valid_tuning) {
    expect_plan(100, nullptr, "size=1", RAFTER_ORIGIN_DEFAULT);
    store("length=100", 1, "algorithm=toy size=2");
    expect_plan(100, nullptr, "size=2", RAFTER_ORIGIN_NEAREST);
    store("length=9000", 2, "algorithm=toy size=4");
    store("length=5000", 2, "algorithm=toy size=8");
    store("length=5001", 2, "algorithm=gone size=1");
    expect_plan(200, nullptr, "size=2", RAFTER_ORIGIN_NEAREST);
    expect_plan(5000, nullptr, "size=4", RAFTER_ORIGIN_NEAREST);
    expect_plan(9000, nullptr, "size=4", RAFTER_ORIGIN_DATABASE);
    expect_plan(9000, "size=1", "size=1", RAFTER_ORIGIN_CALLER);
}
END_TEST

START_TEST(another_device_starts_a_search_but_no_plan) {
    snprintf(test_device()->info.name, sizeof test_device()->info.name, "Acme X200");
    const rf_problem problem = toy_problem(100);
    rf_configuration start;
    ck_assert(!rf_nearest_tuning(&problem, true, &start));
    store_for("Aardvark 9", "length=100", 2, "algorithm=toy size=2");
    store_for("Acme X100", "length=100", 2, "algorithm=toy size=4");
    ck_assert(rf_nearest_tuning(&problem, true, &start) && start.values[TOY_SIZE] == 4);
    expect_plan(100, nullptr, "size=1", RAFTER_ORIGIN_DEFAULT);
}
END_TEST

START_TEST(bad_settings_are_named) {
    const rf_problem problem = toy_problem(1);
    rf_chosen chosen;
    EXPECT_ERROR(rf_choose(&problem, "size=3", &chosen), RAFTER_ERROR_ARGUMENT,
                 "its values are 1 2 4 8");
    EXPECT_ERROR(rf_choose(&problem, "sise=2", &chosen), RAFTER_ERROR_ARGUMENT, "it has size a b");
    EXPECT_ERROR(rf_choose(&problem, "algorithm=x", &chosen), RAFTER_ERROR_ARGUMENT, "it has toy");
    EXPECT_ERROR(rf_choose(&problem, "size=2, fast", &chosen), RAFTER_ERROR_ARGUMENT,
                 "at \"fast\"");
    EXPECT_ERROR(rf_choose(&problem, "size=8", &chosen), RAFTER_ERROR_UNSUPPORTED,
                 "it is too large");
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "planner");
    tcase_add_test(tests, planning_takes_the_nearest_valid_tuning);
    tcase_add_test(tests, another_device_starts_a_search_but_no_plan);
    tcase_add_test(tests, bad_settings_are_named);
}
