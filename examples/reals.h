/* Arrays whose numbers are f32 or f64. */
#ifndef EXAMPLES_REALS_H
#define EXAMPLES_REALS_H

#include <rafter/rafter.h>

static inline size_t real_bytes(rafter_arithmetic type) {
    return type == RAFTER_F64 ? sizeof(double) : sizeof(float);
}

static inline double get_real(const void *array, rafter_arithmetic type, size_t index) {
    return type == RAFTER_F64 ? ((const double *)array)[index] : ((const float *)array)[index];
}

static inline void set_real(void *array, rafter_arithmetic type, size_t index, double value) {
    if (type == RAFTER_F64)
        ((double *)array)[index] = value;
    else
        ((float *)array)[index] = (float)value;
}

#endif
