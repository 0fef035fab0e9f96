#include "tests/support/arrays.h"

#include "host/io/dense.h"
#include "platforms/device.h"

#include <malloc.h>

/* It takes over `data`. */
static rafter_array place(void *data, size_t bytes, bool on_device) {
    if (!on_device)
        return (rafter_array){.host = data};
    rafter_buffer *buffer;
    EXPECT_OK(rafter_buffer_create(test_device(), bytes, &buffer));
    EXPECT_OK(rafter_buffer_write(buffer, 0, data, bytes));
    free(data);
    return (rafter_array){.buffer = buffer};
}

static rafter_array place_reals(const double *numbers, size_t count, matrix_form form) {
    const size_t bytes = count * rf_real_bytes(form.type);
    void *data = malloc(RF_MAX(bytes, 1));
    for (size_t i = 0; i < count; i++)
        rf_set_value(data, form.type, i, numbers[i]);
    return place(data, bytes, form.on_device);
}

static rafter_array place_indices(const int *indices, size_t count, matrix_form form) {
    const size_t bytes = count * (form.index_type == RAFTER_INT64 ? 8 : 4);
    void *data = malloc(RF_MAX(bytes, 1));
    for (size_t i = 0; i < count; i++) {
        if (form.index_type == RAFTER_INT64)
            ((int64_t *)data)[i] = indices[i];
        else
            ((int32_t *)data)[i] = indices[i];
    }
    return place(data, bytes, form.on_device);
}

rafter_buffer *buffer_of_reals(const double *numbers, size_t count, rafter_arithmetic type) {
    const matrix_form form = {.type = type, .on_device = true};
    return (rafter_buffer *)place_reals(numbers, count, form).buffer;
}

double *reals_in(const rafter_buffer *buffer, rafter_arithmetic type) {
    const size_t count = buffer->bytes / rf_real_bytes(type);
    void *data = malloc(buffer->bytes + 1);
    EXPECT_OK(rafter_buffer_read(buffer, 0, data, buffer->bytes));
    double *numbers = calloc(count + 1, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = rf_value_at(data, type, i);
    free(data);
    return numbers;
}

rafter_array values_of(const test_matrix *matrix, matrix_form form) {
    double *values = calloc(matrix->entries.count + 1, sizeof *values);
    for (size_t i = 0; i < matrix->entries.count; i++)
        values[i] = matrix->entries.items[i].value;
    const rafter_array array = place_reals(values, matrix->entries.count, form);
    free(values);
    return array;
}

rafter_matrix arrays_of(const test_matrix *matrix, matrix_form form) {
    const size_t count = matrix->entries.count;
    const size_t offset_count = (size_t)matrix->rows + 1;
    int *rows = calloc(2 * count + offset_count, sizeof *rows);
    int *columns = rows + count;
    int *offsets = columns + count;
    for (size_t i = 0; i < count; i++) {
        rows[i] = matrix->entries.items[i].row;
        columns[i] = matrix->entries.items[i].column;
        offsets[rows[i] + 1]++;
    }
    for (size_t row = 1; row < offset_count; row++)
        offsets[row] += offsets[row - 1];
    const rafter_matrix arrays = {matrix->rows,
                                  matrix->columns,
                                  (int64_t)count,
                                  form.format,
                                  form.index_type,
                                  form.type,
                                  form.format == RAFTER_CSR
                                      ? place_indices(offsets, offset_count, form)
                                      : place_indices(rows, count, form),
                                  place_indices(columns, count, form),
                                  form.lacks_values ? (rafter_array){} : values_of(matrix, form)};
    free(rows);
    return arrays;
}

void discard_array(rafter_array array) {
    void *host = (void *)array.host;
    rafter_buffer *buffer = (rafter_buffer *)array.buffer;
    if (host)
        explicit_bzero(host, malloc_usable_size(host));
    free(host);
    if (buffer) {
        void *zeros = calloc(buffer->bytes + 1, 1);
        EXPECT_OK(rafter_buffer_write(buffer, 0, zeros, buffer->bytes));
        free(zeros);
    }
    rafter_buffer_destroy(buffer);
}

void discard_arrays(const rafter_matrix *arrays) {
    discard_array(arrays->row_indices);
    discard_array(arrays->column_indices);
    discard_array(arrays->values);
}
