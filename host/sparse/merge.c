/* From CSR to the merged format: rows are cut into pieces, those are sorted and stored in slices,
 * and tiles of slices are dealt out to the groups. */
#include "host/sparse/balance.h"
#include "host/sparse/sort.h"
#include "host/sparse/storage.h"

#include <math.h>
#include <stdlib.h>

constexpr int SLICE_WORDS = sizeof(rf_slice) / RF_WORD;
constexpr int LONGEST_BATCH = 32; /* steps of a pattern that are read at once */

typedef struct conversion {
    rf_workshop *shop;
    const rf_sparse_job *job;
    const rf_scheme *scheme;
    rf_storage *storage;
    uint32_t rows, longest, most_steps; /* of blocks */
} conversion;

/* Pieces */

static rf_memory *sort_rows(const conversion *c, rf_memory *shape) {
    rf_workshop *shop = c->shop;
    rf_memory *offsets = c->job->matrix.offsets;
    const uint32_t window = (uint32_t)c->scheme->window;
    rf_memory *keys = rf_allocate(shop, (size_t)c->rows * RF_WORD);
    rf_memory *order = nullptr;
    if (window) {
        rf_step(shop, "key_by_steps", RF_BUFFERS(keys, shape, offsets),
                RF_NUMBERS(c->rows, (uint32_t)__builtin_ctz(window), c->most_steps));
        order =
            rf_sort(shop, keys, nullptr, c->rows, (c->rows / window + 1) * (c->most_steps + 1) - 1);
    }
    if (rf_splits_rows(c->job, c->scheme)) {
        rf_step(shop, "key_by_team", RF_BUFFERS(keys, shape, offsets), RF_NUMBERS(c->rows));
        order = rf_sort(shop, keys, order, c->rows, RF_MAX_TILE_BITS + 1);
    }
    rf_release(shop, keys);
    return order;
}

/* Replaces the order of the rows by that of their pieces. */
static void split_rows(const conversion *c, rf_memory *shape) {
    rf_workshop *shop = c->shop;
    rf_storage *storage = c->storage;
    rf_memory *offsets = c->job->matrix.offsets;
    rf_memory *order = storage->parts[RF_PART_OWNERS];
    rf_memory *starts = rf_allocate_zeros(shop, ((size_t)c->rows + 1) * RF_WORD);
    rf_step(shop, "count_pieces", RF_BUFFERS(starts, shape, offsets, order), RF_NUMBERS(c->rows));
    rf_scan(shop, starts, c->rows + 1, 1, 0);
    rf_memory *found = rf_duplicate(shop, shape, sizeof storage->shape);
    rf_step(shop, "find_teams", RF_BUFFERS(found, shape, offsets, order, starts),
            RF_NUMBERS(c->rows));
    rf_download(shop, found, 0, &storage->shape, sizeof storage->shape);

    const uint32_t pieces = storage->shape.pieces.count;
    rf_memory *owners = storage->parts[RF_PART_OWNERS] =
        rf_allocate(shop, (size_t)pieces * RF_WORD);
    rf_step(shop, "assign_pieces", RF_BUFFERS(owners, starts, order), RF_NUMBERS(pieces, c->rows));
    if (storage->shape.giants)
        storage->parts[RF_PART_GIANT_STARTS] =
            rf_duplicate(shop, starts, ((size_t)storage->shape.giants + 1) * RF_WORD);
    storage->parts[RF_PART_SHAPE] = found;
    rf_release(shop, shape);
    rf_release(shop, starts);
    rf_release(shop, order);
}

static void make_pieces(const conversion *c) {
    const rf_scheme *scheme = c->scheme;
    rf_storage *storage = c->storage;
    const uint32_t even_steps = (uint32_t)rf_round_up(c->most_steps, (size_t)scheme->width);
    storage->shape =
        (rf_shape){.pieces = {.count = c->rows,
                              .even_steps = scheme->even ? even_steps : 0,
                              .pattern_steps = (uint32_t)rf_round_up(c->longest, LONGEST_BATCH)},
                   .block = (uint32_t)scheme->savings.block,
                   .tile = (uint32_t)rf_tile(scheme),
                   .height = (uint32_t)rf_height(scheme),
                   .depth = (uint32_t)scheme->depth,
                   .width = (uint32_t)scheme->width,
                   .column_coding = (uint32_t)scheme->savings.columns};
    rf_memory *shape = rf_upload(c->shop, &storage->shape, sizeof storage->shape);
    storage->parts[RF_PART_SHAPE] = shape;
    if (scheme->window || rf_splits_rows(c->job, c->scheme))
        storage->parts[RF_PART_OWNERS] = sort_rows(c, shape);
    if (rf_splits_rows(c->job, c->scheme))
        split_rows(c, shape);
    storage->tiles = (uint32_t)rf_divide_up(storage->shape.pieces.count, (size_t)rf_tile(scheme));
}

