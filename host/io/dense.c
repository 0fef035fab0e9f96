#include "host/io/dense.h"

#include <stdlib.h>
#include <string.h>

int64_t rf_element_count(const rafter_shape *shape) {
    int64_t count = 1;
    bool empty = false;
    for (int i = 0; i < shape->dimensions; i++) {
        const int64_t size = RF_MAX(shape->sizes[i], 1);
        if (shape->sizes[i] < 0 || size > INT64_MAX / 16 / count)
            return -1;
        empty |= shape->sizes[i] == 0;
        count *= size;
    }
    return empty ? 0 : count;
}

static rafter_status allocate(const rafter_shape *shape, size_t value_bytes, void **values,
                              const char *path) {
    const int64_t count = rf_element_count(shape);
    *values = count < 0 ? nullptr : calloc((size_t)count + 1, value_bytes);
    return *values ? RAFTER_OK
                   : RF_FAIL(RAFTER_ERROR_MEMORY,
                             "%s: as a dense array, it does not fit the host's memory", path);
}

rafter_status rf_dense_allocate(rafter_dense *dense, const char *path) {
    return allocate(&dense->shape, rf_value_bytes(dense->type), &dense->values, path);
}

rafter_status rf_from_fortran(const rafter_shape *shape, size_t value_bytes, void **values,
                              const char *path) {
    const int64_t count = rf_element_count(shape);
    if (count > 0 && (shape->dimensions == 0 || count == shape->sizes[0]))
        return RAFTER_OK;
    void *ordered;
    RF_TRY(allocate(shape, value_bytes, &ordered, path));
    rf_prefer_huge_pages(ordered, (size_t)count * value_bytes);
    int64_t strides[RAFTER_MAX_DIMENSIONS] = {};
    for (int i = 0; i < shape->dimensions; i++)
        strides[i] = i == 0 ? 1 : strides[i - 1] * shape->sizes[i - 1];

    int64_t indices[RAFTER_MAX_DIMENSIONS] = {};
    for (int64_t to = 0, from = 0; to < count; to++) {
        memcpy((char *)ordered + to * value_bytes, (char *)*values + from * value_bytes,
               value_bytes);
        for (int i = shape->dimensions - 1; i >= 0; i--) {
            from += strides[i];
            if (++indices[i] < shape->sizes[i])
                break;
            from -= strides[i] * shape->sizes[i];
            indices[i] = 0;
        }
    }
    free(*values);
    *values = ordered;
    return RAFTER_OK;
}

rafter_status rf_dense_to_entries(const rafter_dense *dense, rf_table *entries) {
    *entries = rf_entry_table(dense->type, true);
    const int64_t count = rf_element_count(&dense->shape);
    const int64_t columns = rf_column_count(&dense->shape);
    size_t non_zeros = 0;
    for (int64_t i = 0; i < count; i++)
        non_zeros += rf_value_at(dense->values, dense->type, i) != 0;
    RF_TRY(rf_table_reserve(entries, non_zeros));
    for (int64_t row = 0; row * columns < count; row++)
        for (int64_t column = 0; column < columns; column++) {
            const double value = rf_value_at(dense->values, dense->type, row * columns + column);
            if (value != 0)
                rf_add_entry(entries, dense->type, row, column, value);
        }
    return RAFTER_OK;
}

rafter_status rf_dense_from_entries(rafter_dense *dense, const rf_table *entries,
                                    const char *path) {
    RF_TRY(rf_dense_allocate(dense, path));
    const int32_t *rows = entries->columns[RF_ROWS];
    const int32_t *columns = entries->columns[RF_COLUMNS];
    const void *values = entries->columns[RF_VALUES];
    for (size_t i = 0; i < entries->count; i++) {
        const size_t place = (size_t)(rows[i] * rf_column_count(&dense->shape) + columns[i]);
        rf_set_value(dense->values, dense->type, place,
                     rf_value_at(dense->values, dense->type, place) +
                         (values ? rf_value_at(values, dense->type, i) : 1));
    }
    return RAFTER_OK;
}
