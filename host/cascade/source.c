#include "host/cascade/source.h"

#include "platforms/program.h"

static void define(FILE *out, const char *name, long long value) {
    fprintf(out, "#define %s %lld\n", name, value);
}

static void define_by_step(FILE *out, const char *name, long long first, long long second) {
    fprintf(out, "#define %s(step) ((step) == 1 ? %lld : %lld)\n", name, first, second);
}

static int64_t least_textured_spread(const rafter_cascade *cascade) {
    int64_t flat = 0;
    for (int64_t bit = 1LL << 47; bit > 0; bit >>= 1)
        if (!rf_is_textured(cascade, flat + bit))
            flat += bit;
    return flat + 1;
}

static void define_cascade(FILE *out, const rafter_cascade *cascade, const rf_scores *scores) {
    define(out, "WINDOW_WIDTH", cascade->window.width);
    define(out, "WINDOW_HEIGHT", cascade->window.height);
    define(out, "IS_LBP", cascade->is_lbp);
    define(out, "HAS_TREES", cascade->has_trees);
    define(out, "HAS_TILTED", cascade->has_tilted);
    define(out, "LEAST_SPREAD", least_textured_spread(cascade));
    define(out, "LOW_BITS", scores->low_bits);
}

static void define_shape(FILE *out, const rf_layout *layout) {
    define(out, "LANES", layout->lanes);
    define(out, "BLOCK", layout->block);
    define(out, "GROUP", layout->group);
    define(out, "TEAM", layout->team);
    define(out, "FINISH_GROUP", layout->finish_group);
    define(out, "SPAN", layout->span);
    define(out, "SPAN_LOG2", __builtin_ctz((unsigned)layout->span));
    define(out, "ROWS", layout->rows);
    define(out, "ROWS_AT_ONCE", layout->rows_at_once);
    define(out, "COMPILED_STAGES", layout->compiled_stages);
    define(out, "SOLO_STAGES", layout->solo_stages);
    define(out, "LOCAL_QUEUE", layout->local_queue);
}

static void define_arena(FILE *out, const rf_layout *layout) {
    fprintf(out, "#define ARENA %s\n", layout->arena_is_local ? "TO_LOCAL" : "__global");
    define(out, "ARENA_IS_LOCAL", layout->arena_is_local);
    define(out, "ARENA_WORDS", layout->arena_words);
    define(out, "HALF", layout->half);
    define(out, "ROW_WORDS", layout->row_words);
    define(out, "PITCH", layout->pitch);
    define(out, "TILTED_AT", layout->tilted_at);
    const rf_arena_map *maps = layout->maps;
    define_by_step(out, "SCRATCH_AT", maps[0].scratch, maps[1].scratch);
    define_by_step(out, "ALIVE_AT", maps[0].alive, maps[1].alive);
    define_by_step(out, "SHARES_AT", maps[0].shares, maps[1].shares);
    define_by_step(out, "NORMALISERS_AT", maps[0].normalisers, maps[1].normalisers);
    define_by_step(out, "RUNS_AT", maps[0].runs, maps[1].runs);
}

static void define_model(FILE *out, const rafter_cascade *cascade, const rf_layout *layout) {
    const rf_model_map map = rf_map_model(cascade, layout);
    fprintf(out, "#define OFFSETS(count) %s##count\n", layout->wide_offsets ? "uint" : "ushort");
    define(out, "STAGES_AT", (long long)map.stages);
    define(out, "ROOTS_AT", (long long)map.roots);
    define(out, "LINKS_AT", (long long)map.links);
    define(out, "GAINS_AT", (long long)map.gains);
    define(out, "TESTS_AT", (long long)map.tests);
    define_by_step(out, "QUADS_AT", (long long)map.quads[0], (long long)map.quads[1]);
    define_by_step(out, "THIRDS_AT", (long long)map.thirds[0], (long long)map.thirds[1]);
}

void rf_write_detector(FILE *out, const rafter_cascade *cascade, const rf_scores *scores,
                       const rf_layout *layout) {
    define_cascade(out, cascade, scores);
    define_shape(out, layout);
    define_arena(out, layout);
    define_model(out, cascade, layout);
    rf_include_kernel(out, "prelude.cl");
    rf_include_kernel(out, "lanes.cl");
    rf_include_kernel(out, "masks.cl");
    rf_include_kernel(out, "cascade/records.h");
    rf_include_kernel(out, "cascade/grey.cl");
    rf_include_kernel(out, "cascade/normaliser.cl");
    rf_include_kernel(out, "cascade/tile.cl");
    rf_include_kernel(out, "cascade/classifier.cl");
    rf_write_stages(out, cascade, scores, layout->compiled_stages);
    rf_include_kernel(out, "cascade/scan.cl");
    rf_include_kernel(out,
                      layout->by_vectors ? "cascade/scan_vectors.cl" : "cascade/scan_groups.cl");
    rf_include_kernel(out, "cascade/finish.cl");
    if (!layout->by_vectors)
        rf_include_kernel(out, "cascade/link.cl");
}
