/* .npy files. The command's tests exchange them with NumPy itself. */
#include "host/io/dense.h"
#include "tests/support/fixtures.h"

#include <unistd.h>

#define BYTES(text) text, sizeof(text) - 1

/* Gives the length of all that precedes the data. */
static int write_npy(int version, const char *type, const char *order, const char *shape,
                     const void *data, size_t bytes) {
    char header[256];
    const int length =
        sprintf(header, "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", type, order, shape);
    FILE *file = fopen("a.npy", "w");
    int start = fprintf(file, "\x93NUMPY%c%c%c%c", version, 0, length, 0);
    if (version > 1)
        start += fprintf(file, "%c%c", 0, 0);
    fputs(header, file);
    fwrite(data, 1, bytes, file);
    fclose(file);
    return start + length;
}

static const struct {
    const char *type, *data;
    size_t bytes;
    double values[2];
} types[] = {
    {"'|b1'", BYTES("\0\1"), {0, 1}},
    {"'|i1'", BYTES("\xff\x7f"), {-1, 127}},
    {"'|u1'", BYTES("\xff\x7f"), {255, 127}},
    {"'<i2'", BYTES("\xfe\xff\0\1"), {-2, 256}},
    {"'>u2'", BYTES("\xfe\xff\0\1"), {65279, 1}},
    {"'>i4'", BYTES("\x80\0\0\0\0\0\1\0"), {-0x1p31, 256}},
    {"'<i8'", BYTES("\0\0\0\0\0\0\0\x80\3\0\0\0\0\0\0\0"), {-0x1p63, 3}},
    {"'<u8'", BYTES("\0\0\0\0\0\0\0\x80\3\0\0\0\0\0\0\0"), {0x1p63, 3}},
    {"'<f2'", BYTES("\0\xbe\1\0"), {-1.5, 0x1p-24}},
    {"'<f4'", BYTES("\0\0\xc0\xbf\0\0\0\x40"), {-1.5, 2}},
    {"'>f4'", BYTES("\xbf\xc0\0\0\x40\0\0\0"), {-1.5, 2}},
    {"'<f8'", BYTES("\0\0\0\0\0\0\xf8\xbf\0\0\0\0\0\0\0\x40"), {-1.5, 2}},
    {"'>f8'", BYTES("\xbf\xf8\0\0\0\0\0\0\x40\0\0\0\0\0\0\0"), {-1.5, 2}},
};

START_TEST(type_is_converted) {
    write_npy(_i % 3 + 1, types[_i].type, "False", "(2,)", types[_i].data, types[_i].bytes);
    for (rafter_arithmetic type = RAFTER_F32; type <= RAFTER_F64; type++) {
        rafter_dense *dense;
        EXPECT_OK(rafter_dense_load("a.npy", type, &dense));
        ck_assert(dense->shape.dimensions == 1 && dense->shape.sizes[0] == 2);
        for (size_t i = 0; i < 2; i++)
            ck_assert_double_eq(rf_value_at(dense->values, type, i), types[_i].values[i]);
        rafter_dense_destroy(dense);
    }
}
END_TEST

START_TEST(only_uint8_gives_8_bit_samples) {
    write_npy(1, types[_i].type, "False", "(2,)", types[_i].data, types[_i].bytes);
    const bool is_u8 = strcmp(types[_i].type, "'|u1'") == 0;
    for (int pass = 0; pass < 2; pass++) { /* the second reads what the first saved */
        rafter_samples samples;
        EXPECT_OK(rafter_samples_load("a.npy", &samples));
        ck_assert_int_eq(samples.type, is_u8 ? RAFTER_SAMPLE_U8 : RAFTER_SAMPLE_F32);
        ck_assert(samples.shape.dimensions == 1 && samples.shape.sizes[0] == 2);
        for (size_t i = 0; i < 2; i++)
            ck_assert_double_eq(is_u8 ? ((uint8_t *)samples.values)[i]
                                      : rf_value_at(samples.values, RAFTER_F32, i),
                                types[_i].values[i]);
        EXPECT_OK(rafter_samples_save(&samples, "a.npy"));
        free(samples.values);
    }
}
END_TEST

START_TEST(samples_that_are_cut_short_are_refused) {
    write_npy(1, "'|u1'", "False", "(2, 3)", BYTES("abcde"));
    rafter_samples samples;
    EXPECT_ERROR(rafter_samples_load("a.npy", &samples), RAFTER_ERROR_FORMAT, "cut short");
    ck_assert_ptr_null(samples.values);
}
END_TEST

START_TEST(fortran_order_is_turned) {
    char data[24];
    for (int i = 0; i < 24; i++)
        data[i / 12 + i / 4 % 3 * 2 + i % 4 * 6] = (char)i;
    write_npy(1, "'|u1'", "True", "(2L, 3L, 4L)", data, sizeof data);
    rafter_dense *dense;
    EXPECT_OK(rafter_dense_load("a.npy", RAFTER_F64, &dense));
    for (int i = 0; i < 24; i++)
        ck_assert_double_eq(((double *)dense->values)[i], i);
    rafter_dense_destroy(dense);
    rafter_samples samples;
    EXPECT_OK(rafter_samples_load("a.npy", &samples));
    for (int i = 0; i < 24; i++)
        ck_assert_int_eq(((uint8_t *)samples.values)[i], i);
    free(samples.values);
    rafter_matrix *a;
    EXPECT_ERROR(rafter_matrix_load("a.npy", RAFTER_F64, &a), RAFTER_ERROR_FORMAT, "array has 3");
}
END_TEST

