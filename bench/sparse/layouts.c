#include "bench/sparse/layouts.h"

#include "base/array.h"
#include "bench/check.h"
#include "bench/sparse/assemble.h"
#include "bench/sparse/threads.h"

typedef struct conversion {
    rafter_arithmetic type;
    const void *from;
    void *to;
    const host_matrix *matrix;
    const layout *layout;
    bool by_columns;
    size_t rows, columns; /* of a dense one */
} conversion;

static void copy_value(const conversion *c, size_t to, size_t from) {
    if (c->type == RAFTER_F64)
        ((double *)c->to)[to] = ((const double *)c->from)[from];
    else
        ((float *)c->to)[to] = ((const float *)c->from)[from];
}

static conversion allocate_layout(const host_matrix *matrix, rafter_arithmetic type, layout *l) {
    l->indices = allocate(l->index_count, sizeof(int32_t));
    l->values = allocate(l->value_count, value_bytes(type));
    return (conversion){type, describe_matrix(matrix, type).values.host, l->values, matrix,
                        .layout = l};
}

static int32_t row_length(const host_matrix *m, size_t row) {
    return row < (size_t)m->rows ? m->offsets[row + 1] - m->offsets[row] : 0;
}

static void fill_slices(void *context, size_t first, size_t end) {
    const conversion *c = context;
    const layout *l = c->layout;
    for (size_t slice = first; slice < end; slice++)
        for (int32_t slot = l->offsets[slice]; slot < l->offsets[slice + 1]; slot++) {
            const size_t row = slice * SLICE_ROWS + slot % SLICE_ROWS;
            const int32_t place = (slot - l->offsets[slice]) / SLICE_ROWS;
            l->indices[slot] = -1;
            if (place < row_length(c->matrix, row)) {
                l->indices[slot] = c->matrix->indices[c->matrix->offsets[row] + place];
                copy_value(c, slot, c->matrix->offsets[row] + place);
            }
        }
}

static int64_t slice_slots(const host_matrix *matrix, size_t slice, size_t slice_rows) {
    int64_t longest = 0;
    for (size_t row = slice * slice_rows; row < (slice + 1) * slice_rows; row++)
        longest = RF_MAX(longest, row_length(matrix, row));
    return longest * (int64_t)slice_rows;
}

bool is_worth_padding(const host_matrix *matrix, size_t slice_rows) {
    int64_t slots = 0;
    for (size_t slice = 0; slice < rf_divide_up(matrix->rows, slice_rows); slice++)
        slots += slice_slots(matrix, slice, slice_rows);
    return slots <= RF_MIN(2 * (int64_t)matrix->entries, RAFTER_MAX_MATRIX_SIZE);
}

bool make_slices(const host_matrix *matrix, rafter_arithmetic type, layout *slices) {
    if (!is_worth_padding(matrix, SLICE_ROWS))
        return false;
    const size_t count = rf_divide_up(matrix->rows, SLICE_ROWS);
    int32_t *offsets = allocate(count + 1, sizeof *offsets);
    for (size_t slice = 0; slice < count; slice++)
        offsets[slice + 1] = (int32_t)slice_slots(matrix, slice, SLICE_ROWS);
    const size_t slots = accumulate(offsets, count);
    *slices = (layout){count + 1, slots, slots, .offsets = offsets};
    conversion c = allocate_layout(matrix, type, slices);
    in_parallel(count, ROWS_PER_CHUNK / SLICE_ROWS, fill_slices, &c);
    return true;
}

static void fill_blocks(void *context, size_t first, size_t end) {
    const conversion *c = context;
    const host_matrix *m = c->matrix;
    const int32_t side = m->block;
    for (size_t block_row = first; block_row < end; block_row++) {
        const int32_t *starts = m->offsets + block_row * side;
        int32_t block = starts[0] / (side * side);
        for (int32_t place = 0; place < starts[1] - starts[0]; place += side, block++) {
            c->layout->indices[block] = m->indices[starts[0] + place] / side;
            for (int32_t i = 0; i < side; i++)
                for (int32_t j = 0; j < side; j++)
                    copy_value(c,
                               block * side * side + (c->by_columns ? j * side + i : i * side + j),
                               starts[i] + place + j);
        }
        c->layout->offsets[block_row + 1] = block;
    }
}

layout make_blocks(const host_matrix *matrix, rafter_arithmetic type, bool by_columns) {
    const size_t side = matrix->block, count = matrix->rows / side;
    layout blocks = {count + 1, matrix->entries / (side * side), matrix->entries,
                     .offsets = allocate(count + 1, sizeof(int32_t))};
    conversion c = allocate_layout(matrix, type, &blocks);
    c.by_columns = by_columns;
    in_parallel(count, ROWS_PER_CHUNK, fill_blocks, &c);
    return blocks;
}

void free_layout(layout *l) {
    free(l->offsets);
    free(l->indices);
    free(l->values);
}

static void transpose_columns(void *context, size_t first, size_t end) {
    const conversion *c = context;
    for (size_t row = 0; row < c->rows; row++)
        for (size_t column = first; column < end; column++)
            copy_value(c, column * c->rows + row, row * c->columns + column);
}

void *transposed(const void *values, rafter_arithmetic type, size_t rows, size_t columns) {
    conversion c = {type, values, allocate(rows * columns, value_bytes(type)), .rows = rows,
                    .columns = columns};
    in_parallel(columns, 8, transpose_columns, &c);
    return c.to;
}
