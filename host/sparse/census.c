#include "host/sparse/census.h"

#include "host/sparse/sort.h"

#include <stdlib.h>

constexpr int FIRST_SAMPLES = 4096;
constexpr int COLUMN_SAMPLES = 1 << 22;
constexpr int LONGEST_ROW_OF_BLOCKS = 4096; /* one work-item checks a whole row */
constexpr int COUNTS_TOLD_APART = 255;

rf_matrix_census rf_survey_rows(rf_workshop *shop, const rf_csr *matrix) {
    rf_matrix_census census = {.blocks = 1U << 1};
    rf_memory *survey = rf_allocate_zeros(shop, sizeof census.survey);
    rf_step(shop, "survey_rows", RF_BUFFERS(survey, matrix->offsets, matrix->indices),
            RF_NUMBERS((uint32_t)rf_divide_up(matrix->rows, RF_BUNDLE), matrix->rows));
    rf_download(shop, survey, 0, &census.survey, sizeof census.survey);
    rf_release(shop, survey);
    return census;
}

static unsigned find_blocks(rf_workshop *shop, const rf_csr *matrix, uint32_t longest) {
    rf_memory *misfits = rf_allocate_zeros(shop, RF_WORD);
    unsigned tried = 0;
    for (uint32_t block = 2; block <= RF_MAX_BLOCK; block++) {
        if (matrix->rows % block || matrix->columns % block || longest % block ||
            matrix->entries % (block * block))
            continue;
        tried |= 1U << block;
        rf_step(shop, "check_blocks", RF_BUFFERS(misfits, matrix->offsets, matrix->indices),
                RF_NUMBERS(matrix->rows, block));
    }
    uint32_t failed;
    rf_download(shop, misfits, 0, &failed, sizeof failed);
    rf_release(shop, misfits);
    return tried & ~failed;
}

/* A sample ends the search of most matrices, and spares the others nearly all atomics. */
static rf_repertoire collect(rf_workshop *shop, rf_memory *offsets, rf_memory *data, uint32_t count,
                             uint32_t words) {
    const uint32_t samples = RF_MIN(count, FIRST_SAMPLES);
    rf_repertoire found = {.table = rf_allocate_zeros(shop, sizeof(rf_distinct))};
    rf_step(shop, "collect_distinct", RF_BUFFERS(found.table, nullptr, offsets, data),
            RF_NUMBERS(samples, count / RF_MAX(samples, 1), words));
    rf_download(shop, found.table, 0, &found.count, sizeof found.count);
    if (found.count <= RF_MAX_DISTINCT && samples < count) {
        rf_memory *known = rf_duplicate(shop, found.table, sizeof(rf_distinct));
        rf_step(shop, "collect_distinct", RF_BUFFERS(found.table, known, offsets, data),
                RF_NUMBERS(count, 1, words));
        rf_download(shop, found.table, 0, &found.count, sizeof found.count);
        rf_release(shop, known);
    }
    if (found.count > RF_MAX_DISTINCT)
        found.count = 0;
    return found;
}

void rf_survey_structure(rf_workshop *shop, const rf_csr *matrix, rf_matrix_census *census) {
    const uint32_t longest = census->survey.longest;
    if (longest > 0 && longest <= LONGEST_ROW_OF_BLOCKS)
        census->blocks |= find_blocks(shop, matrix, longest);
    if (longest <= RF_PLAIN_TERMS)
        census->patterns = collect(shop, matrix->offsets, matrix->indices, matrix->rows, 1);
}

void rf_survey_values(rf_workshop *shop, const rf_csr *matrix, rf_matrix_census *census) {
    census->values =
        collect(shop, nullptr, matrix->values, matrix->entries, rf_real_words(matrix->type));
}

static void add_up_shares(rf_workshop *shop, rf_memory *counts, uint32_t hot, uint32_t samples,
                          rf_matrix_census *census) {
    uint32_t *read = malloc(RF_MAX_HOT * sizeof *read);
    if (!read) {
        rf_workshop_note(shop, RF_OUT_OF_MEMORY());
        return;
    }
    rf_memory *ranked = rf_allocate(shop, (size_t)hot * RF_WORD);
    rf_step(shop, "gather", RF_BUFFERS(ranked, counts, census->hot_columns), RF_NUMBERS(hot));
    rf_download(shop, ranked, 0, read, hot * sizeof *read);
    rf_release(shop, ranked);
    double share = 0;
    for (uint32_t i = 0; i < RF_MAX_HOT; i++) {
        share += i < hot ? (double)read[i] / RF_MAX(samples, 1) : 0;
        census->hot_shares[i / RF_HOT_STEP + 1] = share;
    }
    free(read);
}

void rf_survey_columns(rf_workshop *shop, const rf_csr *matrix, rf_matrix_census *census) {
    const size_t bytes = (size_t)matrix->columns * RF_WORD;
    const uint32_t stride = (matrix->entries / COLUMN_SAMPLES) | 1;
    const uint32_t samples = matrix->entries / stride;
    const uint32_t hot = RF_MIN(matrix->columns, RF_MAX_HOT);
    rf_memory *counts = rf_allocate_zeros(shop, bytes);
    rf_memory *keys = rf_allocate(shop, bytes);
    rf_step(shop, "count_columns", RF_BUFFERS(counts, matrix->indices),
            RF_NUMBERS(samples, stride));
    rf_step(shop, "key_by_rarity", RF_BUFFERS(keys, counts),
            RF_NUMBERS(matrix->columns, COUNTS_TOLD_APART));
    rf_memory *order = rf_sort(shop, keys, nullptr, matrix->columns, COUNTS_TOLD_APART);
    census->hot_columns = rf_duplicate(shop, order, (size_t)hot * RF_WORD);
    add_up_shares(shop, counts, hot, samples, census);
    rf_release(shop, order);
    rf_release(shop, keys);
    rf_release(shop, counts);
}

void rf_matrix_census_release(rf_workshop *shop, rf_matrix_census *census) {
    rf_memory **arrays[] = {&census->patterns.table, &census->values.table, &census->hot_columns};
    for (size_t i = 0; i < RF_COUNT(arrays); i++) {
        rf_release(shop, *arrays[i]);
        *arrays[i] = nullptr;
    }
}
