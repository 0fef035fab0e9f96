#include "host/io/market.h"

#include "host/io/number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The banner's words, as indices into the lists of parse_banner. */
enum { MATRIX, VECTOR };
enum { COORDINATE, ARRAY };
enum { PATTERN, COMPLEX };
enum { GENERAL, SKEW };

/* Moves past a word that is one of `names`, and gives its index; else -1. */
static int parse_choice(const char **at, const char *const names[]) {
    *at = rf_skip_blanks(*at);
    for (int i = 0; names[i]; i++)
        if (rf_word_is(*at, names[i])) {
            *at = rf_skip_word(*at);
            return i;
        }
    return -1;
}

static rafter_status expected(const char *what, const char *at) {
    return RF_FAIL(RAFTER_ERROR_FORMAT, "expected %s, found %s", what, rf_quote_word(at).text);
}

static rafter_status parse_banner(const char *at, rf_market *header) {
    static const struct {
        const char *wanted, *names[8];
    } words[] = {
        {"a .npy file or %%MatrixMarket", {"%%matrixmarket", "%matrixmarket"}},
        {"matrix or vector", {"matrix", "vector"}},
        {"coordinate or array", {"coordinate", "array"}},
        {"real, integer or pattern",
         {"pattern", "complex", "real", "double", "integer", "unsigned-integer"}},
        {"general, symmetric or skew-symmetric",
         {"general", "skew-symmetric", "symmetric", "hermitian"}},
    };
    int chosen[RF_COUNT(words)];
    for (size_t i = 0; i < RF_COUNT(words); i++)
        if ((chosen[i] = parse_choice(&at, words[i].names)) < 0)
            return expected(words[i].wanted, at);
    const int object = chosen[1], format = chosen[2], field = chosen[3], symmetry = chosen[4];
    *header = (rf_market){.shape.dimensions = object == VECTOR ? 1 : 2,
                          .is_array = format == ARRAY,
                          .is_pattern = field == PATTERN,
                          .mirror = symmetry == SKEW ? -1 : symmetry != GENERAL};
    if (field == COMPLEX)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "complex values are not supported, only real, integer and pattern ones");
    if (object == VECTOR && symmetry != GENERAL)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "a vector can have no symmetry");
    if (field == PATTERN && (format == ARRAY || symmetry == SKEW))
        return RF_FAIL(RAFTER_ERROR_FORMAT, "a pattern cannot be %s",
                       format == ARRAY ? "an array" : "skew-symmetric");
    return RAFTER_OK;
}

static rafter_status parse_size(const char **at, const char *what, int64_t *size) {
    const char *word = *at = rf_skip_blanks(*at);
    if ((*size = rf_parse_natural(at)) < 0)
        return expected(what, word);
    if (*size > RAFTER_MAX_MATRIX_SIZE)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s, %s, is past the limit of %" PRId64, what,
                       rf_quote_word(word).text, RAFTER_MAX_MATRIX_SIZE);
    return RAFTER_OK;
}

static rafter_status parse_sizes(const char *at, int64_t most_bytes, rf_market *header) {
    rafter_shape *shape = &header->shape;
    RF_TRY(parse_size(&at, "the number of rows", &shape->sizes[0]));
    if (shape->dimensions == 2)
        RF_TRY(parse_size(&at, "the number of columns", &shape->sizes[1]));
    const int64_t rows = shape->sizes[0];
    const int64_t columns = rf_column_count(shape);
    if (header->is_array)
        header->entries = header->mirror ? rows * (rows + header->mirror) / 2 : rows * columns;
    else
        RF_TRY(parse_size(&at, "the number of entries", &header->entries));
    at = rf_skip_blanks(at);
    if (!rf_ends_line(*at) && *at != '%')
        return expected("the end of the line", at);
    if (header->mirror && rows != columns)
        return RF_FAIL(RAFTER_ERROR_FORMAT,
                       "a matrix with a symmetry must be square, not %" PRId64 " x %" PRId64, rows,
                       columns);
    const int words = header->is_array ? 1 : shape->dimensions + !header->is_pattern;
    if (header->entries * words > most_bytes / 2)
        return RF_FAIL(RAFTER_ERROR_FORMAT,
                       "the header promises %" PRId64 " entries, more than the file can hold",
                       header->entries);
    return RAFTER_OK;
}

