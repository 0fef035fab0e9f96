/* Spaces, planning and search, on a made-up operation whose best configuration is known. */
#include "tests/support/fixtures.h"
#include "tuner/planner.h"
#include "tuner/search.h"
#include "tuner/space.h"
#include "tuner/store.h"

#include <time.h>

enum { SIZE, FAULT };
enum { NO_FAULT, FAST_BUT_WRONG, FAILS_TO_BUILD, FAILS_TO_RUN, FAILS_TO_PLAN };

static const rf_parameter parameters[] = {
    [SIZE] = RF_PARAMETER("size", 1, 2, 4, 8),
    [FAULT] = RF_PARAMETER("fault", 0, 1, 2, 3, 4),
};

static bool suits(const rf_problem *problem) {
    return problem != NULL;
}

static void estimate(const rf_problem *problem, int *values) {
    (void)problem;
    values[SIZE] = 1;
}

static const char *objection(const rf_problem *problem, const int *values) {
    (void)problem;
    return values[SIZE] > 4 ? "it is too large" : NULL;
}

static const rf_algorithm toy = {"toy", parameters, RF_COUNT(parameters),
                                 suits, estimate,   objection};

static rafter_status write_source(const rf_problem *problem, const rf_configuration *configuration,
                                  rf_source *source) {
    (void)problem;
    const bool broken = configuration->values[FAULT] == FAILS_TO_BUILD;
    *source =
        (rf_source){.text = strdup(broken ? "not a program" : "__kernel void nothing(void) {}")};
    return RAFTER_OK;
}

static rafter_status instantiate(const rf_problem *problem, const rf_configuration *configuration,
                                 rf_module *module, void **plan) {
    (void)problem, (void)module;
    if (configuration->values[FAULT] == FAILS_TO_PLAN)
        return RF_FAIL(RAFTER_ERROR_MEMORY, "no room for it");
    *plan = memcpy(malloc(sizeof configuration->values), configuration->values,
                   sizeof configuration->values);
    return RAFTER_OK;
}

static const rf_algorithm *const algorithms[] = {&toy};
static const rf_operation operation = {"toy", 2, algorithms, 1, write_source, instantiate, free};

static rf_problem problem_of(long length) {
    return (rf_problem){&operation, test_device(), NULL, {{"length", length, 1}}, 0};
}

static const int *running;

static rafter_status prepare(void *context) {
    (void)context;
    return RAFTER_OK;
}

static rafter_status begin(void *context, void *plan) {
    (void)context;
    running = plan;
    return running[FAULT] == FAST_BUT_WRONG ? RF_FAIL(RAFTER_ERROR_DEVICE, "a wrong result")
                                            : RAFTER_OK;
}

/* Larger is faster, and every fault is faster still. */
static rafter_status run(void *context) {
    (void)context;
    if (running[FAULT] == NO_FAULT)
        nanosleep(&(struct timespec){.tv_nsec = 64000000 / running[SIZE] / running[SIZE]}, NULL);
    return running[FAULT] == FAILS_TO_RUN ? RF_FAIL(RAFTER_ERROR_DEVICE, "a failed launch")
                                          : RAFTER_OK;
}

static void end(void *context) {
    (void)context;
}

static const rf_workload workload = {NULL, prepare, begin, run, end};

static void expect_plan(long length, const char *settings, const char *configuration,
                        rafter_origin origin) {
    const rf_problem problem = problem_of(length);
    rf_planned planned;
    EXPECT_OK(rf_plan(&problem, &(rafter_plan_options){settings}, &planned));
    ck_assert_str_eq(planned.choice.configuration, configuration);
    ck_assert_int_eq(planned.choice.origin, origin);
    rf_planned_release(&planned);
}

