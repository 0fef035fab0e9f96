#include "host/sparse/storage.h"

#include <math.h>

rf_memory *rf_keep(rf_workshop *shop, rf_memory *memory, size_t bytes) {
    return rf_allocated_bytes(shop, memory) > 0 ? rf_share(shop, memory)
                                                : rf_duplicate(shop, memory, bytes);
}

void rf_store_csr(const rf_sparse_job *job, const rf_scheme *scheme, rf_storage *storage) {
    const rf_csr *matrix = &job->matrix;
    const double entries = RF_MAX(matrix->entries, 1);
    storage->parts[RF_PART_COLUMNS] =
        rf_keep(job->shop, matrix->indices, (size_t)matrix->entries * RF_WORD);
    if (scheme->method == RF_BY_PATH) {
        const size_t path = (size_t)matrix->rows + matrix->entries;
        storage->tiles = (uint32_t)rf_divide_up(path, (size_t)scheme->group * scheme->depth);
        storage->parts[RF_PART_TILE_ROWS] =
            rf_allocate(job->shop, ((size_t)storage->tiles + 1) * RF_WORD);
        storage->busiest = (double)path / entries;
    } else {
        const int sharing = rf_row_sharers(scheme);
        const int tile_rows = rf_tile(scheme) * scheme->run;
        storage->tiles = (uint32_t)rf_divide_up(matrix->rows, (size_t)tile_rows);
        storage->busiest =
            ceil((double)job->census.survey.longest / sharing) * sharing * matrix->rows / entries;
    }
    storage->groups = storage->tiles;
}

static void store_csr_values(const rf_sparse_job *job, rf_memory **values) {
    const rf_csr *matrix = &job->matrix;
    if (!*values && matrix->values && !matrix->order) {
        *values = rf_keep(job->shop, matrix->values, rf_csr_value_bytes(matrix));
        return;
    }
    if (!*values)
        *values = rf_allocate(job->shop, rf_csr_value_bytes(matrix));
    rf_csr_gather_values(job->shop, matrix, *values);
}

void rf_store_values(const rf_sparse_job *job, const rf_scheme *scheme, rf_storage *storage) {
    rf_workshop *shop = job->shop;
    rf_memory **parts = storage->parts;
    const rf_csr *matrix = &job->matrix;
    const uint32_t words = rf_real_words(matrix->type);
    const int coding = scheme->savings.values;
    const rf_repertoire distinct = coding == RF_PLAIN ? (rf_repertoire){} : job->census.values;
    if (!rf_is_merged(scheme)) {
        store_csr_values(job, &parts[RF_PART_VALUES]);
        return;
    }
    if (coding != RF_PLAIN) {
        parts[RF_PART_DICTIONARY] =
            rf_allocate_zeros(shop, ((size_t)distinct.count + 1) * words * RF_WORD);
        rf_step(shop, "write_dictionary",
                RF_BUFFERS(parts[RF_PART_DICTIONARY], distinct.table, matrix->values),
                RF_NUMBERS(distinct.count, words));
    }
    if (coding == RF_UNIFORM)
        return;
    if (!parts[RF_PART_VALUES])
        parts[RF_PART_VALUES] = rf_allocate(shop, rf_stored_slots(storage) *
                                                      (coding == RF_PLAIN ? words * RF_WORD : 1));
    rf_step(shop, "pack_values",
            RF_BUFFERS(RF_PARTITION(storage), parts[RF_PART_VALUES], parts[RF_PART_SLICES],
                       matrix->values, matrix->order, distinct.table),
            RF_NUMBERS(rf_stored_pieces(storage), words));
}

rf_storage rf_storage_share(rf_workshop *shop, const rf_storage *storage) {
    rf_storage shared = *storage;
    for (int part = 0; part < RF_PART_COUNT; part++)
        shared.parts[part] =
            part < RF_PART_COLUMNS ? nullptr : rf_share(shop, storage->parts[part]);
    return shared;
}

void rf_storage_release(rf_workshop *shop, rf_storage *storage) {
    for (int part = 0; part < RF_PART_COUNT; part++)
        rf_release(shop, storage->parts[part]);
    *storage = (rf_storage){};
}
