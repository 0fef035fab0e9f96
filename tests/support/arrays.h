/* A test's numbers and matrices, in the forms that the library takes. */
#ifndef TEST_ARRAYS_H
#define TEST_ARRAYS_H

#include "tests/support/matrices.h"

/* Zeroed, it is CSR in f32 with 32-bit indices, on the host. */
typedef struct matrix_form {
    rafter_arithmetic type;
    rafter_matrix_format format;
    rafter_index_type index_type;
    bool on_device;
    bool lacks_values;
} matrix_form;

rafter_buffer *buffer_of_reals(const double *numbers, size_t count, rafter_arithmetic type);

/* The caller frees them. */
double *reals_in(const rafter_buffer *buffer, rafter_arithmetic type);

/* Entries keep their order, so for CSR they must come row by row. */
rafter_matrix arrays_of(const test_matrix *matrix, matrix_form form);
rafter_array values_of(const test_matrix *matrix, matrix_form form);

/* Both overwrite before they free, as the next owner of that memory would. */
void discard_arrays(const rafter_matrix *arrays);
void discard_array(rafter_array array);

#endif
