#include "host/kernel/elements.h"

#include "base/array.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

bool rf_type_named(const char *name, rf_type *type) {
    static const struct {
        const char *t1, *opencl;
        rf_scalar_kind kind;
        size_t bytes;
    } scalars[] = {{"int8", "char", RF_SIGNED, 1},     {"uint8", "uchar", RF_UNSIGNED, 1},
                   {"int16", "short", RF_SIGNED, 2},   {"uint16", "ushort", RF_UNSIGNED, 2},
                   {"int32", "int", RF_SIGNED, 4},     {"uint32", "uint", RF_UNSIGNED, 4},
                   {"int64", "long", RF_SIGNED, 8},    {"uint64", "ulong", RF_UNSIGNED, 8},
                   {"bool", "bool", RF_UNSIGNED, 1},   {"half", "half", RF_FLOATING, 2},
                   {"float", "float", RF_FLOATING, 4}, {"double", "double", RF_FLOATING, 8}};
    static const char *const widths[] = {"", "2", "4", "8", "16"};
    /* In T1, int8 and int16 are scalars, so only floats have vectors. */
    for (size_t i = 0; i < RF_COUNT(scalars); i++) {
        const size_t stem = strlen(scalars[i].t1);
        for (size_t w = 0; w < (scalars[i].kind == RF_FLOATING ? RF_COUNT(widths) : 1); w++) {
            *type = (rf_type){scalars[i].kind, scalars[i].bytes, (size_t)1 << w};
            if (strcasecmp(name, scalars[i].opencl) == 0 ||
                (strncasecmp(name, scalars[i].t1, stem) == 0 &&
                 strcmp(name + stem, widths[w]) == 0))
                return true;
        }
    }
    return false;
}

static double from_half(uint64_t bits) {
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    const double size = exponent == 31 ? (fraction != 0 ? NAN : INFINITY)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

/* A fraction that rounds up carries into the exponent, and at last into infinity. */
static uint64_t to_half(double value) {
    if (isnan(value))
        return 0x7e00;
    const double size = fmin(fabs(value), 65536);
    const int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    return (signbit(value) ? 0x8000U : 0) +
           (uint64_t)((exponent + 14) * 1024 + lrint(ldexp(size, 10 - exponent)));
}

/* OpenCL's hosts are little-endian, so a narrow integer is the start of a wide one. */
double rf_scalar_get(const rf_type *type, const void *data, size_t index) {
    if (type->kind == RF_FLOATING && type->scalar_bytes > 2)
        return type->scalar_bytes == 4 ? ((const float *)data)[index]
                                       : ((const double *)data)[index];
    uint64_t bits = 0;
    memcpy(&bits, (const char *)data + index * type->scalar_bytes, type->scalar_bytes);
    const uint64_t sign = (uint64_t)1 << (8 * type->scalar_bytes - 1);
    return type->kind == RF_FLOATING ? from_half(bits)
           : type->kind == RF_SIGNED ? (double)(int64_t)((bits ^ sign) - sign)
                                     : (double)bits;
}

void rf_scalar_set(const rf_type *type, void *data, size_t index, double value) {
    if (type->kind == RF_FLOATING && type->scalar_bytes == 4) {
        ((float *)data)[index] = (float)value;
    } else if (type->kind == RF_FLOATING && type->scalar_bytes == 8) {
        ((double *)data)[index] = value;
    } else {
        const uint64_t size =
            type->kind == RF_FLOATING ? to_half(value) : (uint64_t)fmod(fabs(value), 0x1p64);
        const uint64_t bits = type->kind != RF_FLOATING && value < 0 ? -size : size;
        memcpy((char *)data + index * type->scalar_bytes, &bits, type->scalar_bytes);
    }
}
