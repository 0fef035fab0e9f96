#include "host/io/npy.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

constexpr int MAX_HEADER_BYTES = 1 << 14;
constexpr int HEADER_ALIGNMENT = 64;
constexpr int BLOCK_BYTES = 1 << 16;
constexpr int HOST_IS_BIG_ENDIAN = BYTE_ORDER == BIG_ENDIAN;

static uint64_t read_bits(const unsigned char *bytes, size_t width, bool big_endian) {
    uint64_t bits = 0;
    for (size_t i = 0; i < width; i++)
        bits = bits << 8 | bytes[big_endian ? i : width - 1 - i];
    return bits;
}

static rafter_status malformed(const char *part) {
    return RF_FAIL(RAFTER_ERROR_FORMAT, "the .npy header has no valid '%s'", part);
}

/* The header is a Python dictionary. Gives where the key's value starts, or an empty text. */
static const char *find_value(const char *text, const char *key) {
    const char *at = strstr(text, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static rafter_status parse_type(const char *at, rf_npy *header) {
    if (*at == '[')
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "arrays of records are not supported");
    header->big_endian = *at == '>' || (*at != '<' && HOST_IS_BIG_ENDIAN);
    at += strspn(at, "<>|=");
    const int length = (int)strcspn(at, "'\"");
    if (length == 0 || !at[length])
        return malformed("descr");
    static const char *const types[] = {"b1", "i1", "i2", "i4", "i8", "u1",
                                        "u2", "u4", "u8", "f2", "f4", "f8"};
    for (size_t i = 0; i < RF_COUNT(types); i++)
        if (length == 2 && strncmp(at, types[i], 2) == 0) {
            header->kind = at[0];
            header->width = (size_t)(at[1] - '0');
            return RAFTER_OK;
        }
    return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                   "%s are not supported, only floats and integers of up to 64 bits, and booleans",
                   *at == 'c'   ? "complex values"
                   : *at == 'O' ? "Python objects"
                   : *at == 'f' ? "long doubles"
                                : "values of its dtype");
}

static rafter_status parse_shape(const char *at, rafter_shape *shape) {
    if (*at++ != '(')
        return malformed("shape");
    for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, ")) { /* Python 2 wrote 3L */
        if (*at < '0' || *at > '9')
            return malformed("shape");
        if (shape->dimensions == RAFTER_MAX_DIMENSIONS)
            return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "more dimensions than the limit of %d",
                           RAFTER_MAX_DIMENSIONS);
        char *end;
        shape->sizes[shape->dimensions++] = strtoll(at, &end, 10);
        at = end;
    }
    return rf_element_count(shape) < 0 ? RF_FAIL(RAFTER_ERROR_FORMAT, "its sizes overflow")
                                       : RAFTER_OK;
}

static rafter_status parse_header(const char *text, int64_t most_bytes, rf_npy *header) {
    *header = (rf_npy){};
    RF_TRY(parse_type(find_value(text, "descr"), header));
    RF_TRY(parse_shape(find_value(text, "shape"), &header->shape));
    const char *order = find_value(text, "fortran_order");
    header->fortran_order = strncmp(order, "True", 4) == 0;
    if (!header->fortran_order && strncmp(order, "False", 5) != 0)
        return malformed("fortran_order");
    const int64_t count = rf_element_count(&header->shape);
    if (count * (int64_t)header->width > most_bytes)
        return RF_FAIL(RAFTER_ERROR_FORMAT,
                       "the file is cut short: its header promises %" PRId64 " values", count);
    return RAFTER_OK;
}

static rafter_status read_exactly(rf_stream *stream, void *bytes, size_t count) {
    size_t got;
    RF_TRY(rf_stream_read(stream, bytes, count, &got));
    return got == count ? RAFTER_OK
                        : RF_FAIL(RAFTER_ERROR_FORMAT, "%s: the file is cut short", stream->path);
}

rafter_status rf_npy_read_header(rf_stream *stream, rf_npy *header) {
    unsigned char start[8];
    RF_TRY(read_exactly(stream, start, sizeof start));
    if (memcmp(start, MAGIC, strlen(MAGIC)) != 0)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: neither a .npy nor a Matrix Market file",
                       stream->path);
    const int version = start[strlen(MAGIC)];
    if (version < 1 || version > 3)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "%s: .npy version %d is not supported, only 1 to 3", stream->path, version);
    const size_t width = version == 1 ? 2 : 4;
    RF_TRY(read_exactly(stream, start, width));
    const size_t length = read_bits(start, width, false);
    char text[MAX_HEADER_BYTES + 1];
    if (length > MAX_HEADER_BYTES)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "%s: its header is longer than the limit of %d bytes", stream->path,
                       MAX_HEADER_BYTES);
    RF_TRY(read_exactly(stream, text, length));
    text[length] = '\0';
    const rafter_status status = parse_header(text, stream->most_bytes, header);
    return status ? RF_FAIL(status, "%s: %s", stream->path, rf_error()) : RAFTER_OK;
}

