/* What the two scans share: taking tiles, the first stage, and the global queue.
 *
 * A tile is SPAN pixels wide and ROWS windows high. Its windows are numbered row by row, with a
 * power of two to a row, and come in words of 32. */

/* What work-items share is not `restrict`, which would let its accesses move across barriers. */
#define SCAN_PARAMETERS                                                                  \
    __global const uchar *restrict pixels, __global const rf_level *restrict levels,     \
        __global const uint *restrict taps, __global const uchar *restrict model_tables, \
        __global uint *restrict failures, __global rf_survivor *restrict queue,          \
        __global uint *results, rf_batch batch, ARENA uint2 *arenas

INLINE uint row_shift(uint step) {
    return SPAN_LOG2 + 1 - step;
}

INLINE uint row_of(Tile tile, uint window) {
    return window >> row_shift(tile.step);
}

INLINE uint column_of(Tile tile, uint window) {
    return window & ((1 << row_shift(tile.step)) - 1);
}

INLINE uint window_count(Tile tile) {
    return tile.rows << row_shift(tile.step);
}

INLINE uint table_offset(Tile tile, uint window) {
    return row_of(tile, window) * tile.step * PITCH + column_of(tile, window);
}

/* A float for each window. */
INLINE ARENA uint *normalisers(Tile tile) {
    return tile.table + NORMALISERS_AT(tile.step);
}

INLINE Window window_at(Tile tile, uint window) {
    const Window found = {tile.table + table_offset(tile, window),
                          IS_LBP ? (floatv)1 : as_floatv(load_lanes(normalisers(tile) + window))};
    return found;
}

/* Persistent groups start with their own number and then count on. With a group for each tile,
 * that count is past the end at once. */
INLINE uint claim_turn(__global uint *results, rf_batch batch) {
    return get_num_groups(0) + atomic_inc(results + batch.tile_counter);
}

/* Turns run backwards: the coarse scales hold the heaviest tiles, which must not come last. */
INLINE Tile locate_tile(__global const rf_level *levels, rf_batch batch, uint turn,
                        ARENA uint *arena) {
    const uint index = batch.end_tile - 1 - turn;
    uint found = 0;
    for (uint end = batch.level_count; end - found > 1;) {
        const uint middle = (found + end) / 2;
        if (levels[middle].first_tile <= index)
            found = middle;
        else
            end = middle;
    }
    const rf_level level = levels[found];
    const uint across = 1 << row_shift(level.step);
    const uint column = (index - level.first_tile) % level.tiles_across * across;
    const uint row = (index - level.first_tile) / level.tiles_across * ROWS;
    return make_tile(found, column, row, min(across, level.columns - column),
                     min((uint)ROWS, level.rows - row), level.step, arena);
}

#define COMPILED_SCORE(stage, window, step) \
    (step == 1 ? JOIN(compiled_stage_, stage)(window, 1) : JOIN(compiled_stage_, stage)(window, 2))

/* For 0 < stage < COMPILED_STAGES. */
INLINE Score score_compiled(uint stage, Window window, uint step) {
#define CASE(stage) \
    case stage:     \
        return COMPILED_SCORE(stage, window, step);
    switch (stage) {
        FOR_LATER_COMPILED_STAGES(CASE)
    default:
        return make_score(-1, 0);
    }
#undef CASE
}

INLINE Score score_stage(Model model, uint stage, Window window, uint step) {
    return stage < COMPILED_STAGES ? score_compiled(stage, window, step)
                                   : score_from_tables(model, stage, window);
}

/* 0 for a window that is too flat to be classified. */
INLINE floatv measure_normaliser(Tile tile, uint window) {
    const uint left = column_at(1, tile.step);
    const uint right = column_at(WINDOW_WIDTH - 1, tile.step);
    ARENA const uint *top = tile.table + table_offset(tile, window) + PITCH;
    ARENA const uint *bottom = top + (WINDOW_HEIGHT - 2) * PITCH;
    ARENA const uint *row =
        tile.squares + row_of(tile, window) * ROW_WORDS + column_of(tile, window);
    const longv sum = convert_longv((load_lanes(bottom + right) - load_lanes(bottom + left) -
                                     load_lanes(top + right) + load_lanes(top + left)) &
                                    0xffffff); /* only lanes past the tile's edge exceed it */
    const longv squares = convert_longv(load_lanes(row + right) - load_lanes(row + left));
    const long area = (WINDOW_WIDTH - 2) * (WINDOW_HEIGHT - 2);
    return normaliser_of(area * squares - sum * sum, LEAST_SPREAD);
}

/* The verdict on a window: its normaliser if it passes the first stage, the negative of that if it
 * fails, and 0 if it is flat or lies past the tile's edge. */
INLINE floatv judge_first_stage(Model model, Tile tile, uint index) {
    if (column_of(tile, index) >= tile.columns)
        return 0;
    Window window = {tile.table + table_offset(tile, index),
                     IS_LBP ? (floatv)1 : measure_normaliser(tile, index)};
    window.normaliser =
        column_of(tile, index) + LANE_INDEX < tile.columns ? window.normaliser : (floatv)0;
    if (!lane_bits(window.normaliser > 0))
        return 0;
#if COMPILED_STAGES > 0
    const Score score = COMPILED_SCORE(0, window, tile.step);
#else
    const Score score = score_from_tables(model, 0, window);
#endif
    return passes(score) ? window.normaliser : -window.normaliser;
}

/* The word of the failure map that holds a window. */
INLINE uint failure_word(rf_level level, rf_batch batch, uint column, uint row) {
    return level.first_word - batch.first_word + row * ((level.columns + 31) / 32) + column / 32;
}

/* OpenCV passes over the window after one that fails the first stage, so a window is skipped when
 * an odd run of failures ends just before it. This drops the windows whose run lies within their
 * word, and records the word, from which `finish` settles the rest. */
INLINE uint drop_skipped(Tile tile, __global const rf_level *levels, rf_batch batch,
                         __global uint *failures, uint first_window, uint passed, uint failed) {
    if (column_of(tile, first_window) < tile.columns)
        failures[failure_word(levels[tile.level], batch,
                              tile.column + column_of(tile, first_window),
                              tile.row + row_of(tile, first_window))] = failed;
    const uint even = 0x55555555;
    const uint starts = failed & ~(failed << 1) & ~1u;
    /* Adding a run's first bit carries to the position after the run. */
    const uint skipped =
        ((failed + (starts & even)) & ~even) | ((failed + (starts & ~even)) & even);
    return passed & ~skipped;
}

/* The counter runs on past a full queue: the host sees that, makes room and runs again. */
INLINE void hand_over(Tile tile, uint window, rf_batch batch, __global rf_survivor *queue,
                      __global uint *results) {
    const uint slot = atomic_inc(results + batch.queue_counter);
    const rf_survivor survivor = {tile.level, tile.column + column_of(tile, window),
                                  tile.row + row_of(tile, window),
                                  IS_LBP ? 1 : as_float(normalisers(tile)[window])};
    if (slot < batch.queue_capacity)
        queue[slot] = survivor;
}