/* Slices */

static uint32_t slice_count(const conversion *c) {
    return rf_stored_pieces(c->storage) / (uint32_t)rf_height(c->scheme);
}

/* Returns the steps of all columns, counted in 16 bits. */
static uint32_t make_slices(const conversion *c) {
    rf_workshop *shop = c->shop;
    rf_storage *storage = c->storage;
    const uint32_t count = slice_count(c);
    rf_memory *bounds = nullptr;
    if (rf_needs_bases(&c->job->matrix, c->scheme)) {
        bounds = rf_allocate_zeros(shop, (size_t)count * 2 * RF_WORD);
        rf_step(shop, "bound_slices",
                RF_BUFFERS(RF_PARTITION(storage), bounds, c->job->matrix.indices),
                RF_NUMBERS(rf_stored_pieces(storage)));
    }
    rf_memory *slices = rf_allocate_zeros(shop, ((size_t)count + 1) * sizeof(rf_slice));
    rf_step(shop, "size_slices", RF_BUFFERS(RF_PARTITION(storage), slices, bounds),
            RF_NUMBERS(count));
    rf_scan(shop, slices, count + 1, SLICE_WORDS, offsetof(rf_slice, value_start) / RF_WORD);
    rf_scan(shop, slices, count + 1, SLICE_WORDS, offsetof(rf_slice, column_start) / RF_WORD);
    rf_slice end;
    rf_download(shop, slices, count * sizeof end, &end, sizeof end);
    rf_release(shop, bounds);
    storage->parts[RF_PART_SLICES] = slices;
    storage->slice_steps = end.value_start;
    return end.column_start;
}

static void store_patterns(const conversion *c) {
    rf_storage *storage = c->storage;
    const rf_csr *matrix = &c->job->matrix;
    const rf_repertoire patterns = c->job->census.patterns;
    const uint32_t steps = storage->shape.pieces.pattern_steps;
    const uint32_t words = (patterns.count + 1) * steps;
    rf_memory *codes = rf_allocate(c->shop, rf_stored_pieces(storage));
    rf_memory *table = rf_allocate(c->shop, (size_t)words * RF_WORD);
    rf_step(c->shop, "pack_pattern_codes",
            RF_BUFFERS(RF_PARTITION(storage), codes, patterns.table, matrix->indices),
            RF_NUMBERS(rf_stored_pieces(storage)));
    rf_step(c->shop, "write_patterns",
            RF_BUFFERS(table, patterns.table, matrix->offsets, matrix->indices),
            RF_NUMBERS(words, steps));
    storage->parts[RF_PART_COLUMNS] = codes;
    storage->parts[RF_PART_PATTERNS] = table;
}

/* Returns each column's place among the hot ones. */
static rf_memory *choose_hot_columns(const conversion *c) {
    rf_workshop *shop = c->shop;
    const uint32_t hot = (uint32_t)c->scheme->savings.hot;
    rf_matrix_census own = {};
    if (!c->job->census.hot_columns)
        rf_survey_columns(shop, &c->job->matrix, &own);
    rf_memory *columns =
        rf_duplicate(shop, own.hot_columns ? own.hot_columns : c->job->census.hot_columns,
                     (size_t)hot * RF_WORD);
    rf_matrix_census_release(shop, &own);
    rf_memory *places = rf_allocate_zeros(shop, (size_t)c->job->matrix.columns * RF_WORD);
    rf_step(shop, "mark_hot", RF_BUFFERS(places, columns), RF_NUMBERS(hot));
    c->storage->parts[RF_PART_HOT_COLUMNS] = columns;
    return places;
}

