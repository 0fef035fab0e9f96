/* The public calls: each format is read as what it is, sparse or dense, and then converted. */
#include "host/io/market.h"
#include "host/io/npy.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A file whose header has been read. */
typedef struct source {
    rf_stream stream;
    rf_lines lines;
    rf_market market;
    rf_npy npy;
    bool is_npy, is_sparse;
    rafter_shape shape;
} source;

static void close_source(source *s) {
    rf_lines_release(&s->lines);
    rf_stream_close(&s->stream);
}

/* Of a file that is neither format: says what it is instead, if that is a common mistake. */
static rafter_status name_other_format(const source *s, rafter_status status) {
    static const struct {
        size_t offset;
        const char *signature, *advice;
    } formats[] = {
        {257, "ustar", "a tar archive: unpack it, and name the matrix in it"},
        {0, "PK\3\4", "a zip or .npz archive: use scipy.io.mmwrite or numpy.save, or unpack it"},
        {0, "BZh", "compressed with bzip2: unpack it, or use gzip"},
        {1, "7zXZ", "compressed with xz: unpack it, or use gzip"},
        {0, "\x28\xb5\x2f\xfd", "compressed with zstd: unpack it, or use gzip"},
        {0, "\xff\xfe", "UTF-16 text: save it as UTF-8"},
        {0, "\xfe\xff", "UTF-16 text: save it as UTF-8"},
    };
    const rf_bytes *start = &s->lines.ahead;
    for (size_t i = 0; s->lines.number == 1 && i < RF_COUNT(formats); i++) {
        const size_t length = strlen(formats[i].signature);
        if (formats[i].offset + length <= start->count &&
            memcmp(start->items + formats[i].offset, formats[i].signature, length) == 0)
            return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s is %s", s->stream.path, formats[i].advice);
    }
    return status;
}

static rafter_status open_source(const char *path, source *s) {
    *s = (source){.lines.stream = &s->stream};
    RF_TRY(rf_stream_open(path, &s->stream));
    s->is_npy = s->stream.first_byte == RF_NPY_FIRST_BYTE;
    rafter_status status = s->is_npy ? rf_npy_read_header(&s->stream, &s->npy)
                                     : rf_market_read_header(&s->lines, &s->market);
    s->is_sparse = !s->is_npy && !s->market.is_array;
    s->shape = s->is_npy ? s->npy.shape : s->market.shape;
    if (status) {
        status = name_other_format(s, status);
        close_source(s);
    }
    return status;
}

static rafter_status read_array(source *s, rafter_dense *dense) {
    return s->is_npy
               ? rf_npy_read_array(&s->stream, &s->npy, rf_value_bytes(dense->type), &dense->values)
               : rf_market_read_array(&s->lines, &s->market, dense);
}

static rafter_status read_as_entries(source *s, rafter_arithmetic type, rf_table *entries) {
    if (s->is_sparse)
        return rf_market_read_entries(&s->lines, &s->market, type, entries);
    rafter_dense dense = {.shape = s->shape, .type = type};
    rafter_status status = read_array(s, &dense);
    if (!status)
        status = rf_dense_to_entries(&dense, entries);
    free(dense.values);
    return status;
}

static rafter_status read_as_dense(source *s, rafter_dense *dense) {
    if (!s->is_sparse)
        return read_array(s, dense);
    rf_table entries = {};
    rafter_status status = read_as_entries(s, dense->type, &entries);
    if (!status)
        status = rf_dense_from_entries(dense, &entries, s->stream.path);
    rf_table_release(&entries);
    return status;
}

static rafter_status check_type(rafter_arithmetic type) {
    return type == RAFTER_F32 || type == RAFTER_F64
               ? RAFTER_OK
               : RF_FAIL(RAFTER_ERROR_ARGUMENT, "the type must be RAFTER_F32 or RAFTER_F64");
}

static rafter_status check_size(const source *s, int64_t size, const char *what) {
    return size <= RAFTER_MAX_MATRIX_SIZE
               ? RAFTER_OK
               : RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                         "%s: its %" PRId64 " %s are past the limit of %" PRId64, s->stream.path,
                         size, what, RAFTER_MAX_MATRIX_SIZE);
}

static rafter_status read_matrix(source *s, rafter_arithmetic type, rf_table *entries) {
    if (s->is_npy && s->shape.dimensions != 2)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: a matrix has 2 dimensions, and this array has %d",
                       s->stream.path, s->shape.dimensions);
    RF_TRY(check_size(s, s->shape.sizes[0], "rows"));
    RF_TRY(check_size(s, rf_column_count(&s->shape), "columns"));
    RF_TRY(read_as_entries(s, type, entries));
    RF_TRY(check_size(s, (int64_t)entries->count, "entries"));
    return rf_table_reserve(entries, 1); /* so that only a pattern's values are null */
}

