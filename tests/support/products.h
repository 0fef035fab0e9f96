/* Planning a test's matrix, and holding the plan's products against the reference. */
#ifndef TEST_PRODUCTS_H
#define TEST_PRODUCTS_H

#include "tests/support/arrays.h"

typedef struct test_product {
    const test_matrix *matrix; /* borrowed */
    matrix_form form;
    rafter_spmv_options options;
    rafter_spmv *plan; /* the caller destroys it */
} test_product;

/* The arrays that the plan was given are gone when these return. */
rafter_status try_to_plan(test_product *product);
test_product plan_product(const test_matrix *matrix, matrix_form form, rafter_spmv_options options);
rafter_status try_to_set_values(const test_product *product, bool on_device);

const char *configuration_of(const test_product *product);

/* The numbers of x, and of y. */
size_t x_count(const test_product *product);
size_t y_count(const test_product *product);

/* The caller frees them. */
double *random_reals(size_t count);

/* One run, on a y full of NaNs if beta is 0. The caller frees the result, which is verified. */
double *run_product(const test_product *product, double alpha, const double *x, double beta);

/* Runs with a random x: twice for the same bits, with alpha and beta, and with NaNs in x. */
void check_product(const test_product *product);

/* Plans, checks and destroys. */
void check_matrix(const test_matrix *matrix, matrix_form form, rafter_spmv_options options);

/* Settings for the device's own algorithm on the merged format, times one vector. */
const char *merged_format(void);

#endif
