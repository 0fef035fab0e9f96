#include "bench/sparse/assemble.h"

#include "bench/check.h"
#include "bench/sparse/threads.h"

#include <string.h>

int32_t accumulate(int32_t *counts, size_t count) {
    int64_t total = 0;
    for (size_t i = 1; i <= count; i++) {
        total += counts[i];
        if (total > RAFTER_MAX_MATRIX_SIZE)
            GIVE_UP("a matrix has over %lld entries", (long long)RAFTER_MAX_MATRIX_SIZE);
        counts[i] = (int32_t)total;
    }
    return (int32_t)total;
}

static host_matrix empty_matrix(int32_t rows, int32_t columns) {
    return (host_matrix){.rows = rows,
                         .columns = columns,
                         .block = 1,
                         .offsets = allocate((size_t)rows + 1, sizeof(int32_t))};
}

static void allocate_indices(host_matrix *m) {
    m->entries = accumulate(m->offsets, m->rows);
    m->indices = allocate(m->entries, sizeof *m->indices);
}

/* By insertion, as rows are short and often in order. Returns how many differ. */
static int sort_distinct(int32_t *columns, int count) {
    for (int i = 1; i < count; i++) {
        const int32_t column = columns[i];
        int place = i;
        for (; place && columns[place - 1] > column; place--)
            columns[place] = columns[place - 1];
        columns[place] = column;
    }
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (!kept || columns[i] != columns[kept - 1])
            columns[kept++] = columns[i];
    return kept;
}

typedef struct listing {
    host_matrix matrix;
    row_lister *list;
    const void *context;
} listing;

/* Counts them, until there is room for them. */
static void list_rows(void *context, size_t first, size_t end) {
    listing *l = context;
    int32_t columns[LONGEST_LISTED_ROW];
    for (size_t row = first; row < end; row++) {
        const int count = sort_distinct(columns, l->list(l->context, (int32_t)row, columns));
        if (l->matrix.indices)
            memcpy(l->matrix.indices + l->matrix.offsets[row], columns, count * sizeof *columns);
        else
            l->matrix.offsets[row + 1] = count;
    }
}

host_matrix assemble_rows(int32_t rows, row_lister *list, const void *context) {
    listing l = {empty_matrix(rows, rows), list, context};
    in_parallel(rows, ROWS_PER_CHUNK, list_rows, &l);
    allocate_indices(&l.matrix);
    in_parallel(rows, ROWS_PER_CHUNK, list_rows, &l);
    return l.matrix;
}

typedef struct sorting {
    const rafter_matrix *entries;
    int32_t *starts; /* of each row's keys */
    int32_t *places; /* of each entry, among those of its row */
    uint64_t *keys;  /* a column above an entry's number, so that threads leave no trace */
    host_matrix matrix;
} sorting;

static size_t index_at(const sorting *s, rafter_array indices, size_t entry) {
    return s->entries->index_type == RAFTER_INT64 ? (size_t)((const int64_t *)indices.host)[entry]
                                                  : (size_t)((const int32_t *)indices.host)[entry];
}

static void count_entries(void *context, size_t first, size_t end) {
    sorting *s = context;
    for (size_t i = first; i < end; i++)
        s->places[i] = __atomic_fetch_add(&s->starts[index_at(s, s->entries->row_indices, i) + 1],
                                          1, __ATOMIC_RELAXED);
}

static void scatter_keys(void *context, size_t first, size_t end) {
    sorting *s = context;
    for (size_t i = first; i < end; i++)
        s->keys[s->starts[index_at(s, s->entries->row_indices, i)] + s->places[i]] =
            (uint64_t)index_at(s, s->entries->column_indices, i) << 32 | i;
}

static int compare_keys(const void *a, const void *b) {
    const uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static bool starts_column(const sorting *s, size_t row, int32_t key) {
    return key == s->starts[row] || s->keys[key] >> 32 != s->keys[key - 1] >> 32;
}

static void sort_rows(void *context, size_t first, size_t end) {
    sorting *s = context;
    for (size_t row = first; row < end; row++) {
        qsort(s->keys + s->starts[row], s->starts[row + 1] - s->starts[row], sizeof *s->keys,
              compare_keys);
        for (int32_t key = s->starts[row]; key < s->starts[row + 1]; key++)
            s->matrix.offsets[row + 1] += starts_column(s, row, key);
    }
}

static void merge_rows(void *context, size_t first, size_t end) {
    sorting *s = context;
    const double *values = s->entries->values.host;
    for (size_t row = first; row < end; row++) {
        int32_t entry = s->matrix.offsets[row] - 1;
        for (int32_t key = s->starts[row]; key < s->starts[row + 1]; key++) {
            entry += starts_column(s, row, key);
            s->matrix.indices[entry] = (int32_t)(s->keys[key] >> 32);
            if (values)
                s->matrix.f64[entry] += values[(uint32_t)s->keys[key]];
        }
    }
}

host_matrix assemble_entries(const rafter_matrix *entries) {
    const size_t rows = (size_t)entries->rows, count = (size_t)entries->entries;
    sorting s = {entries, allocate(rows + 1, sizeof *s.starts), allocate(count, sizeof *s.places),
                 allocate(count, sizeof *s.keys),
                 empty_matrix((int32_t)rows, (int32_t)entries->columns)};
    in_parallel(count, ITEMS_PER_CHUNK, count_entries, &s);
    accumulate(s.starts, rows);
    in_parallel(count, ITEMS_PER_CHUNK, scatter_keys, &s);
    in_parallel(rows, ROWS_PER_CHUNK, sort_rows, &s);
    allocate_indices(&s.matrix);
    if (entries->values.host)
        s.matrix.f64 = allocate(s.matrix.entries, sizeof(double));
    in_parallel(rows, ROWS_PER_CHUNK, merge_rows, &s);
    free(s.starts);
    free(s.places);
    free(s.keys);
    return s.matrix;
}