static void store_columns(const conversion *c, uint32_t column_steps) {
    rf_storage *storage = c->storage;
    rf_memory *hot_places = c->scheme->savings.hot ? choose_hot_columns(c) : nullptr;
    rf_memory *packed = storage->parts[RF_PART_COLUMNS] = rf_allocate(
        c->shop, (size_t)column_steps * (size_t)rf_height(c->scheme) * sizeof(uint16_t));
    rf_step(c->shop, "pack_columns",
            RF_BUFFERS(RF_PARTITION(storage), packed, storage->parts[RF_PART_SLICES],
                       c->job->matrix.indices, hot_places),
            RF_NUMBERS(rf_stored_pieces(storage)));
    rf_release(c->shop, hot_places);
}

/* The schedule */

static double mean_weight(const conversion *c) {
    return (c->storage->slice_steps + (double)RF_SLICE_OVERHEAD * slice_count(c)) /
           c->storage->groups;
}

/* Lists each group's tiles in rising order, and returns the greatest sum of their weights. */
static double list_tiles(const rf_storage *storage, const uint32_t *weights,
                         const uint32_t *group_of, uint32_t *schedule) {
    schedule[0] = storage->groups + 1;
    for (uint32_t tile = 0; tile < storage->tiles; tile++)
        schedule[group_of[tile]]++;
    for (uint32_t group = 1; group <= storage->groups; group++)
        schedule[group] += schedule[group - 1];
    for (uint32_t tile = storage->tiles; tile-- > 0;)
        schedule[--schedule[group_of[tile]]] = tile;
    double greatest = 0;
    for (uint32_t group = 0; group < storage->groups; group++) {
        double sum = 0;
        for (uint32_t turn = schedule[group]; turn < schedule[group + 1]; turn++)
            sum += weights[schedule[turn]];
        greatest = RF_MAX(greatest, sum);
    }
    return greatest;
}

static void deal_tiles(const conversion *c) {
    rf_workshop *shop = c->shop;
    rf_storage *storage = c->storage;
    const uint32_t tiles = storage->tiles;
    const uint32_t slices = (uint32_t)(rf_tile(c->scheme) / rf_height(c->scheme));
    const int resident = c->scheme->persistent * shop->device->info.compute_units;
    storage->groups = RF_MIN(tiles, (uint32_t)resident);
    const size_t schedule_words = (size_t)storage->groups + 1 + tiles;
    uint32_t *schedule = calloc(schedule_words + 2 * (size_t)tiles, sizeof *schedule);
    if (!schedule) {
        rf_workshop_note(shop, RF_OUT_OF_MEMORY());
        return;
    }
    uint32_t *weights = schedule + schedule_words;
    uint32_t *group_of = weights + tiles;
    rf_memory *weighed = rf_allocate(shop, (size_t)tiles * RF_WORD);
    rf_step(shop, "weigh_tiles", RF_BUFFERS(weighed, storage->parts[RF_PART_SLICES]),
            RF_NUMBERS(tiles, slices));
    rf_download(shop, weighed, 0, weights, tiles * sizeof *weights);
    rf_release(shop, weighed);
    rf_workshop_note(shop, rf_balance(weights, tiles, storage->groups, group_of));
    storage->busiest = list_tiles(storage, weights, group_of, schedule) / mean_weight(c);
    storage->parts[RF_PART_SCHEDULE] = rf_upload(shop, schedule, schedule_words * sizeof *schedule);
    free(schedule);
}

void rf_store_merged(const rf_sparse_job *job, const rf_scheme *scheme, rf_storage *storage) {
    const uint32_t block = (uint32_t)scheme->savings.block;
    const uint32_t longest = job->census.survey.longest / block;
    const conversion c = {job->shop,
                          job,
                          scheme,
                          storage,
                          job->matrix.rows / block,
                          longest,
                          RF_MIN(longest, (uint32_t)scheme->depth)};
    make_pieces(&c);
    const uint32_t column_steps = make_slices(&c);
    if (scheme->savings.columns == RF_PATTERNS)
        store_patterns(&c);
    else
        store_columns(&c, column_steps);
    storage->groups = (uint32_t)rf_divide_up(storage->tiles, (size_t)scheme->run);
    if (scheme->persistent && storage->tiles > 0)
        deal_tiles(&c);
    else if (scheme->method == RF_BY_SIMD) /* runs are equal to within a slice */
        storage->busiest =
            fmin(1 + (c.most_steps + RF_SLICE_OVERHEAD) / mean_weight(&c), storage->groups);
    else
        storage->busiest = (double)c.most_steps * block * block * storage->shape.pieces.count /
                           RF_MAX(job->matrix.entries, 1);
}
