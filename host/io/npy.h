/* NumPy's .npy files, versions 1 to 3. */
#ifndef RF_NPY_H
#define RF_NPY_H

#include "host/io/dense.h"

constexpr int RF_NPY_FIRST_BYTE = 0x93;

typedef struct rf_npy {
    rafter_shape shape;
    bool big_endian, fortran_order;
    char kind;    /* of an element: b, i, u or f */
    size_t width; /* in bytes */
} rf_npy;

rafter_status rf_npy_read_header(rf_stream *stream, rf_npy *header);

/* Here and below, `value_bytes` gives the type in memory: 8 for f64, 4 for f32, and 1 for uint8,
 * which the file must then hold. The caller frees the values, on failure too. */
rafter_status rf_npy_read_array(rf_stream *stream, const rf_npy *header, size_t value_bytes,
                                void **values);

void rf_npy_write(FILE *out, const rafter_shape *shape, size_t value_bytes, const void *values);

#endif
