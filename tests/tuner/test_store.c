/* The tuning database and the shipped tables. */
#include "base/embedded.h"
#include "base/file.h"
#include "host/cascade/scanner.h"
#include "tests/support/fixtures.h"
#include "tuner/planner.h"
#include "tuner/store/database.h"

#include <fcntl.h>
#include <signal.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#define DATABASE "rafter/tunings.db"

static const rafter_device_info device = {.name = "Bobby's GPU'); DROP TABLE tunings; --",
                                          .type = RAFTER_DEVICE_GPU};

static rafter_status save(int number) {
    char problem[32];
    snprintf(problem, sizeof problem, "length=%d", number);
    return rf_database_save(
        &(rf_record){.tuning = {device.name, "driver", "toy", problem, 1, "algorithm=toy", 0.5}});
}

static size_t stored(void) {
    size_t own;
    size_t shipped;
    rafter_count_tunings(&device, &own, &shipped);
    return own;
}

static void execute(const char *sql) {
    sqlite3 *connection;
    EXPECT_OK(rf_make_parents(DATABASE));
    ck_assert_int_eq(sqlite3_open(DATABASE, &connection), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(connection, sql, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(connection);
}

static void expect_fixture(const rafter_tuning *tuning, void *visits) {
    ck_assert_str_eq(tuning->driver, "580");
    ck_assert_str_eq(tuning->operation, "detect");
    ck_assert_str_eq(tuning->problem, "lbp=1");
    ck_assert_str_eq(tuning->configuration, "algorithm=groups rows=8");
    ck_assert(tuning->kernel_version == 1 && tuning->seconds == 0.25);
    ++*(int *)visits;
}

/* A file as format 1 was released. This must never change. */
START_TEST(format_1_opens) {
    execute(
        "PRAGMA user_version = 1; CREATE TABLE tunings (device TEXT NOT NULL, driver TEXT NOT NULL,"
        " operation TEXT NOT NULL, problem TEXT NOT NULL, kernel_version INTEGER NOT NULL,"
        " configuration TEXT NOT NULL, seconds REAL NOT NULL,"
        " PRIMARY KEY (device, driver, operation, problem, kernel_version));"
        "INSERT INTO tunings VALUES ('H100', '580', 'detect', 'lbp=1', 1, 'algorithm=groups "
        "rows=8', 0.25)");
    EXPECT_OK(save(1));
    int visits = 0;
    EXPECT_OK(rafter_database_list("H100", expect_fixture, &visits));
    ck_assert(visits == 1 && stored() == 1);
}
END_TEST

static void count_rooflines(const rf_record *record, void *count) {
    *(int *)count += record->roofline && strcmp(record->roofline, "{\"units\": 132.0}") == 0;
}

/* A file as format 2 was released, and exports of formats 1 and 2. These must never change. */
START_TEST(format_2_and_exports_open) {
    size_t read;
    size_t taken;
    if (_i == 0) {
        execute("PRAGMA user_version = 2; CREATE TABLE tunings (device TEXT NOT NULL, driver TEXT "
                "NOT NULL,"
                " operation TEXT NOT NULL, problem TEXT NOT NULL, kernel_version INTEGER NOT NULL,"
                " configuration TEXT NOT NULL, seconds REAL NOT NULL,"
                " PRIMARY KEY (device, driver, operation, problem, kernel_version));"
                "CREATE TABLE rooflines (device TEXT NOT NULL, driver TEXT NOT NULL, figures TEXT "
                "NOT NULL, PRIMARY KEY (device, driver));"
                "INSERT INTO tunings VALUES ('H100', '580', 'detect', 'lbp=1', 1, "
                "'algorithm=groups rows=8', 0.25);"
                "INSERT INTO rooflines VALUES ('H100', '580', '{\"units\": 132.0}')");
    } else {
        write_text("export", "{\"device\": \"H100\", \"driver\": \"580\", \"operation\": "
                             "\"detect\", \"problem\": \"lbp=1\", "
                             "\"kernel_version\": 1, \"configuration\": \"algorithm=groups "
                             "rows=8\", \"seconds\": 0.25}\n"
                             "{\"format\": 2, \"device\": \"H100\", \"driver\": \"580\", "
                             "\"roofline\": {\"units\": 132.0}}\n");
        EXPECT_OK(rafter_database_import("export", nullptr, &read, &taken));
    }
    EXPECT_OK(save(1));
    int tunings = 0;
    int rooflines = 0;
    EXPECT_OK(rafter_database_list("H100", expect_fixture, &tunings));
    EXPECT_OK(rf_database_visit(count_rooflines, &rooflines));
    ck_assert(tunings == 1 && rooflines == 1);
}
END_TEST

START_TEST(newer_or_damaged_file_is_left_alone) {
    if (_i)
        execute("PRAGMA user_version = 99");
    else
        write_text(DATABASE, "These are somebody's notes, and no database at all.");
    rf_bytes before = {};
    rf_bytes after = {};
    EXPECT_OK(rf_read_file(DATABASE, INT_MAX, &before));
    EXPECT_ERROR(save(1), _i ? RAFTER_ERROR_UNSUPPORTED : RAFTER_ERROR_FORMAT,
                 _i ? "newer Rafter" : "not a database");
    ck_assert_uint_eq(stored(), 0);
    EXPECT_OK(rf_read_file(DATABASE, INT_MAX, &after));
    ck_assert(before.count == after.count && memcmp(before.items, after.items, after.count) == 0);
    free(before.items);
    free(after.items);
}
END_TEST

static pid_t start_writer(int first, int count) {
    const pid_t child = fork();
    if (child != 0)
        return child;
    int saved = 0;
    while (saved < count && save(first + saved) == RAFTER_OK)
        saved++;
    _exit(saved != count);
}

START_TEST(eight_writers_lose_nothing) {
    for (int writer = 0; writer < 8; writer++)
        start_writer(writer * 10, 10);
    for (int status; wait(&status) > 0;)
        ck_assert_int_eq(status, 0);
    EXPECT_OK(save(0));
    ck_assert_uint_eq(stored(), 80);
}
END_TEST

START_TEST(killed_writer_does_no_harm) {
    for (int round = 0; round < 20; round++) {
        const size_t before = stored();
        const pid_t writer = start_writer(round * 100000, 100000);
        usleep((useconds_t)random_between(500, 9000));
        kill(writer, SIGKILL);
        waitpid(writer, nullptr, 0);
        EXPECT_OK(save(-1 - round));
        ck_assert_uint_gt(stored(), before);
    }
}
END_TEST

START_TEST(reading_never_waits_for_a_writer) {
    EXPECT_OK(save(1));
    const int lock = open(DATABASE ".lock", O_RDWR);
    ck_assert_int_eq(flock(lock, LOCK_EX), 0);
    ck_assert_uint_eq(stored(), 1);
    close(lock);
}
END_TEST

START_TEST(shipped_tables_are_whole_and_current) {
    rafter_device devices[] = {
        {.info = {.name = "NVIDIA H100 PCIe",
                  .type = RAFTER_DEVICE_GPU,
                  .max_group_size = 1024,
                  .local_bytes = 48 << 10,
                  .limits_registers = true}},
        {.info = {.name = "NVIDIA H100 NVL",
                  .driver = "CUDA 12.4, NVRTC 12.2",
                  .type = RAFTER_DEVICE_GPU,
                  .max_group_size = 1024,
                  .local_bytes = 227 << 10,
                  .limits_registers = true}},
        {.info =
             {.name = "any", .type = RAFTER_DEVICE_CPU, .vector_lanes = 8, .max_group_size = 1}},
        {.info =
             {.name = "any", .type = RAFTER_DEVICE_CPU, .vector_lanes = 16, .max_group_size = 1}},
    };
    rafter_cascade *cascade;
    EXPECT_OK(rafter_cascade_load("frontalface_default", &cascade));
    json_t *records = json_array();
    for (const rf_embedded_file *table = rf_table_files; table->name; table++)
        EXPECT_OK(rf_records_parse(table->name, table->text, records));
    ck_assert_uint_ge(json_array_size(records), 10);
    json_decref(records);
    for (size_t i = 0; i < RF_COUNT(devices); i++) {
        devices[i].backend = &rf_opencl_backend;
        const rf_problem problem = rf_detect_problem(&devices[i], cascade);
        rf_chosen chosen;
        EXPECT_OK(rf_choose(&problem, nullptr, &chosen));
        ck_assert_int_eq(chosen.choice.origin, RAFTER_ORIGIN_SHIPPED);
        ck_assert_int_eq(!strstr(chosen.choice.configuration, "group=384"), i != 1);
        size_t own;
        size_t shipped;
        rafter_count_tunings(&devices[i].info, &own, &shipped);
        ck_assert_uint_ge(shipped, 2);
    }
    rafter_cascade_destroy(cascade);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "store");
    tcase_add_test(tests, format_1_opens);
    tcase_add_loop_test(tests, format_2_and_exports_open, 0, 2);
    tcase_add_loop_test(tests, newer_or_damaged_file_is_left_alone, 0, 2);
    tcase_add_test(tests, eight_writers_lose_nothing);
    tcase_add_test(tests, killed_writer_does_no_harm);
    tcase_add_test(tests, reading_never_waits_for_a_writer);
    tcase_add_test(tests, shipped_tables_are_whole_and_current);
}