static double from_half(uint64_t bits) {
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    const double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                             : exponent == 0 ? ldexp(fraction, -24)
                                             : ldexp(1024 + fraction, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

/* Integers are rounded once, straight to `type`. */
static double decode(const rf_npy *header, const unsigned char *bytes, rafter_arithmetic type) {
    const uint64_t bits = read_bits(bytes, header->width, header->big_endian);
    const int spare = 64 - 8 * (int)header->width;
    const int64_t integer = (int64_t)(bits << spare) >> spare;
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    switch (header->kind) {
    case 'b':
        return bits != 0;
    case 'i':
        return type == RAFTER_F32 ? (float)integer : (double)integer;
    case 'u':
        return type == RAFTER_F32 ? (float)bits : (double)bits;
    default:
        return header->width == 8   ? wide.value
               : header->width == 4 ? narrow.value
                                    : from_half(bits);
    }
}

/* Of the values from `first` on, for which there is room. */
static rafter_status read_block(rf_stream *stream, const rf_npy *header, size_t first, size_t count,
                                size_t value_bytes, void *values) {
    if (value_bytes == 1 || (header->kind == 'f' && header->width == value_bytes &&
                             header->big_endian == HOST_IS_BIG_ENDIAN))
        return read_exactly(stream, (char *)values + first * value_bytes, count * value_bytes);
    const rafter_arithmetic type = value_bytes == sizeof(float) ? RAFTER_F32 : RAFTER_F64;
    unsigned char bytes[BLOCK_BYTES];
    RF_TRY(read_exactly(stream, bytes, count * header->width));
    for (size_t i = 0; i < count; i++) {
        const double value = decode(header, bytes + i * header->width, type);
        rf_set_value(values, type, first + i, value);
        if (isfinite(value) && isinf(rf_value_at(values, type, first + i)))
            return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s: value %zu is too large for f32",
                           stream->path, first + i);
    }
    return RAFTER_OK;
}

rafter_status rf_npy_read_array(rf_stream *stream, const rf_npy *header, size_t value_bytes,
                                void **values) {
    const size_t total = (size_t)rf_element_count(&header->shape);
    size_t capacity = 0;
    size_t done = 0;
    do { /* memory grows with what is there */
        const size_t count = RF_MIN(total - done, BLOCK_BYTES / header->width);
        RF_TRY(rf_reserve(values, &capacity, done + count, value_bytes));
        RF_TRY(read_block(stream, header, done, count, value_bytes, *values));
        done += count;
    } while (done < total);
    char extra; /* reading on makes gzip compare its checksum */
    RF_TRY(rf_stream_read(stream, &extra, 1, &done));
    return header->fortran_order
               ? rf_from_fortran(&header->shape, value_bytes, values, stream->path)
               : RAFTER_OK;
}

void rf_npy_write(FILE *out, const rafter_shape *shape, size_t value_bytes, const void *values) {
    const char *kind = value_bytes == 1 ? "|u" : HOST_IS_BIG_ENDIAN ? ">f" : "<f";
    char text[128 + 24 * RAFTER_MAX_DIMENSIONS];
    int length =
        sprintf(text, "{'descr': '%s%zu', 'fortran_order': False, 'shape': (", kind, value_bytes);
    for (int i = 0; i < shape->dimensions; i++)
        length += sprintf(text + length, "%s%" PRId64, i > 0 ? ", " : "", shape->sizes[i]);
    length += sprintf(text + length, "%s), }", shape->dimensions == 1 ? "," : "");
    const size_t prefix = strlen(MAGIC) + 4;
    const int padded = (int)(rf_round_up(prefix + (size_t)length + 1, HEADER_ALIGNMENT) - prefix);
    fprintf(out, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 255, padded >> 8, padded - 1, text);
    const size_t count = (size_t)rf_element_count(shape);
    if (count > 0)
        fwrite(values, value_bytes, count, out);
}
