/* Cascade files: finding them, their variants, and their faults. */
#include "host/cascade/scanner.h"
#include "tests/support/compare.h"
#include "tuner/space.h"

#include <locale.h>
#include <zlib.h>

static const char valid[] =
    "<?xml version=\"1.0\"?>\n"
    "<opencv_storage><cascade>\n"
    "<stageType>BOOST</stageType><featureType>HAAR</featureType>\n"
    "<width>20</width><height>10</height>\n"
    "<stages><_><stageThreshold>-0.5</stageThreshold><weakClassifiers>\n"
    "<_><internalNodes>0 1 0 0.25 -1 -2 1 0.5</internalNodes>\n"
    "<leafValues>-1.5 0.75 1.</leafValues></_></weakClassifiers></_></stages>\n"
    "<features><_><rects><_>0 0 20 10 -1.</_><_>0 0 10 10 2.</_></rects></_>\n"
    "<_><rects><_>4 0 6 4 1.</_></rects><tilted>1</tilted></_></features>\n"
    "</cascade></opencv_storage>\n";

static const char *edited(const char *from, const char *to) {
    const char *at = strstr(valid, from);
    ck_assert_ptr_nonnull(at);
    char text[2048];
    snprintf(text, sizeof text, "%.*s%s%s", (int)(at - valid), valid, to, at + strlen(from));
    write_text("edited.xml", text);
    return "edited.xml";
}

static void expect_valid(const char *path) {
    rafter_cascade *cascade;
    EXPECT_OK(rafter_cascade_load(path, &cascade));
    ck_assert_int_eq(rafter_cascade_window(cascade).width, 20);
    ck_assert_int_eq(rafter_cascade_window(cascade).height, 10);
    ck_assert(cascade->has_trees && cascade->has_tilted && cascade->nodes.count == 2);
    const rf_node *nodes = cascade->nodes.items;
    ck_assert(nodes[0].threshold == 0.25F && nodes[0].leaf[RF_LEFT] == -1.5F);
    ck_assert(nodes[0].child[RF_RIGHT] == 1 && nodes[1].leaf[RF_LEFT] == 0.75F);
    rafter_cascade_destroy(cascade);
}

static const char *const harmless[][2] = {
    {"<?xml", "\xef\xbb\xbf<?xml"},
    {"<?xml", "\n  <?xml"},
    {"<?xml version=\"1.0\"?>", ""},
    {"<opencv_storage>", "<!------ \xa9 2003 -- a licence ------>\r\n<opencv_storage>"},
    {"0 1 0 0.25 ", "\r\n\t0 1 0 2.5e-001\r\n<!-- next --> "},
    {"</opencv_storage>", "</opencv_storage>\x1a"},
    {"BOOST", "\n \"BOOST\" "},
};

START_TEST(variant_reads_alike) {
    expect_valid(edited(harmless[_i][0], harmless[_i][1]));
}
END_TEST

START_TEST(gzip_reads_alike) {
    gzFile file = gzopen("valid.xml.gz", "wb");
    gzputs(file, valid);
    gzclose(file);
    expect_valid("valid.xml.gz");
}
END_TEST

static const struct {
    const char *from, *to;
    rafter_status status;
    const char *message;
} faults[] = {
    {"0 0 10 10", "11 0 10 10", RAFTER_ERROR_FORMAT,
     "edited.xml:8: feature 0 leaves the 20x10 window"},
    {"4 0 6 4", "3 0 6 4", RAFTER_ERROR_FORMAT, ":9: feature 1 leaves"},
    {"4 0 6 4", "4 1 6 4", RAFTER_ERROR_FORMAT, "tilted rectangle is 4 1 6 4"},
    {"0 0 10 10", "5 0 -2 10", RAFTER_ERROR_FORMAT, "feature 0 leaves"},
    {"0 0 10 10", "0 0 1e30 10", RAFTER_ERROR_FORMAT, "feature 0 leaves"},
    {"10 10 2.", "10 10", RAFTER_ERROR_FORMAT, "has 4 numbers, and needs 5"},
    {"2.</_>", "2.</_><_>0 0 1 1 1</_><_>0 0 1 1 1</_>", RAFTER_ERROR_FORMAT, "one to three"},
    {"0.25", "0,25", RAFTER_ERROR_FORMAT, ":6: \"0,25\" in <internalNodes> is not a finite number"},
    {"0.75", "nan", RAFTER_ERROR_FORMAT, "not a finite number"},
    {"-2 1 0.5", "-2 2 0.5", RAFTER_ERROR_FORMAT, "feature 2, but there are 2"},
    {"-1 -2 1", "1 -2 1", RAFTER_ERROR_FORMAT, "node 1 links to 1"},
    {"0 1 0 0.25", "0 2 0 0.25", RAFTER_ERROR_FORMAT, "node 0 links to 2"},
    {"-1 -2 1", "-1 -3 1", RAFTER_ERROR_FORMAT, "leaf 3"},
    {" 0.5</internal", "</internal", RAFTER_ERROR_FORMAT, "needs 4 for each node"},
    {" 1.</leaf", "</leaf", RAFTER_ERROR_FORMAT, "<leafValues> has 2 numbers"},
    {"<width>20</width>", "", RAFTER_ERROR_FORMAT, "<cascade> has no <width>"},
    {"</cascade></opencv_storage>", "", RAFTER_ERROR_FORMAT, "cut short"},
    {"</height>", "</width>", RAFTER_ERROR_FORMAT, ":4: cannot be read as XML: mismatched tag"},
    {"<?xml", "%YAML:1.0\n<?xml", RAFTER_ERROR_FORMAT, "cannot be read as XML"},
    {"HAAR", "HOG", RAFTER_ERROR_UNSUPPORTED, "HAAR or LBP"},
    {"<width>20", "<width>1025", RAFTER_ERROR_UNSUPPORTED, "1025x10"},
};

