/* Matrix Market files. */
#include "base/random.h"
#include "host/io/dense.h"
#include "tests/support/fixtures.h"

#include <locale.h>
#include <math.h>
#include <unistd.h>

#define BANNER "%%MatrixMarket matrix "
#define REAL BANNER "coordinate real general\n"

static rafter_status load(const char *text, rafter_arithmetic type, rafter_matrix **matrix) {
    write_text("a.mtx", text);
    return rafter_matrix_load("a.mtx", type, matrix);
}

static const struct {
    const char *text;
    int64_t rows, columns, entries;
    double values[9];
} files[] = {
#define CLEAN 2, 3, 2, {0, 0, 1.5, -20, 0, 0}
    {REAL "2 3 2\n1 3 1.5\n2 1 -20\n", CLEAN},
    {"\xef\xbb\xbf" REAL "2 3 2\n1 3 1.5\n2 1 -20", CLEAN},
    {BANNER "coordinate real general\r\n%\r\n2 3 2\r\n1 3 1.5\r\n2 1 -20\r\n", CLEAN},
    {BANNER "coordinate real general\r%\r2 3 2\r1 3 1.5\r2 1 -20\r", CLEAN},
    {"\n  %MatrixMarket  MATRIX\tCoordinate Double GENERAL \n\n 2 3 2 \n\t1\t3\t1.5 \n\n 2 1 "
     "-20\n\n",
     CLEAN},
    {REAL "% caf\xe9\n2 3 2 % sizes\n% first\n1 3 1.5 % one\n2 1 -20\n% last", CLEAN},
    {REAL "2 3 2\n+1 0000000000000000000003 +.15D+01\n2 1 -2.d1\n", CLEAN},
    {REAL "2 3 2\n1 3 0.15+001\n2 1 -200E-1\n", CLEAN},
    {BANNER "array real general\n2 3\n0\n-20\n0\n0\n1.5\n0\n", CLEAN},
    {REAL "2 2 4\n1 1 1\n2 2 5\n1 1 2\n2 2 -5\n", 2, 2, 4, {3, 0, 0, 0}},
    {REAL "2 2 2\n1 1 -Infinity\n2 2 inf\n", 2, 2, 2, {-INFINITY, 0, 0, INFINITY}},
    {REAL "3 2 0\n", 3, 2, 0, {}},
    {REAL "0 0 0\n", 0, 0, 0, {}},
    {BANNER "coordinate integer symmetric\n2 2 2\n1 1 7\n2 1 4\n", 2, 2, 3, {7, 4, 4, 0}},
    {BANNER "coordinate real hermitian\n2 2 2\n1 1 7\n1 2 4\n", 2, 2, 3, {7, 4, 4, 0}},
    {BANNER "coordinate pattern symmetric\n2 2 2\n2 2\n2 1\n", 2, 2, 3, {0, 1, 1, 1}},
    {BANNER "coordinate real skew-symmetric\n2 2 2\n2 1 4\n2 2 1\n", 2, 2, 3, {0, -4, 4, 1}},
    {BANNER "array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", 3, 3, 9, {1, 2, 3, 2, 4, 5, 3, 5, 6}},
    {BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n", 3, 3, 6, {0, -1, -2, 1, 0, -3, 2, 3, 0}},
    {BANNER "array real general\n0 4\n", 0, 4, 0, {}},
    {"%%MatrixMarket vector coordinate real general\n3 1\n2 8\n", 3, 1, 1, {0, 8, 0}},
    {"%%MatrixMarket vector array integer general\n3\n0\n8\n9\n", 3, 1, 2, {0, 8, 9}},
};

START_TEST(file_reads_as_matrix_and_as_array) {
    for (rafter_arithmetic type = RAFTER_F32; type <= RAFTER_F64; type++) {
        rafter_matrix *a;
        rafter_dense *dense;
        EXPECT_OK(load(files[_i].text, type, &a));
        EXPECT_OK(rafter_dense_load("a.mtx", type, &dense));
        ck_assert(a->rows == files[_i].rows && a->columns == files[_i].columns);
        ck_assert(dense->shape.sizes[0] == a->rows && rf_column_count(&dense->shape) == a->columns);
        ck_assert_int_eq(a->entries, files[_i].entries);
        ck_assert(!a->values.host == (strstr(files[_i].text, "pattern") != nullptr));
        const int32_t *rows = a->row_indices.host;
        const int32_t *columns = a->column_indices.host;
        double sums[9] = {};
        for (int64_t i = 0; i < a->entries; i++)
            sums[rows[i] * a->columns + columns[i]] +=
                a->values.host ? rf_value_at(a->values.host, type, i) : 1;
        for (int64_t i = 0; i < a->rows * a->columns; i++) {
            ck_assert_double_eq(sums[i], files[_i].values[i]);
            ck_assert_double_eq(rf_value_at(dense->values, type, i), files[_i].values[i]);
        }
        rafter_dense_destroy(dense);
        rafter_matrix_destroy(a);
    }
}
END_TEST

#define FORMAT RAFTER_ERROR_FORMAT
#define UNSUPPORTED RAFTER_ERROR_UNSUPPORTED

static const struct {
    const char *text;
    rafter_status status;
    const char *message;
} faults[] = {
    {"", FORMAT, "a.mtx: the file is empty"},
    {"2 2 1\n1 1 1\n", FORMAT, "a.mtx:1: expected a .npy file or %%MatrixMarket, found '2'"},
    {"PK\x03\x04", UNSUPPORTED, "a zip or .npz archive"},
    {"\xff\xfe%", UNSUPPORTED, "UTF-16"},
    {BANNER "coordinate real\n", FORMAT, ":1: expected general, symmetric or skew-symmetric"},
    {BANNER "coordinate complex general\n", UNSUPPORTED, ":1: complex values are not supported"},
    {BANNER "array pattern general\n", FORMAT, "a pattern cannot be an array"},
    {BANNER "coordinate real symmetric\n2 3 0\n", FORMAT, ":2: a matrix with a symmetry must be"},
    {REAL "% nothing\n", FORMAT, "ends before the matrix's sizes"},
    {REAL "-2 2 0\n", FORMAT, ":2: expected the number of rows, found '-2'"},
    {REAL "2 2000000001 0\n", UNSUPPORTED, ":2: the number of columns, '2000000001', is past"},
    {REAL "2 2 18446744073709551617\n1 1 1\n", UNSUPPORTED, "entries, '18446744073709551617', is"},
    {REAL "9 9 2000000000\n1 1 1\n", FORMAT, ":2: the header promises 2000000000 entries, more"},
    {BANNER "array real general\n2000000000 2000000000\n1\n", FORMAT, "more than the file can"},
    {REAL "2 2 2\n1 1 1\n", FORMAT, ":3: the file ends after 1 of the 2 entries"},
    {REAL "2 2 1\n1 1 1\n\n2 2 x\n", FORMAT, ":5: more entries than the 1"},
    {REAL "2 2 1\r\n\r\n0 1 1\r\n", FORMAT, ":4: row '0' is out of range: they count from 1 to 2"},
    {REAL "2 2 1\n1 3 1\n", FORMAT, ":3: column '3' is out of range"},
    {REAL "2 2 1\n18446744073709551617 1 1\n", FORMAT, "row '18446744073709551617' is out of"},
    {REAL "2 2 1\n1 1.5\n", FORMAT, "expected a column's index, found '1.5'"},
    {REAL "2 2 1\n1 1\n", FORMAT, "expected a number, found the end of the line"},
    {REAL "2 2 1\n1 1 1,5\n", FORMAT, "expected a number, found '1,5'"},
    {REAL "2 2 1\n1 1 1e\n", FORMAT, "found '1e'"},
    {REAL "2 2 1\n1 1 1-2\n", FORMAT, "found '1-2'"},
    {REAL "2 2 1\n1 1 -.\n", FORMAT, "found '-.'"},
    {REAL "2 2 1\n1 1 \x1b[0m\n", FORMAT, "found '\\x1b[0m'"},
    {REAL "2 2 1\n1 1 1 2\n", FORMAT, "expected the end of the line, found '2'"},
    {REAL "2 2 1\n1 1 -3.5e38\n", UNSUPPORTED, ":3: '-3.5e38' is too large for f32"},
    {REAL "2 2 1\n1 1 1e99999999999999999999\n", UNSUPPORTED, "too large for f32"},
};

START_TEST(fault_is_named) {
    rafter_matrix *matrix;
    EXPECT_ERROR(load(faults[_i].text, RAFTER_F32, &matrix), faults[_i].status, faults[_i].message);
    ck_assert_ptr_null(matrix);
}
END_TEST

START_TEST(missing_files_and_misuse_are_named) {
    rafter_matrix *a;
    EXPECT_ERROR(rafter_matrix_load("no.mtx", RAFTER_F64, &a), RAFTER_ERROR_FILE,
                 "no.mtx: No such");
    EXPECT_ERROR(rafter_matrix_load(".", RAFTER_F64, &a), RAFTER_ERROR_FILE, "Is a directory");
    EXPECT_ERROR(rafter_matrix_load("/dev/zero", RAFTER_F64, &a), FORMAT, "a line is longer");
    EXPECT_ERROR(load(REAL "1 1 0", RAFTER_INTEGER, &a), RAFTER_ERROR_ARGUMENT, "RAFTER_F32 or");
    rafter_matrix_destroy(nullptr);
}
END_TEST

/* Random bits with 1 to 25 digits, and numbers at and beside the middle between two neighbours. */
static void write_number(FILE *out, uint64_t *seed, rafter_arithmetic type) {
    const int least = type == RAFTER_F32 ? -155 : -1080;
    const int most = type == RAFTER_F32 ? 126 : 1022;
    const int exponent =
        random_between(0, 1) ? random_between(least, most) : random_between(-9, 64);
    long double number = ldexp(1 + rf_random_fraction(seed), exponent);
    const bool is_tie = random_between(0, 1);
    if (is_tie && type == RAFTER_F32)
        number = ((long double)(float)number + nextafterf((float)number, 0)) / 2;
    else if (is_tie)
        number = (number + nextafter((double)number, 0)) / 2;
    fprintf(out, random_between(0, 3) || abs(exponent) > 64 ? "%.*Le\n" : "%.*Lf\n",
            random_between(is_tie ? 14 : 0, 24), random_between(0, 1) ? number : -number);
}

START_TEST(numbers_round_as_strtod_does_in_any_locale) {
    constexpr int COUNT = 100000;
    const rafter_arithmetic type = (rafter_arithmetic)_i;
    uint64_t seed = 1;
    FILE *file = fopen("a.mtx", "w+");
    const long start = fprintf(file, "%sarray real general\n%d 1\n", BANNER, COUNT);
    for (int i = 0; i < COUNT; i++)
        write_number(file, &seed, type);
    fseek(file, start, SEEK_SET);

    const char *samples = getenv("RAFTER_SAMPLES");
    ck_assert_ptr_nonnull(samples);
    setenv("LOCPATH", samples, 1);
    ck_assert_ptr_nonnull(setlocale(LC_ALL, "de_DE.UTF-8"));
    rafter_dense *dense;
    EXPECT_OK(rafter_dense_load("a.mtx", type, &dense));
    setlocale(LC_ALL, "C");

    char line[128];
    for (size_t i = 0; fgets(line, sizeof line, file); i++) {
        const double wanted = type == RAFTER_F32 ? strtof(line, nullptr) : strtod(line, nullptr);
        const double got = rf_value_at(dense->values, type, i);
        if (got != wanted || !signbit(got) != !signbit(wanted))
            ck_abort_msg("%s gave %a, not %a", line, got, wanted);
    }
    fclose(file);
    rafter_dense_destroy(dense);
}
END_TEST

constexpr int LONG_COUNT = 150000;
constexpr int COMMENT_BYTES = 600000;

/* Several chunks, and comments longer than one. Entry i, from 1, is on line i + 3. */
static void write_long_file(const char *mode, const char *end, int promised, int first_bad) {
    gzFile file = gzopen("long.mtx", mode);
    char *comment = calloc(COMMENT_BYTES + 1, 1);
    memset(comment, '%', COMMENT_BYTES);
    gzprintf(file, "%scoordinate real general%s", BANNER, end);
    gzputs(file, comment);
    gzprintf(file, "%s%d 9 %d%s", end, LONG_COUNT, promised, end);
    for (int i = 1; i <= LONG_COUNT; i++) {
        gzprintf(file, "%d %d %d.5 ", i, i >= first_bad ? 10 : i % 9 + 1, i);
        gzputs(file, i == LONG_COUNT / 2 ? comment : "");
        gzputs(file, end);
    }
    gzclose(file);
    free(comment);
}

START_TEST(long_file_keeps_its_order_and_its_line_numbers) {
    const char *mode = _i == 0 ? "w1" : "wT";
    const char *end = (const char *[]){"\n", "\r\n", "\r"}[_i];
    rafter_matrix *a;
    write_long_file(mode, end, LONG_COUNT, INT_MAX);
    EXPECT_OK(rafter_matrix_load("long.mtx", RAFTER_F64, &a));
    ck_assert_int_eq(a->entries, LONG_COUNT);
    const int32_t *rows = a->row_indices.host;
    const int32_t *columns = a->column_indices.host;
    const double *values = a->values.host;
    for (int i = 0; i < LONG_COUNT; i++)
        if (rows[i] != i || columns[i] != (i + 1) % 9 || values[i] != i + 1.5)
            ck_abort_msg("entry %d differs", i);
    rafter_matrix_destroy(a);

    write_long_file(mode, end, LONG_COUNT, 100000);
    EXPECT_ERROR(rafter_matrix_load("long.mtx", RAFTER_F64, &a), FORMAT, ":100003: column '10'");
    write_long_file(mode, end, 90000, 100000);
    EXPECT_ERROR(rafter_matrix_load("long.mtx", RAFTER_F64, &a), FORMAT, ":90004: more entries");
}
END_TEST

START_TEST(crlf_between_chunks_is_one_line_end) {
    constexpr int BLANK_LINES = 400000;
    FILE *file = fopen("a.mtx", "w");
    fprintf(file, "%s1 1 1%*s", REAL, _i, "");
    for (int i = 0; i < BLANK_LINES; i++)
        fputs("\r\n", file);
    fputs("x", file);
    fclose(file);
    rafter_matrix *a;
    EXPECT_ERROR(rafter_matrix_load("a.mtx", RAFTER_F64, &a), FORMAT, ":400002: expected a row");
}
END_TEST

START_TEST(pipe_is_read_and_a_cut_gzip_file_is_not) {
    write_long_file("w1", "\n", LONG_COUNT, INT_MAX);
    FILE *pipe = popen("cat long.mtx", "r");
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(pipe));
    rafter_matrix *a;
    EXPECT_OK(rafter_matrix_load(path, RAFTER_F64, &a));
    ck_assert_int_eq(a->entries, LONG_COUNT);
    for (int i = 0; i < LONG_COUNT; i++)
        if (((const double *)a->values.host)[i] != i + 1.5)
            ck_abort_msg("entry %d differs", i);
    rafter_matrix_destroy(a);
    pclose(pipe);

    ck_assert_int_eq(truncate("long.mtx", 500000), 0);
    EXPECT_ERROR(rafter_matrix_load("long.mtx", RAFTER_F64, &a), FORMAT,
                 "long.mtx: unexpected end of file");
}
END_TEST

