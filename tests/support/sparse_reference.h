/* The sparse product in long double, one entry after the other. */
#ifndef TEST_SPARSE_REFERENCE_H
#define TEST_SPARSE_REFERENCE_H

#include "tests/support/matrices.h"

/* y = alpha·A·x + beta·y. All numbers count as the type rounds them. */
typedef struct product_terms {
    const test_matrix *matrix;
    rafter_arithmetic type;
    bool transpose;
    size_t vectors;
    double alpha, beta;
    const double *x, *y;
} product_terms;

/* Fails the test unless each number is as near as promised, or the same NaN or infinity. */
void expect_reference(const product_terms *terms, const double *found, const char *configuration);

#endif
