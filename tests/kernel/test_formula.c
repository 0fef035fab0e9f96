/* Formulas and element types. The expected values are Python's. */
#include "host/kernel/data.h"
#include "tests/support/fixtures.h"

#include <locale.h>
#include <math.h>

static rafter_status evaluate(const char *text, double *number) {
    rafter_kernel *kernel = calloc(1, sizeof *kernel);
    kernel->sizes.of[0] = 12;
    EXPECT_OK(RF_APPEND(kernel->formulas.symbols, (rf_symbol){"inner", .kind = RF_IS_SIZE}));
    rf_rule rule = {.field = "field"};
    rafter_status status = rf_formula_parse(&kernel->formulas, text, &rule.formula);
    if (!status)
        status =
            rf_evaluate(&(rf_binding){.kernel = kernel, .sizes = &kernel->sizes}, rule, number);
    rf_spec_destroy(kernel);
    return status;
}

START_TEST(formulas_mean_what_they_do_in_python) {
    static const struct {
        const char *text;
        double value;
    } cases[] = {{"1 + 2 * 3 - 4 / 8", 6.5},
                 {"-7 // 2", -4},
                 {"-7 % 3", 2},
                 {"2 ** 3 ** 2", 512},
                 {"-2 ** 2", -4},
                 {"2 ** -1", 0.5},
                 {"10 - 3 - 2", 5},
                 {"1 << 2 + 1", 8},
                 {"6 & 3 | 8 ^ 1", 11},
                 {"~5", -6},
                 {"0x10 + 1.5e1 + .5", 31.5},
                 {"3 > 2 > 1", 1},
                 {"1 < 3 < 2", 0},
                 {"(3 > 2) > 1", 0},
                 {"not 1 == 2", 1},
                 {"0 or 5", 5},
                 {"2 and 0", 0},
                 {"0 and 1 / 0", 0},
                 {"!0 && (0 || 1)", 1},
                 {"1 if 0 else 2 if inner else 3", 2},
                 {"inner in (4, 12)", 1},
                 {"inner not in range(0, 100, 4)", 0},
                 {"'a' == \"a\" != 'b'", 1},
                 {"True + True", 2},
                 {"min(3, 1, 2) + max([4, 9])", 10},
                 {"math.ceil(inner / 5) * int(-2.5)", -6},
                 {"round(2.5)", 2},
                 {"len([1, 2] + list(range(32, 1024+1, 32)))", 34},
                 {"[2**e for e in range(6) if e != 3][3]", 16},
                 {"sum(k * sum(j for j in range(k)) for k in range(4))", 11},
                 {"sum(range(5, 0, -2))", 9},
                 {"len([])", 0},
                 {"sum(a for a in [b * 2 for b in range(3)])", 6},
                 {"len((7,))", 1},
                 {"pow(2, 10)\n", 1024}};
    if (_i) {
        const char *samples = getenv("RAFTER_SAMPLES");
        setenv("LOCPATH", samples ? samples : "", 1);
        ck_assert_ptr_nonnull(setlocale(LC_ALL, "de_DE.UTF-8"));
    }
    for (size_t i = 0; i < RF_COUNT(cases); i++) {
        double value;
        EXPECT_OK(evaluate(cases[i].text, &value));
        ck_assert_msg(value == cases[i].value, "%s gave %g", cases[i].text, value);
    }
    setlocale(LC_ALL, "C");
}
END_TEST

START_TEST(faults_are_named) {
    static const char *const cases[][2] = {{"1 +", "expected a number"},
                                           {"(1", "expected )"},
                                           {"1 2", "at character 3"},
                                           {"outer", "nothing is named outer"},
                                           {"open('x')", "no function open"},
                                           {"abs(1, 2)", "number of arguments"},
                                           {"1 / (inner - 12)", "field: division by zero"},
                                           {"[1]", "a list stands"},
                                           {"[1][1]", "no element"},
                                           {"inner[0]", "inner is not a list"},
                                           {"'a' + 1", "a is a string"},
                                           {"sqrt(-1)", "not a finite"},
                                           {"1.5 & 1", "not whole"},
                                           {"sum(range(10**12))", "too long"},
                                           {"max([])", "empty list"},
                                           {"'a", "no end"}};
    double value;
    for (size_t i = 0; i < RF_COUNT(cases); i++)
        EXPECT_ERROR(evaluate(cases[i][0], &value), RAFTER_ERROR_FORMAT, cases[i][1]);
    static char deep[100000];
    for (const char *unit = "(\0-\0001+\0"; *unit; unit += strlen(unit) + 1) {
        for (size_t i = 0; i + 1 < sizeof deep; i++)
            deep[i] = unit[i % strlen(unit)];
        EXPECT_ERROR(evaluate(deep, &value), RAFTER_ERROR_FORMAT, "deeply nested");
    }
}
END_TEST

