/* A sparse matrix with the options of one product, which planning and tuning take. */
#ifndef RF_PYTHON_MATRIX_H
#define RF_PYTHON_MATRIX_H

#include "host/python/array.h"
#include "host/python/problem.h"

/* An array that the library reads where it lies. It starts zeroed. */
typedef struct lent_array {
    array array;
    bool is_open;
    rafter_buffer *buffer;
} lent_array;

/* A dense array, on the host or on the GPU of `device`. The caller ends the loan, on failure too.
 */
bool lend_array(PyObject *object, rafter_device *device, lent_array *lent, rafter_array *result);
void end_loan(lent_array *lent);

typedef struct product {
    problem problem;
    rafter_matrix matrix;
    rafter_spmv_options options;
    lent_array rows, columns, values;
} product;

extern const operation spmv_operation;

#endif
