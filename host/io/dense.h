/* Arrays of f32 or f64 in the host's memory. */
#ifndef RF_DENSE_H
#define RF_DENSE_H

#include "host/io/table.h"

#include <rafter/files.h>

static inline size_t rf_value_bytes(rafter_arithmetic type) {
    return type == RAFTER_F32 ? sizeof(float) : sizeof(double);
}

static inline double rf_value_at(const void *values, rafter_arithmetic type, size_t index) {
    return type == RAFTER_F32 ? ((const float *)values)[index] : ((const double *)values)[index];
}

static inline void rf_set_value(void *values, rafter_arithmetic type, size_t index, double value) {
    if (type == RAFTER_F32)
        ((float *)values)[index] = (float)value;
    else
        ((double *)values)[index] = value;
}

/* The columns of a table of a matrix's entries. */
enum { RF_ROWS, RF_COLUMNS, RF_VALUES };

static inline rf_table rf_entry_table(rafter_arithmetic type, bool has_values) {
    return (rf_table){
        .widths = {sizeof(int32_t), sizeof(int32_t), has_values ? rf_value_bytes(type) : 0}};
}

/* There must be room. */
static inline void rf_add_entry(rf_table *entries, rafter_arithmetic type, int64_t row,
                                int64_t column, double value) {
    const size_t index = entries->count++;
    ((int32_t *)entries->columns[RF_ROWS])[index] = (int32_t)row;
    ((int32_t *)entries->columns[RF_COLUMNS])[index] = (int32_t)column;
    if (entries->columns[RF_VALUES])
        rf_set_value(entries->columns[RF_VALUES], type, index, value);
}

/* Of a matrix or a vector. */
static inline int64_t rf_column_count(const rafter_shape *shape) {
    return shape->dimensions == 2 ? shape->sizes[1] : 1;
}

/* -1 if a size is negative, or their bytes could overflow. */
int64_t rf_element_count(const rafter_shape *shape);

/* Gives zeros to an array that has its shape and type. */
rafter_status rf_dense_allocate(rafter_dense *dense, const char *path);

/* Reorders values whose first index runs fastest. */
rafter_status rf_from_fortran(const rafter_shape *shape, size_t value_bytes, void **values,
                              const char *path);

/* Between a matrix or vector and its entries. The caller releases what they fill, on failure too.
 */
rafter_status rf_dense_to_entries(const rafter_dense *dense, rf_table *entries);
rafter_status rf_dense_from_entries(rafter_dense *dense, const rf_table *entries, const char *path);

#endif
