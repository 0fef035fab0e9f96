#include "host/sparse/csr.h"

#include "cl-kernels/sparse/records.h"
#include "host/sparse/sort.h"

#include <inttypes.h>

/* The description */

static size_t index_bytes(const rafter_matrix *matrix) {
    return matrix->index_type == RAFTER_INT64 ? sizeof(int64_t) : sizeof(int32_t);
}

static uint32_t row_index_count(const rafter_matrix *matrix) {
    return (uint32_t)(matrix->format == RAFTER_CSR ? matrix->rows + 1 : matrix->entries);
}

static rafter_status check_size(const char *name, int64_t size) {
    if (size >= 0 && size <= RAFTER_MAX_MATRIX_SIZE)
        return RAFTER_OK;
    return RF_FAIL(size < 0 ? RAFTER_ERROR_ARGUMENT : RAFTER_ERROR_UNSUPPORTED,
                   "a matrix has from 0 to %" PRId64 " %s, not %" PRId64, RAFTER_MAX_MATRIX_SIZE,
                   name, size);
}

rafter_status rf_check_array(const rafter_device *device, const char *name, rafter_array array,
                             size_t count, size_t item_bytes) {
    if (array.host && array.buffer)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s are given both on the host and in a buffer",
                       name);
    if (!array.buffer)
        return array.host || count == 0 ? RAFTER_OK
                                        : RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s are missing", name);
    if (array.buffer->bytes < count * item_bytes)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s have a buffer of %zu bytes, but %zu take %zu",
                       name, array.buffer->bytes, count, count * item_bytes);
    if (array.buffer->address % item_bytes != 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the address of %s is no multiple of %zu", name,
                       item_bytes);
    return rf_expect_same_context(device, array.buffer->device);
}

static rafter_status check_room(const rafter_device_info *device, const rafter_matrix *matrix,
                                size_t vectors) {
    const size_t real_bytes = rf_real_bytes(matrix->value_type);
    const size_t rows = (size_t)matrix->rows;
    const size_t columns = (size_t)matrix->columns;
    const size_t entries = (size_t)matrix->entries;
    const size_t largest = RF_MAX(entries, RF_MAX(rows, columns) * vectors) * real_bytes;
    const size_t all =
        (rows + entries) * RF_WORD + (entries + (rows + columns) * vectors) * real_bytes;
    if (all <= device->global_bytes && largest <= device->max_buffer_bytes)
        return RAFTER_OK;
    return RF_FAIL(RAFTER_ERROR_MEMORY,
                   "the matrix is too large for %s: with x and y it takes %zu MB of the device's "
                   "%" PRIu64 " MB, and %zu MB in one buffer, where the limit is %" PRIu64 " MB",
                   device->name, all >> 20, device->global_bytes >> 20, largest >> 20,
                   device->max_buffer_bytes >> 20);
}

rafter_status rf_check_matrix(const rafter_device *device, const rafter_matrix *matrix,
                              size_t vectors) {
    if (matrix->format != RAFTER_CSR && matrix->format != RAFTER_COO)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "a matrix's format is RAFTER_CSR or RAFTER_COO");
    if (matrix->index_type != RAFTER_INT32 && matrix->index_type != RAFTER_INT64)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "indices are of RAFTER_INT32 or RAFTER_INT64");
    RF_TRY(rf_check_real_type(device, "a matrix's values", matrix->value_type));
    RF_TRY(check_size("rows", matrix->rows));
    RF_TRY(check_size("columns", matrix->columns));
    RF_TRY(check_size("entries", matrix->entries));
    RF_TRY(check_room(&device->info, matrix, vectors));
    const size_t entries = (size_t)matrix->entries;
    const bool has_values = matrix->values.host || matrix->values.buffer;
    RF_TRY(rf_check_array(device,
                          matrix->format == RAFTER_CSR ? "the row offsets" : "the row indices",
                          matrix->row_indices, row_index_count(matrix), index_bytes(matrix)));
    RF_TRY(rf_check_array(device, "the column indices", matrix->column_indices, entries,
                          index_bytes(matrix)));
    return rf_check_array(device, "the values", matrix->values, has_values ? entries : 0,
                          rf_real_bytes(matrix->value_type));
}

/* The arrays */

rf_memory *rf_import_array(rf_workshop *shop, rafter_array array, size_t bytes) {
    if (!array.buffer)
        return rf_upload(shop, array.host, bytes);
    const rafter_device *owner = array.buffer->device;
    if (owner->queue != shop->queue)
        rf_workshop_note(shop, owner->backend->finish(owner->queue));
    return array.buffer->memory;
}

typedef struct indices {
    uint32_t count, limit;
    size_t item_bytes;
    rf_memory *given, *narrow;
    rf_faults faults;
} indices;

static indices import_indices(rf_workshop *shop, const rafter_matrix *matrix, rafter_array array,
                              uint32_t count, int64_t limit) {
    indices read = {count, (uint32_t)limit, .item_bytes = index_bytes(matrix)};
    const uint32_t words = (uint32_t)read.item_bytes / RF_WORD;
    read.given = rf_import_array(shop, array, count * read.item_bytes);
    read.narrow =
        words > 1 ? rf_allocate(shop, (size_t)count * RF_WORD) : rf_share(shop, read.given);
    rf_memory *faults = rf_allocate_zeros(shop, sizeof read.faults);
    rf_step(shop, "check_indices",
            RF_BUFFERS(faults, words > 1 ? read.narrow : nullptr, read.given),
            RF_NUMBERS(count, words, read.limit));
    rf_download(shop, faults, 0, &read.faults, sizeof read.faults);
    rf_release(shop, faults);
    return read;
}

