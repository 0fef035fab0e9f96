/* The program cache, and building in the background. */
#include "platforms/build_log.h"
#include "platforms/program.h"
#include "tests/support/fixtures.h"

#include <glob.h>

static char one[] = "__kernel void answer(__global int *out) { *out = 1; }";
static char two[] = "__kernel void answer(__global int *out) { *out = 2; }";

/* Also destroys the module. */
static int run_module(rf_module *module) {
    rafter_device *device = caching_device();
    rafter_buffer *out;
    rf_launch launch = {};
    rf_kernel_facts facts;
    int answer = 0;
    EXPECT_OK(rafter_buffer_create(device, sizeof answer, &out));
    EXPECT_OK(
        device->backend->kernel_create(device->context, module, "answer", &launch.kernel, &facts));
    RF_PASS(&launch, out->memory);
    EXPECT_OK(device->backend->launch(device->queue, &launch));
    EXPECT_OK(rafter_buffer_read(out, 0, &answer, sizeof answer));
    device->backend->kernel_destroy(launch.kernel);
    device->backend->module_destroy(module);
    rafter_buffer_destroy(out);
    return answer;
}

static int answer_of(char *text) {
    rf_module *module;
    EXPECT_OK(rf_program_obtain(caching_device(), &(rf_source){.text = text}, &module));
    return run_module(module);
}

START_TEST(cache_is_keyed_by_source_device_and_driver) {
    const int *builds = count_builds(caching_device());
    setenv("RAFTER_HOME", "h\xc3\xb4me \xe5\xae\xb6", 1);
    ck_assert(answer_of(one) == 1 && answer_of(one) == 1 && *builds == 1);
    ck_assert(answer_of(two) == 2 && answer_of(one) == 1 && *builds == 2);
    caching_device()->info.driver[0]++;
    ck_assert(answer_of(one) == 1 && *builds == 3);
    caching_device()->info.name[0]++;
    ck_assert(answer_of(one) == 1 && *builds == 4);
}
END_TEST

START_TEST(damaged_entry_is_rebuilt) {
    const int *builds = count_builds(caching_device());
    setenv("RAFTER_HOME", "home", 1);
    answer_of(one);
    glob_t entries;
    ck_assert_int_eq(glob("home/cache/programs/*", 0, nullptr, &entries), 0);
    rf_bytes file = {};
    EXPECT_OK(rf_read_file(entries.gl_pathv[0], INT_MAX, &file));
    file.items[file.count - 20] ^= 1;
    const size_t lengths[] = {file.count, file.count / 2, 0};
    EXPECT_OK(rf_replace_file(entries.gl_pathv[0], file.items, lengths[_i]));
    ck_assert(answer_of(one) == 1 && answer_of(one) == 1 && *builds == 2);
    free(file.items);
    globfree(&entries);
}
END_TEST

START_TEST(works_without_a_home_to_write_to) {
    const int *builds = count_builds(caching_device());
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    ck_assert_int_eq(answer_of(one), 1);
    write_text("file", "");
    setenv("HOME", "file", 1); /* read-only even to root */
    ck_assert(answer_of(one) == 1 && answer_of(one) == 1 && *builds == 3);
}
END_TEST

START_TEST(background_builds_give_modules_or_logs) {
    static char broken[] = "__kernel void answer(__global int *out) { *out = undeclared_name; }";
    const rf_source sources[] = {{.text = one}, {.text = two}, {.text = broken}};
    rf_build *builds[RF_COUNT(sources)];
    for (size_t i = 0; i < RF_COUNT(sources); i++)
        EXPECT_OK(rf_build_start(caching_device(), &sources[i], &builds[i]));
    rf_module *module;
    EXPECT_ERROR(rf_build_finish(builds[2], &module), RAFTER_ERROR_DEVICE, "undeclared_name");
    for (int i = 0; i < 2; i++) {
        EXPECT_OK(rf_build_finish(builds[i], &module));
        ck_assert_int_eq(run_module(module), i + 1);
    }
}
END_TEST

START_TEST(places_in_a_log_are_those_of_the_files) {
    rf_draft log;
    EXPECT_OK(rf_draft_open(&log));
    rf_write_build_log(log.out, "<kernel>:1:2: a\n<kernel>:4:9: b\n<kernel>:6:1: c",
                       "#define A\n#line 1 \"a.cl\"\none\ntwo\n#line 7 \"b.h\"\nseven");
    EXPECT_OK(rf_draft_close(&log));
    ck_assert_str_eq(log.text, "<kernel>:1:2: a\na.cl:2:9: b\nb.h:7:1: c");
    free(log.text);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "program");
    tcase_add_test(tests, cache_is_keyed_by_source_device_and_driver);
    tcase_add_loop_test(tests, damaged_entry_is_rebuilt, 0, 3);
    tcase_add_test(tests, works_without_a_home_to_write_to);
    tcase_add_test(tests, background_builds_give_modules_or_logs);
    tcase_add_test(tests, places_in_a_log_are_those_of_the_files);
}