START_TEST(search_finds_the_best_that_is_right) {
    const rf_problem problem = problem_of(100);
    const int *builds = count_builds(test_device());
    setenv("XDG_CACHE_HOME", "cache", 1);
    rafter_tune_report report;
    EXPECT_OK(rf_search(&problem, &workload, NULL, &report));
    ck_assert_str_eq(report.configuration, "algorithm=toy size=4 fault=0");
    ck_assert_int_eq(report.trials - report.rejected, 3);
    ck_assert_int_ge(report.rejected, 4);
    ck_assert_int_eq(*builds, 2);
    ck_assert(report.stored);
    EXPECT_OK(rf_search(&problem, &workload, &(rafter_tune_options){.fixed = "size=1"}, &report));
    ck_assert(!report.stored && report.seconds_before < report.seconds_after);
    expect_plan(100, NULL, "algorithm=toy size=4 fault=0", RAFTER_ORIGIN_DATABASE);
}
END_TEST

static bool stop_after_two(const rafter_tune_report *so_far, void *context) {
    (void)context;
    return so_far->trials < 2;
}

START_TEST(search_obeys_its_options) {
    const rf_problem problem = problem_of(100);
    rafter_tune_report report;
    EXPECT_OK(rf_search(&problem, &workload,
                        &(rafter_tune_options){.fixed = "size=2", .discard = true}, &report));
    ck_assert_str_eq(report.configuration, "algorithm=toy size=2 fault=0");
    EXPECT_ERROR(
        rf_search(&problem, &workload, &(rafter_tune_options){.fixed = "fault=1"}, &report),
        RAFTER_ERROR_DEVICE, "all 3 trials failed; the last: a wrong result");
    expect_plan(100, NULL, "algorithm=toy size=1 fault=0", RAFTER_ORIGIN_DEFAULT);
    EXPECT_OK(rf_search(&problem, &workload, &(rafter_tune_options){.progress = stop_after_two},
                        &report));
    expect_plan(100, NULL, "algorithm=toy size=2 fault=0", RAFTER_ORIGIN_DATABASE);
}
END_TEST

static void store(const char *problem, int kernel_version, const char *configuration) {
    const rafter_device_info *info = rafter_device_describe(test_device());
    EXPECT_OK(rf_database_save(
        &(rf_tuning){info->name, info->driver, "toy", problem, kernel_version, configuration, 1}));
}

START_TEST(planning_takes_the_nearest_valid_tuning) {
    store("length=100", 1, "algorithm=toy size=2");
    expect_plan(100, NULL, "algorithm=toy size=2 fault=0", RAFTER_ORIGIN_NEAREST);
    store("length=9000", 2, "algorithm=toy size=4");
    store("length=5000", 2, "algorithm=toy size=8");
    store("length=5001", 2, "algorithm=gone size=1");
    expect_plan(200, NULL, "algorithm=toy size=2 fault=0", RAFTER_ORIGIN_NEAREST);
    expect_plan(5000, NULL, "algorithm=toy size=4 fault=0", RAFTER_ORIGIN_NEAREST);
    expect_plan(9000, "size=1", "algorithm=toy size=1 fault=0", RAFTER_ORIGIN_CALLER);
}
END_TEST

START_TEST(bad_settings_are_named) {
    const rf_problem problem = problem_of(1);
    rf_chosen chosen;
    EXPECT_ERROR(rf_choose(&problem, "size=3", &chosen), RAFTER_ERROR_ARGUMENT,
                 "its values are 1 2 4 8");
    EXPECT_ERROR(rf_choose(&problem, "sise=2", &chosen), RAFTER_ERROR_ARGUMENT,
                 "it has size fault");
    EXPECT_ERROR(rf_choose(&problem, "algorithm=x", &chosen), RAFTER_ERROR_ARGUMENT, "it has toy");
    EXPECT_ERROR(rf_choose(&problem, "size=2, fast", &chosen), RAFTER_ERROR_ARGUMENT,
                 "at \"fast\"");
    EXPECT_ERROR(rf_choose(&problem, "size=8", &chosen), RAFTER_ERROR_UNSUPPORTED,
                 "it is too large");
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "search");
    tcase_add_test(tests, search_finds_the_best_that_is_right);
    tcase_add_test(tests, search_obeys_its_options);
    tcase_add_test(tests, planning_takes_the_nearest_valid_tuning);
    tcase_add_test(tests, bad_settings_are_named);
}