static int64_t index_at(rf_workshop *shop, const indices *read, uint32_t place) {
    union {
        int32_t narrow;
        int64_t wide;
    } index;
    rf_download(shop, read->given, place * read->item_bytes, &index, read->item_bytes);
    return read->item_bytes == sizeof index.wide ? index.wide : index.narrow;
}

static rafter_status check_range(rf_workshop *shop, const indices *read, const char *axis) {
    RF_TRY(rf_workshop_finish(shop));
    if (!read->faults.outside)
        return RAFTER_OK;
    const uint32_t place = ~read->faults.outside;
    return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                   "entry %" PRIu32 " has the %s index %" PRId64 ", but the matrix has %" PRIu32
                   " %ss, counted from 0",
                   place, axis, index_at(shop, read, place), read->limit, axis);
}

/* Offsets that start and end rightly, and never fall, are all within range. */
static rafter_status check_offsets(rf_workshop *shop, const indices *read) {
    const int64_t first = index_at(shop, read, 0);
    const int64_t last = index_at(shop, read, read->count - 1);
    const uint32_t fall = ~read->faults.fall;
    RF_TRY(rf_workshop_finish(shop));
    if (read->faults.fall)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "the row offsets fall: row %" PRIu32 " starts at %" PRId64
                       " and ends at %" PRId64,
                       fall - 1, index_at(shop, read, fall - 1), index_at(shop, read, fall));
    if (first != 0 || last != read->limit - 1)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "the row offsets go from %" PRId64 " to %" PRId64
                       ", not from 0 to the count of entries, %" PRIu32,
                       first, last, read->limit - 1);
    return RAFTER_OK;
}

/* Of CSR: each entry's row, in place of the offsets. */
static void expand_offsets(rf_workshop *shop, indices *rows, uint32_t entries) {
    rf_memory *offsets = rows->narrow;
    const uint32_t row_count = rows->count - 1;
    *rows = (indices){entries, row_count, .narrow = rf_allocate(shop, (size_t)entries * RF_WORD)};
    rf_step(shop, "rows_from_offsets", RF_BUFFERS(rows->narrow, offsets),
            RF_NUMBERS(entries, row_count));
    rf_release(shop, offsets);
}

/* Entries that have to be sorted get rising columns too, which shows their patterns and blocks. */
static void compress_rows(rf_workshop *shop, const indices *rows, const indices *columns,
                          rf_csr *csr) {
    if (rows->faults.fall && columns->faults.fall)
        csr->order = rf_sort(shop, columns->narrow, nullptr, csr->entries, csr->columns - 1);
    if (rows->faults.fall)
        csr->order = rf_sort(shop, rows->narrow, csr->order, csr->entries, csr->rows - 1);
    csr->offsets = rf_allocate(shop, ((size_t)csr->rows + 1) * RF_WORD);
    rf_step(shop, "offsets_from_rows", RF_BUFFERS(csr->offsets, rows->narrow, csr->order),
            RF_NUMBERS(csr->rows + 1, csr->entries));
    rf_release(shop, rows->narrow);
    csr->indices = columns->narrow;
    if (csr->order) {
        csr->indices = rf_allocate(shop, (size_t)csr->entries * RF_WORD);
        rf_step(shop, "gather", RF_BUFFERS(csr->indices, columns->narrow, csr->order),
                RF_NUMBERS(csr->entries));
        rf_release(shop, columns->narrow);
    }
}

rafter_status rf_csr_import(rf_workshop *shop, const rafter_matrix *matrix, bool transpose,
                            rf_csr *csr) {
    const bool has_offsets = matrix->format == RAFTER_CSR;
    *csr = (rf_csr){(uint32_t)(transpose ? matrix->columns : matrix->rows),
                    (uint32_t)(transpose ? matrix->rows : matrix->columns),
                    (uint32_t)matrix->entries, .type = matrix->value_type};
    indices rows = import_indices(shop, matrix, matrix->row_indices, row_index_count(matrix),
                                  has_offsets ? matrix->entries + 1 : matrix->rows);
    RF_TRY(has_offsets ? check_offsets(shop, &rows) : check_range(shop, &rows, "row"));
    rf_release(shop, rows.given);
    indices columns =
        import_indices(shop, matrix, matrix->column_indices, csr->entries, matrix->columns);
    RF_TRY(check_range(shop, &columns, "column"));
    rf_release(shop, columns.given);

    if (has_offsets && !transpose) {
        csr->offsets = rows.narrow;
        csr->indices = columns.narrow;
    } else {
        if (has_offsets)
            expand_offsets(shop, &rows, csr->entries);
        compress_rows(shop, transpose ? &columns : &rows, transpose ? &rows : &columns, csr);
    }
    if (matrix->values.host || matrix->values.buffer)
        csr->values = rf_import_array(shop, matrix->values, rf_csr_value_bytes(csr));
    return rf_workshop_flush(shop);
}

void rf_csr_release(rf_workshop *shop, rf_csr *csr) {
    rf_memory **arrays[] = {&csr->offsets, &csr->indices, &csr->values, &csr->order};
    for (size_t i = 0; i < RF_COUNT(arrays); i++) {
        rf_release(shop, *arrays[i]);
        *arrays[i] = nullptr;
    }
}

void rf_csr_gather_values(rf_workshop *shop, const rf_csr *csr, rf_memory *to) {
    rf_step(shop, "gather_values", RF_BUFFERS(to, csr->values, csr->order),
            RF_NUMBERS(csr->entries, rf_real_words(csr->type)));
}