START_TEST(matrix_has_the_non_zeros) {
    write_npy(1, "'|u1'", "False", "(2, 3)", BYTES("\0\0\0\0\0\7"));
    rafter_matrix *a;
    EXPECT_OK(rafter_matrix_load("a.npy", RAFTER_F32, &a));
    ck_assert(a->rows == 2 && a->columns == 3 && a->entries == 1);
    ck_assert(*(const int32_t *)a->row_indices.host == 1 &&
              *(const int32_t *)a->column_indices.host == 2 && *(const float *)a->values.host == 7);
    rafter_matrix_destroy(a);
}
END_TEST

START_TEST(saved_array_loads_again) {
    static const rafter_shape shapes[] = {{0, {}}, {1, {}}, {1, {50000}}, {4, {5, 10, 20, 50}}};
    static float values[50000];
    for (size_t i = 0; i < RF_COUNT(values); i++)
        values[i] = (float)i + 0.5F;
    EXPECT_OK(rafter_dense_save(&(rafter_dense){shapes[_i], RAFTER_F32, values}, "new/a.npy"));
    for (rafter_arithmetic type = RAFTER_F32; type <= RAFTER_F64; type++) {
        rafter_dense *dense;
        EXPECT_OK(rafter_dense_load("new/a.npy", type, &dense));
        ck_assert_int_eq(dense->shape.dimensions, shapes[_i].dimensions);
        ck_assert_mem_eq(dense->shape.sizes, shapes[_i].sizes, sizeof shapes->sizes);
        for (int64_t i = 0; i < rf_element_count(&shapes[_i]); i++)
            if (rf_value_at(dense->values, type, i) != values[i])
                ck_abort_msg("value %d differs", (int)i);
        rafter_dense_destroy(dense);
    }
}
END_TEST

static const struct {
    int version;
    const char *type, *shape, *message;
} faults[] = {
    {4, "'<f8'", "(1,)", "a.npy: .npy version 4 is not supported"},
    {1, "'<c16'", "(1,)", "a.npy: complex values are not supported"},
    {1, "'|O'", "(1,)", "Python objects are not supported"},
    {1, "'<U3'", "(1,)", "values of its dtype are not supported"},
    {1, "[('a', '<f4')]", "(1,)", "records are not supported"},
    {1, "'<f8'", "(-1,)", "no valid 'shape'"},
    {1, "'<f8'", "(1, 1, 1, 1, 1, 1, 1, 1, 1)", "more dimensions than the limit of 8"},
    {1, "'<f8'", "(4294967296, 4294967296)", "its sizes overflow"},
    {1, "'<f8'", "(1000000000000,)", "cut short: its header promises 1000000000000 values"},
    {1, "'<f8'", "(3,)", "a.npy: the file is cut short"},
    {1, "'<f8'", "(2,)", "a.npy: value 1 is too large for f32"},
};

START_TEST(fault_is_named) {
    const double data[] = {1, 1e39};
    write_npy(faults[_i].version, faults[_i].type, "False", faults[_i].shape, data, sizeof data);
    rafter_dense *dense;
    ck_assert(rafter_dense_load("a.npy", RAFTER_F32, &dense) != RAFTER_OK && !dense);
    ck_assert_msg(strstr(rafter_last_error(), faults[_i].message), "%s", rafter_last_error());
}
END_TEST

START_TEST(every_cut_is_refused) {
    for (int length = write_npy(2, "'<i2'", "True", "(1, 2)", BYTES("abcd")) + 3; length >= 0;
         length--) {
        ck_assert_int_eq(truncate("a.npy", length), 0);
        rafter_dense *dense;
        EXPECT_ERROR(rafter_dense_load("a.npy", RAFTER_F64, &dense), RAFTER_ERROR_FORMAT, "a.npy:");
    }
}
END_TEST

void add_tests(Suite *suite) {
    TCase *tests = add_case(suite, "npy");
    tcase_add_loop_test(tests, type_is_converted, 0, RF_COUNT(types));
    tcase_add_loop_test(tests, only_uint8_gives_8_bit_samples, 0, RF_COUNT(types));
    tcase_add_test(tests, samples_that_are_cut_short_are_refused);
    tcase_add_test(tests, fortran_order_is_turned);
    tcase_add_test(tests, matrix_has_the_non_zeros);
    tcase_add_loop_test(tests, saved_array_loads_again, 0, 4);
    tcase_add_loop_test(tests, fault_is_named, 0, RF_COUNT(faults));
    tcase_add_test(tests, every_cut_is_refused);
}
