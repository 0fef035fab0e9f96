#include "tests/support/sparse_reference.h"

#include <math.h>

typedef struct exact_sum {
    long double value, magnitude;
} exact_sum;

static long double rounded(const product_terms *terms, double number) {
    return terms->type == RAFTER_F64 ? number : (float)number;
}

static void add_term(exact_sum *sum, long double term) {
    sum->value += term;
    sum->magnitude += fabsl(term);
}

static bool agrees(exact_sum sum, double found, double tolerance) {
    if (isnan(sum.value))
        return isnan(found);
    return isinf(sum.value) ? found == sum.value
                            : fabsl(found - sum.value) <= tolerance * sum.magnitude;
}

void expect_reference(const product_terms *terms, const double *found, const char *configuration) {
    const test_matrix *matrix = terms->matrix;
    const size_t vectors = terms->vectors;
    const size_t count = (size_t)(terms->transpose ? matrix->columns : matrix->rows) * vectors;
    exact_sum *sums = calloc(count + 1, sizeof *sums);
    for (size_t i = 0; i < matrix->entries.count; i++) {
        const matrix_entry entry = matrix->entries.items[i];
        const size_t row = (size_t)(terms->transpose ? entry.column : entry.row);
        const size_t column = (size_t)(terms->transpose ? entry.row : entry.column);
        const long double factor = rounded(terms, terms->alpha) * rounded(terms, entry.value);
        for (size_t v = 0; v < vectors; v++)
            add_term(&sums[row * vectors + v],
                     factor * rounded(terms, terms->x[column * vectors + v]));
    }
    for (size_t i = 0; i < count; i++) {
        if (terms->beta != 0)
            add_term(&sums[i], rounded(terms, terms->beta) * rounded(terms, terms->y[i]));
        if (!agrees(sums[i], found[i], terms->type == RAFTER_F64 ? 1e-12 : 1e-5))
            ck_abort_msg("%s, on %d x %d with %zu entries and %zu vectors, with alpha %g and beta "
                         "%g: y[%zu][%zu] is %.17g, not %.17Lg",
                         configuration, matrix->rows, matrix->columns, matrix->entries.count,
                         vectors, terms->alpha, terms->beta, i / vectors, i % vectors, found[i],
                         sums[i].value);
    }
    free(sums);
}
