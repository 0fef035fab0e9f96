/* The types of a kernel's arguments. An element of a vector type is so many scalars. */
#ifndef RF_ELEMENTS_H
#define RF_ELEMENTS_H

#include <stddef.h>

typedef enum rf_scalar_kind { RF_SIGNED, RF_UNSIGNED, RF_FLOATING } rf_scalar_kind;

typedef struct rf_type {
    rf_scalar_kind kind;
    size_t scalar_bytes;
    size_t scalars;
} rf_type;

static inline bool rf_is_custom(const rf_type *type) {
    return type->scalar_bytes == 1 && type->scalars > 1;
}

/* By T1's name or OpenCL's. False if there is none. */
bool rf_type_named(const char *name, rf_type *type);

double rf_scalar_get(const rf_type *type, const void *data, size_t index);

/* Integers are cut toward zero, and wrap around. */
void rf_scalar_set(const rf_type *type, void *data, size_t index, double value);

#endif