START_TEST(any_soup_of_tokens_gives_a_number_or_a_message) {
    static const char *const tokens[] = {
        "(",      ")",      "[",    "]", ",", "1",  "0", "inner", "k",     " for k in ", " if ",
        " else ", "range(", "sum(", "+", "-", "//", "<", " in ",  " not ", "'"};
    int numbers = 0;
    for (int round = 0; round < 20000; round++) {
        char text[256] = "";
        for (int count = random_between(1, 9); count > 0; count--)
            snprintf(text + strlen(text), 16, "%s",
                     tokens[random_between(0, RF_COUNT(tokens) - 1)]);
        double value;
        rf_set_error("%s", "");
        const bool failed = evaluate(text, &value);
        ck_assert_msg(failed ? *rafter_last_error() : isfinite(value), "%s", text);
        numbers += !failed;
    }
    ck_assert_int_gt(numbers, 200);
}
END_TEST

START_TEST(every_half_survives_a_round_trip) {
    rf_type half;
    ck_assert(rf_type_named("half4", &half) && half.scalars == 4);
    ck_assert_double_eq(rf_scalar_get(&half, &(uint16_t){0xc100}, 0), -2.5);
    size_t changed = 0;
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        const double value = rf_scalar_get(&half, &(uint16_t){(uint16_t)bits}, 0);
        uint16_t again;
        rf_scalar_set(&half, &again, 0, value);
        changed += again != bits && !isnan(value);
    }
    ck_assert_uint_eq(changed, 0);
}
END_TEST

START_TEST(comparison_is_by_element) {
    rf_argument floats = {
        "y", {RF_FLOATING, 4, 1}, .tolerance = {.relative = 1e-4, .typical = 1e-4}};
    const rf_array expected = {(float[]){1, 1, 1, 1e9F, NAN}, 5};
    EXPECT_OK(rf_compare_arrays(&floats, (float[]){1, 1.0001F, 1, 1.00005e9F, NAN}, &expected));
    EXPECT_ERROR(rf_compare_arrays(&floats, (float[]){1, 1, 1.01F, 1e9F, NAN}, &expected),
                 RAFTER_ERROR_DEVICE, "y[2] is 1.00999");
    EXPECT_ERROR(rf_compare_arrays(&floats, (float[]){NAN, 1, 1, 1e9F, NAN}, &expected),
                 RAFTER_ERROR_DEVICE, "y[0] is nan");
    floats.tolerance = (rf_tolerance){.absolute = 0.25, .is_total = true};
    EXPECT_ERROR(rf_compare_arrays(&floats, (float[]){1.1F, 1.1F, 1.1F, 1e9F, NAN}, &expected),
                 RAFTER_ERROR_DEVICE, "y[2]");
    const rf_argument longs = {"n", .type = {RF_SIGNED, 8, 1}};
    EXPECT_ERROR(rf_compare_arrays(&longs, (int64_t[]){INT64_MAX - 1},
                                   &(rf_array){(int64_t[]){INT64_MAX}, 1}),
                 RAFTER_ERROR_DEVICE, "n[0]");
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "formula");
    tcase_add_loop_test(tests, formulas_mean_what_they_do_in_python, 0, 2);
    tcase_add_test(tests, faults_are_named);
    tcase_add_test(tests, any_soup_of_tokens_gives_a_number_or_a_message);
    tcase_add_test(tests, every_half_survives_a_round_trip);
    tcase_add_test(tests, comparison_is_by_element);
}
