#include "host/sparse/reference.h"

#include "base/error.h"
#include "base/random.h"
#include "host/io/dense.h"

#include <float.h>
#include <math.h>

/* From 1/2 to 1 in magnitude, with 12 significant bits. */
static double factor_at(uint64_t seed, uint64_t index) {
    uint64_t state = seed << 32 | index;
    const uint64_t bits = rf_random(&state);
    return (double)(2048 + bits % 2048) / (bits >> 63 ? -4096 : 4096);
}

static double column_at(uint64_t index) {
    return factor_at(1, index);
}

static double row_at(uint64_t index) {
    return factor_at(2, index);
}

void rf_reference_product(const rafter_matrix *matrix, rf_reference_row *rows) {
    const int32_t *offsets = matrix->row_indices.host;
    const int32_t *columns = matrix->column_indices.host;
    for (int64_t row = 0; row < matrix->rows; row++) {
        long double sum = 0;
        double magnitude = 0;
        for (int32_t i = offsets[row]; i < offsets[row + 1]; i++) {
            const double term =
                rf_value_at(matrix->values.host, matrix->value_type, i) * column_at(columns[i]);
            sum += term;
            magnitude += fabs(term);
        }
        rows[row] = (rf_reference_row){(double)sum, magnitude};
    }
}

void rf_write_reference_x(const rafter_matrix *matrix, size_t vectors, void *x) {
    for (size_t i = 0; i < (size_t)matrix->columns * vectors; i++)
        rf_set_value(x, matrix->value_type, i, column_at(i / vectors) * row_at(i % vectors));
}

rafter_status rf_compare_to_reference(const rf_reference_row *rows, size_t count, size_t vectors,
                                      rafter_arithmetic type, const void *y, double factor,
                                      double slack) {
    const bool is_f64 = type == RAFTER_F64;
    const double tolerance = slack * (is_f64 ? 1e-12 : 1e-5);
    const double largest = (is_f64 ? DBL_MAX : FLT_MAX) / slack;
    const double least = slack * (is_f64 ? DBL_MIN : FLT_MIN);
    for (size_t row = 0; row < count; row++) {
        /* A row that can overflow, or holds a NaN, has no one right result. */
        for (size_t v = 0; v < vectors && rows[row].magnitude < largest; v++) {
            const double expected = factor * rows[row].sum * row_at(v);
            const double found = rf_value_at(y, type, row * vectors + v);
            if (!(fabs(found - expected) <=
                  tolerance * rows[row].magnitude * fabs(row_at(v)) + least))
                return RF_FAIL(
                    RAFTER_ERROR_DEVICE,
                    "of %zu rows, row %zu has %.9g in column %zu, not the reference's %.9g", count,
                    row, found, v, expected);
        }
    }
    return RAFTER_OK;
}