START_TEST(fault_is_named) {
    rafter_cascade *cascade;
    EXPECT_ERROR(rafter_cascade_load(edited(faults[_i].from, faults[_i].to), &cascade),
                 faults[_i].status, faults[_i].message);
    ck_assert_ptr_null(cascade);
}
END_TEST

START_TEST(deep_nesting_is_refused) {
    char deep[3 * 100 + 1] = "";
    for (size_t i = 0; i < 100; i++)
        memcpy(deep + 3 * i, "<a>", 4);
    rafter_cascade *cascade;
    EXPECT_ERROR(rafter_cascade_load(edited("<stages>", deep), &cascade), RAFTER_ERROR_FORMAT,
                 "nested");
}
END_TEST

START_TEST(leaves_that_cannot_be_summed_are_refused) {
    rafter_cascade *cascade;
    rafter_detector *detector;
    EXPECT_OK(rafter_cascade_load(edited("-1.5", "-1e30"), &cascade));
    EXPECT_ERROR(rafter_detector_plan(test_device(), cascade, nullptr, &detector),
                 RAFTER_ERROR_FORMAT, "stage 0");
    rafter_cascade_destroy(cascade);
}
END_TEST

START_TEST(damaged_files_never_crash) {
    char text[sizeof valid];
    int loaded = 0;
    for (int round = 0; round < 3000; round++) {
        memcpy(text, valid, sizeof valid);
        const int at = random_between(0, sizeof valid - 2);
        text[at] = "0129-. <>/_e"[random_between(0, 12)];
        FILE *file = fopen("damaged.xml", "w");
        fputs(text, file);
        fclose(file);
        rafter_cascade *cascade;
        if (rafter_cascade_load("damaged.xml", &cascade) == RAFTER_OK)
            loaded++;
        else
            ck_assert(strstr(rafter_last_error(), "damaged.xml:"));
        rafter_cascade_destroy(cascade);
    }
    ck_assert(loaded > 100 && loaded < 2900);
}
END_TEST

START_TEST(names_are_looked_up) {
    ck_assert(strstr(installed_cascade("frontalface_alt"), "/haarcascade_frontalface_alt.xml"));
    ck_assert(strstr(installed_cascade("haarcascade_eye.xml"), "/haarcascade_eye.xml"));
    ck_assert(strstr(installed_cascade("profileface"), "/haarcascade_profileface.xml"));
    ck_assert(strstr(installed_cascade("Silverware"), "/lbpcascade_silverware.xml"));
    write_text("mine/haarcascade_eye.xml", valid);
    setenv("RAFTER_CASCADE_PATH", "nowhere::mine", 1);
    expect_valid("eye");
    rafter_cascade *cascade;
    EXPECT_ERROR(rafter_cascade_load("faces", &cascade), RAFTER_ERROR_FILE,
                 " frontalface_default ");
    EXPECT_ERROR(rafter_cascade_load("./eye", &cascade), RAFTER_ERROR_FILE, "./eye: No such file");
    unsetenv("RAFTER_CASCADE_PATH");
    setenv("XDG_DATA_DIRS", "nowhere", 1);
    EXPECT_ERROR(rafter_cascade_load("eye", &cascade), RAFTER_ERROR_FILE, "opencv-data");
}
END_TEST

static char *source_for(const char *name) {
    rafter_cascade *cascade;
    EXPECT_OK(rafter_cascade_load(name, &cascade));
    const rf_problem problem = rf_detect_problem(test_device(), cascade);
    const rf_configuration configuration = rf_estimate(&problem, problem.operation->algorithms[0]);
    rf_source source;
    EXPECT_OK(problem.operation->write_source(&problem, &configuration, &source));
    rafter_cascade_destroy(cascade);
    return source.text;
}

START_TEST(decimal_comma_changes_nothing) {
    char *plain = source_for("upperbody");
    const char *samples = getenv("RAFTER_SAMPLES");
    ck_assert_ptr_nonnull(samples);
    setenv("LOCPATH", samples, 1);
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "de_DE.UTF-8"));
    char *german = source_for("upperbody");
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    ck_assert(strcmp(plain, german) == 0);
    free(plain);
    free(german);
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "read");
    tcase_add_loop_test(tests, variant_reads_alike, 0, RF_COUNT(harmless));
    tcase_add_test(tests, gzip_reads_alike);
    tcase_add_loop_test(tests, fault_is_named, 0, RF_COUNT(faults));
    tcase_add_test(tests, deep_nesting_is_refused);
    tcase_add_test(tests, leaves_that_cannot_be_summed_are_refused);
    tcase_add_test(tests, damaged_files_never_crash);
    tcase_add_test(tests, names_are_looked_up);
    tcase_add_test(tests, decimal_comma_changes_nothing);
}