/* Gives the first word of the next line that has one. */
static rafter_status next_words(rf_lines *lines, const char **at) {
    do {
        RF_TRY(rf_next_line(lines, at));
        if (!*at)
            return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: the file %s", lines->stream->path,
                           lines->number == 0 ? "is empty" : "ends before the matrix's sizes");
        *at = rf_skip_blanks(*at);
    } while (rf_ends_line(**at));
    return RAFTER_OK;
}

static rafter_status locate(const rf_lines *lines, rafter_status status) {
    return status ? RF_FAIL(status, "%s:%" PRId64 ": %s", lines->stream->path, lines->number,
                            rf_error())
                  : RAFTER_OK;
}

rafter_status rf_market_read_header(rf_lines *lines, rf_market *header) {
    const char *at;
    RF_TRY(next_words(lines, &at));
    RF_TRY(locate(lines, parse_banner(at, header)));
    do
        RF_TRY(next_words(lines, &at));
    while (*at == '%');
    return locate(lines, parse_sizes(at, lines->stream->most_bytes, header));
}

typedef struct body {
    rf_market header;
    rafter_arithmetic type;
} body;

static rafter_status refuse_index(const char *word, int axis, int64_t size) {
    const char *end = word;
    const bool is_number = rf_parse_natural(&end) >= 0 || (*word == '-' && rf_is_digit(word[1]));
    if (!is_number)
        return expected(axis == 0 ? "a row's index" : "a column's index", word);
    return RF_FAIL(RAFTER_ERROR_FORMAT, "%s %s is out of range: they count from 1 to %" PRId64,
                   axis == 0 ? "row" : "column", rf_quote_word(word).text, size);
}

static rafter_status parse_entry(const void *context, const char **line, rf_table *entries) {
    const body *b = context;
    const rf_market *header = &b->header;
    const char *at = *line;
    int64_t indices[2] = {0, 0};
    for (int axis = 0; axis < header->shape.dimensions; axis++) {
        const char *word = at;
        indices[axis] = rf_parse_natural(&at) - 1;
        if (indices[axis] < 0 || indices[axis] >= header->shape.sizes[axis])
            return refuse_index(word, axis, header->shape.sizes[axis]);
        at = rf_skip_blanks(at);
    }
    *line = at;
    double value = 1;
    if (!header->is_pattern)
        RF_TRY(rf_parse_real(line, b->type, &value));
    const int64_t row = indices[0], column = indices[1];
    rf_add_entry(entries, b->type, row, column, value);
    if (header->mirror && row != column)
        rf_add_entry(entries, b->type, column, row, header->mirror * value);
    return RAFTER_OK;
}

rafter_status rf_market_read_entries(rf_lines *lines, const rf_market *header,
                                     rafter_arithmetic type, rf_table *entries) {
    const body b = {*header, type};
    const rf_grammar grammar = {parse_entry, &b, '%', header->mirror ? 2 : 1, header->entries};
    *entries = rf_entry_table(type, !header->is_pattern);
    return rf_read_table(lines, &grammar, entries);
}

static rafter_status parse_element(const void *context, const char **at, rf_table *elements) {
    const rafter_arithmetic *type = context;
    double value;
    RF_TRY(rf_parse_real(at, *type, &value));
    rf_set_value(elements->columns[0], *type, elements->count++, value);
    return RAFTER_OK;
}

/* The file has the lower half by columns, and the diagonal unless that must be zero. */
static void mirror_half(const void *half, int mirror, rafter_dense *dense) {
    const int64_t size = dense->shape.sizes[0];
    size_t next = 0;
    for (int64_t column = 0; column < size; column++)
        for (int64_t row = column + (mirror < 0); row < size; row++) {
            const double value = rf_value_at(half, dense->type, next++);
            rf_set_value(dense->values, dense->type, row * size + column, value);
            rf_set_value(dense->values, dense->type, column * size + row, mirror * value);
        }
}

rafter_status rf_market_read_array(rf_lines *lines, const rf_market *header, rafter_dense *dense) {
    const rf_grammar grammar = {parse_element, &dense->type, '%', 1, header->entries};
    rf_table elements = {.widths = {rf_value_bytes(dense->type)}};
    rafter_status status = rf_read_table(lines, &grammar, &elements);
    if (!header->mirror) {
        dense->values = elements.columns[0];
        return status ? status
                      : rf_from_fortran(&dense->shape, rf_value_bytes(dense->type), &dense->values,
                                        lines->stream->path);
    }
    if (!status && !(status = rf_dense_allocate(dense, lines->stream->path)))
        mirror_half(elements.columns[0], header->mirror, dense);
    rf_table_release(&elements);
    return status;
}
