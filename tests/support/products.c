#include "tests/support/products.h"

#include "platforms/device.h"
#include "tests/support/sparse_reference.h"

#include <math.h>

rafter_status try_to_plan(test_product *product) {
    const rafter_matrix arrays = arrays_of(product->matrix, product->form);
    const rafter_status status =
        rafter_spmv_plan(test_device(), &arrays, &product->options, &product->plan);
    discard_arrays(&arrays);
    return status;
}

test_product plan_product(const test_matrix *matrix, matrix_form form,
                          rafter_spmv_options options) {
    test_product product = {matrix, form, options, nullptr};
    EXPECT_OK(try_to_plan(&product));
    return product;
}

rafter_status try_to_set_values(const test_product *product, bool on_device) {
    const matrix_form form = {.type = product->form.type, .on_device = on_device};
    const rafter_array values = values_of(product->matrix, form);
    const rafter_status status = rafter_spmv_set_values(product->plan, values);
    discard_array(values);
    return status;
}

const char *configuration_of(const test_product *product) {
    return rafter_spmv_describe(product->plan)->choice.configuration;
}

static size_t vectors_of(const test_product *product) {
    return (size_t)RF_MAX(product->options.vectors, 1);
}

size_t x_count(const test_product *product) {
    const test_matrix *matrix = product->matrix;
    return (size_t)(product->options.transpose ? matrix->rows : matrix->columns) *
           vectors_of(product);
}

size_t y_count(const test_product *product) {
    const test_matrix *matrix = product->matrix;
    return (size_t)(product->options.transpose ? matrix->columns : matrix->rows) *
           vectors_of(product);
}

double *random_reals(size_t count) {
    double *numbers = calloc(count + 1, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = random_real();
    return numbers;
}

double *run_product(const test_product *product, double alpha, const double *x, double beta) {
    const rafter_arithmetic type = product->form.type;
    const size_t count = y_count(product);
    double *y = random_reals(count);
    for (size_t i = 0; beta == 0 && i < count; i++)
        y[i] = NAN;
    rafter_buffer *x_buffer = buffer_of_reals(x, x_count(product), type);
    rafter_buffer *y_buffer = buffer_of_reals(y, count, type);
    EXPECT_OK(rafter_spmv_run(product->plan, alpha, x_buffer, beta, y_buffer));
    double *found = reals_in(y_buffer, type);
    const product_terms terms = {
        product->matrix, type, product->options.transpose, vectors_of(product), alpha, beta, x, y};
    expect_reference(&terms, found, configuration_of(product));
    rafter_buffer_destroy(x_buffer);
    rafter_buffer_destroy(y_buffer);
    free(y);
    return found;
}

void check_product(const test_product *product) {
    const size_t count = x_count(product);
    double *x = random_reals(count);
    double *first = run_product(product, 1, x, 0);
    /* Padding would most likely read one of the ends. */
    double *spoiled = random_reals(count);
    spoiled[count / 2] = -INFINITY;
    spoiled[count - (count > 0)] = INFINITY;
    spoiled[0] = NAN;
    free(run_product(product, 2, spoiled, 0));
    free(run_product(product, -0.3, x, 1.7));
    double *again = run_product(product, 1, x, 0);
    ck_assert_msg(memcmp(first, again, y_count(product) * sizeof *first) == 0,
                  "%s gives other bits on a later run", configuration_of(product));
    free(again);
    free(spoiled);
    free(first);
    free(x);
}

void check_matrix(const test_matrix *matrix, matrix_form form, rafter_spmv_options options) {
    const test_product product = plan_product(matrix, form, options);
    check_product(&product);
    rafter_spmv_destroy(product.plan);
}

const char *merged_format(void) {
    return rf_is_cpu(test_device()) ? "algorithm=simd" : "algorithm=merged";
}