START_TEST(damaged_files_are_refused_or_in_range) {
    static const char alphabet[] = "0123456789 \n\r\t%+-.eD\xff";
    for (int round = 0; round < 2000; round++) {
        char text[256];
        const int length = sprintf(text, "%s", files[random_between(0, RF_COUNT(files) - 1)].text);
        for (int i = random_between(1, 3); i > 0; i--)
            text[random_between(length * 2 / 3, length - 1)] =
                alphabet[random_between(0, sizeof alphabet - 1)];
        rafter_matrix *a;
        if (load(text, RAFTER_F32, &a)) {
            ck_assert_msg(strstr(rafter_last_error(), "a.mtx:"), "%s", rafter_last_error());
            continue;
        }
        for (int64_t i = 0; i < a->entries; i++)
            ck_assert(((const uint32_t *)a->row_indices.host)[i] < a->rows &&
                      ((const uint32_t *)a->column_indices.host)[i] < a->columns);
        rafter_matrix_destroy(a);
    }
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "market");
    tcase_add_loop_test(tests, file_reads_as_matrix_and_as_array, 0, RF_COUNT(files));
    tcase_add_loop_test(tests, fault_is_named, 0, RF_COUNT(faults));
    tcase_add_test(tests, missing_files_and_misuse_are_named);
    tcase_add_loop_test(tests, numbers_round_as_strtod_does_in_any_locale, RAFTER_F32,
                        RAFTER_F64 + 1);
    tcase_add_test(tests, damaged_files_are_refused_or_in_range);
    TCase *threads = add_case(suite, "threads");
    tcase_add_loop_test(threads, long_file_keeps_its_order_and_its_line_numbers, 0, 3);
    tcase_add_loop_test(threads, crlf_between_chunks_is_one_line_end, 0, 2);
    tcase_add_test(threads, pipe_is_read_and_a_cut_gzip_file_is_not);
}
