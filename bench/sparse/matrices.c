#include "bench/sparse/matrices.h"

#include "base/file.h"
#include "base/random.h"
#include "bench/check.h"
#include "bench/sparse/assemble.h"
#include "bench/sparse/patterns.h"
#include "bench/sparse/threads.h"

#include <rafter/files.h>
#include <string.h>

constexpr int FEW_VALUES = 16;
constexpr int MATRIX_SEED = 1;
constexpr int LARGEST_PATTERN_FILE = 1 << 30;

typedef enum value_source { VALUES_RANDOM, VALUES_FEW, VALUES_ONES, VALUES_GIVEN } value_source;

const char *const *matrix_set(const char *name) {
    static const char *const sets[][11] = {{"large", "7-point:20", "fem:30", "7-point:170",
                                            "27-point:128", "fem:64", "rmat:16", "rmat:22",
                                            "banded:1500000", "mesh:3000000"},
                                           {"few", "7-point:170:few", "27-point:128:few"},
                                           {"held", "9-point:2000", "fem:52", "fem:40:4", "rmat:20",
                                            "banded:1000000:100000", "mesh:2000000:morton"},
                                           {"held-few", "5-point:2500:few", "27-point:105:few"}};
    for (size_t i = 0; i < RF_COUNT(sets); i++)
        if (!strcmp(name, sets[i][0]))
            return sets[i] + 1;
    return nullptr;
}

/* These move `*text` past what they take. */
static bool take_word(const char **text, const char *word) {
    const bool found = !strncmp(*text, word, strlen(word));
    *text += found ? strlen(word) : 0;
    return found;
}

static int32_t take_number(const char **text, long least, long most, const char *name) {
    char *end;
    const long number = strtol(*text, &end, 10);
    if (end == *text || number < least || number > most)
        GIVE_UP("%s: expected a number from %ld to %ld at \"%.12s\"", name, least, most, *text);
    *text = end;
    return (int32_t)number;
}

static int32_t take_option(const char **text, int32_t usual, long most, const char *name) {
    return strcmp(*text, ":few") != 0 && take_word(text, ":") ? take_number(text, 1, most, name)
                                                              : usual;
}

/* False if the name is of no generated kind. The limits keep rows within 32 bits. */
static bool generate(const char *name, const char **rest, host_matrix *matrix) {
    static const struct {
        const char *word;
        stencil shape;
    } stencils[] = {{"5-point:", {2, false, 40000, 1}},
                    {"9-point:", {2, true, 40000, 1}},
                    {"7-point:", {3, false, 1000, 1}},
                    {"27-point:", {3, true, 1000, 1}},
                    {"fem:", {3, true, 500, 3}}};
    for (size_t i = 0; i < RF_COUNT(stencils); i++)
        if (take_word(rest, stencils[i].word)) {
            stencil shape = stencils[i].shape;
            shape.side = take_number(rest, 1, shape.side, name);
            if (shape.unknowns > 1)
                shape.unknowns = take_option(rest, shape.unknowns, LONGEST_LISTED_ROW / 27, name);
            *matrix = stencil_pattern(shape);
            return true;
        }
    if (take_word(rest, "rmat:")) {
        *matrix = rmat_pattern(take_number(rest, 1, 26, name));
    } else if (take_word(rest, "banded:")) {
        const int32_t rows = take_number(rest, 1, 60000000, name);
        *matrix = banded_pattern(rows, take_option(rest, 4000, INT32_MAX, name));
    } else if (take_word(rest, "mesh:")) {
        const int32_t points = take_number(rest, 1, 100000000, name);
        *matrix = mesh_pattern(points, take_word(rest, ":morton")  ? MESH_MORTON
                                       : take_word(rest, ":cells") ? MESH_CELLS
                                                                   : MESH_CUTHILL_MCKEE);
    }
    return *rest != name;
}