rafter_status rafter_matrix_load(const char *path, rafter_arithmetic type, rafter_matrix **matrix) {
    RF_REQUIRE(matrix);
    *matrix = nullptr;
    RF_REQUIRE(path);
    RF_TRY(check_type(type));
    source s;
    RF_TRY(open_source(path, &s));
    rf_table entries = {};
    rafter_status status = read_matrix(&s, type, &entries);
    close_source(&s);
    if (!status && !(*matrix = malloc(sizeof **matrix)))
        status = RF_OUT_OF_MEMORY();
    if (status) {
        rf_table_release(&entries);
        return status;
    }
    **matrix = (rafter_matrix){.rows = s.shape.sizes[0],
                               .columns = rf_column_count(&s.shape),
                               .entries = (int64_t)entries.count,
                               .format = RAFTER_COO,
                               .index_type = RAFTER_INT32,
                               .value_type = type,
                               .row_indices.host = entries.columns[RF_ROWS],
                               .column_indices.host = entries.columns[RF_COLUMNS],
                               .values.host = entries.columns[RF_VALUES]};
    return RAFTER_OK;
}

void rafter_matrix_destroy(rafter_matrix *matrix) {
    if (!matrix)
        return;
    free((void *)matrix->row_indices.host);
    free((void *)matrix->column_indices.host);
    free((void *)matrix->values.host);
    free(matrix);
}

rafter_status rafter_dense_load(const char *path, rafter_arithmetic type, rafter_dense **dense) {
    RF_REQUIRE(dense);
    *dense = nullptr;
    RF_REQUIRE(path);
    RF_TRY(check_type(type));
    source s;
    RF_TRY(open_source(path, &s));
    rafter_dense loaded = {.shape = s.shape, .type = type};
    rafter_status status = read_as_dense(&s, &loaded);
    close_source(&s);
    if (!status && !(*dense = malloc(sizeof **dense)))
        status = RF_OUT_OF_MEMORY();
    if (status)
        free(loaded.values);
    else
        **dense = loaded;
    return status;
}

void rafter_dense_destroy(rafter_dense *dense) {
    if (dense)
        free(dense->values);
    free(dense);
}

static rafter_status save(const rafter_shape *shape, size_t value_bytes, const void *values,
                          const char *path) {
    if (shape->dimensions < 0 || shape->dimensions > RAFTER_MAX_DIMENSIONS ||
        rf_element_count(shape) < 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s: the array's shape is out of range", path);
    if (rf_element_count(shape) > 0 && !values)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s: the array's values are NULL", path);
    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    rf_npy_write(draft.out, shape, value_bytes, values);
    return rf_draft_publish(&draft, path);
}

rafter_status rafter_dense_save(const rafter_dense *dense, const char *path) {
    RF_REQUIRE(dense);
    RF_REQUIRE(path);
    RF_TRY(check_type(dense->type));
    return save(&dense->shape, rf_value_bytes(dense->type), dense->values, path);
}

rafter_status rafter_samples_load(const char *path, rafter_samples *samples) {
    RF_REQUIRE(samples);
    *samples = (rafter_samples){};
    RF_REQUIRE(path);
    source s;
    RF_TRY(open_source(path, &s));
    const bool is_u8 = s.is_npy && s.npy.kind == 'u' && s.npy.width == 1;
    rafter_dense loaded = {.shape = s.shape, .type = RAFTER_F32};
    const rafter_status status = is_u8 ? rf_npy_read_array(&s.stream, &s.npy, 1, &loaded.values)
                                       : read_as_dense(&s, &loaded);
    close_source(&s);
    if (status)
        free(loaded.values);
    else
        *samples =
            (rafter_samples){s.shape, is_u8 ? RAFTER_SAMPLE_U8 : RAFTER_SAMPLE_F32, loaded.values};
    return status;
}

rafter_status rafter_samples_save(const rafter_samples *samples, const char *path) {
    RF_REQUIRE(samples);
    RF_REQUIRE(path);
    if (samples->type != RAFTER_SAMPLE_U8 && samples->type != RAFTER_SAMPLE_F32)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "the type must be RAFTER_SAMPLE_U8 or RAFTER_SAMPLE_F32");
    return save(&samples->shape, samples->type == RAFTER_SAMPLE_U8 ? 1 : sizeof(float),
                samples->values, path);
}

rafter_status rafter_file_shape(const char *path, rafter_shape *shape, int64_t *entries) {
    RF_REQUIRE(path);
    RF_REQUIRE(shape);
    RF_REQUIRE(entries);
    source s;
    RF_TRY(open_source(path, &s));
    *shape = s.shape;
    *entries = s.is_sparse ? s.market.entries : 0;
    close_source(&s);
    return RAFTER_OK;
}