/* "rows, columns, entries", then CSR's offsets and columns. */
static host_matrix read_smtx(const char *path) {
    rf_bytes file = {};
    check(rf_read_text(path, LARGEST_PATTERN_FILE, &file));
    const char *text = file.items;
    const int32_t rows = take_number(&text, 1, (long)file.count, path);
    take_word(&text, ",");
    const int32_t columns = take_number(&text, 1, RAFTER_MAX_MATRIX_SIZE, path);
    take_word(&text, ",");
    const int32_t count = take_number(&text, 0, (long)file.count, path);
    int32_t *row_of = allocate(count, sizeof(int32_t));
    int32_t *column_of = allocate(count, sizeof(int32_t));
    for (int32_t row = 0, entry = take_number(&text, 0, 0, path); row < rows; row++)
        for (const int32_t end = take_number(&text, row == rows - 1 ? count : entry, count, path);
             entry < end; entry++)
            row_of[entry] = row;
    for (int32_t entry = 0; entry < count; entry++)
        column_of[entry] = take_number(&text, 0, columns - 1, path);
    const host_matrix matrix = assemble_entries(
        &(rafter_matrix){rows, columns, count, RAFTER_COO, RAFTER_INT32, .row_indices.host = row_of,
                         .column_indices.host = column_of});
    free(row_of);
    free(column_of);
    free(file.items);
    return matrix;
}

static host_matrix read_matrix_market(const char *path) {
    rafter_matrix *entries;
    check(rafter_matrix_load(path, RAFTER_F64, &entries));
    const host_matrix matrix = assemble_entries(entries);
    rafter_matrix_destroy(entries);
    return matrix;
}

double random_value(uint64_t seed, uint64_t index) {
    uint64_t state = seed << 48 ^ index;
    return 2 * rf_random_fraction(&state) - 1;
}

typedef struct filling {
    host_matrix *matrix;
    value_source source;
} filling;

static double diagonal_value(int64_t distance) {
    uint64_t state = (uint64_t)llabs(distance);
    return random_value(MATRIX_SEED, rf_random_below(&state, FEW_VALUES));
}

static void fill_values(void *context, size_t first, size_t end) {
    const filling *f = context;
    const host_matrix *m = f->matrix;
    for (size_t row = first; row < end; row++)
        for (int32_t i = m->offsets[row]; i < m->offsets[row + 1]; i++) {
            if (f->source == VALUES_RANDOM)
                m->f64[i] = random_value(MATRIX_SEED, i);
            else if (f->source == VALUES_FEW)
                m->f64[i] = diagonal_value(m->indices[i] - (int64_t)row);
            else if (f->source == VALUES_ONES)
                m->f64[i] = 1;
            m->f32[i] = (float)m->f64[i];
        }
}

static void name_matrix(host_matrix *matrix, const char *path) {
    static const char *const endings[] = {".gz", ".mtx", ".smtx"};
    snprintf(matrix->name, sizeof matrix->name, "%s", path + rf_folder_length(path));
    for (size_t i = 0; i < RF_COUNT(endings); i++) {
        char *dot = strrchr(matrix->name, '.');
        if (dot && !strcmp(dot, endings[i]))
            *dot = '\0';
    }
}

host_matrix load_matrix(const char *name) {
    host_matrix matrix;
    value_source source = VALUES_RANDOM;
    const char *rest = name;
    if (generate(name, &rest, &matrix)) {
        source = take_word(&rest, ":few") ? VALUES_FEW : VALUES_RANDOM;
        if (*rest)
            GIVE_UP("%s: \"%s\" is no option of this kind of matrix", name, rest);
    } else if (strstr(name + rf_folder_length(name), ".smtx")) {
        matrix = read_smtx(name);
    } else {
        matrix = read_matrix_market(name);
        source = matrix.f64 ? VALUES_GIVEN : VALUES_ONES;
    }
    if (!matrix.f64)
        matrix.f64 = allocate(matrix.entries, sizeof(double));
    matrix.f32 = allocate(matrix.entries, sizeof(float));
    in_parallel(matrix.rows, ROWS_PER_CHUNK, fill_values, &(filling){&matrix, source});
    name_matrix(&matrix, name);
    return matrix;
}

void free_matrix(host_matrix *matrix) {
    free(matrix->offsets);
    free(matrix->indices);
    free(matrix->f64);
    free(matrix->f32);
}

rafter_matrix describe_matrix(const host_matrix *matrix, rafter_arithmetic type) {
    return (rafter_matrix){.rows = matrix->rows,
                           .columns = matrix->columns,
                           .entries = matrix->entries,
                           .format = RAFTER_CSR,
                           .index_type = RAFTER_INT32,
                           .value_type = type,
                           .row_indices.host = matrix->offsets,
                           .column_indices.host = matrix->indices,
                           .values.host = type == RAFTER_F64 ? (void *)matrix->f64 : matrix->f32};
}
