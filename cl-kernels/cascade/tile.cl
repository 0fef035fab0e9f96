/* A tile: a block of windows at one scale, with integral images of its own.
 *
 * A rectangle's sum does not depend on the integral's origin, so each work-group resizes its tile
 * straight from the image and integrates it in its arena. No pyramid goes through global memory.
 *
 * The arena starts with the table, PITCH words to a row. Entry (x, y) totals the pixels above and
 * to the left of that corner; the tilted integral lies TILTED_AT words further along the row. At
 * step 2 a row holds its even columns and then, from HALF on, its odd ones, so that at either step
 * neighbouring windows read neighbouring words. The host's layout.c decides all sizes. */

typedef struct {
    uint level;
    uint column, row;   /* its first window, within the level */
    uint columns, rows; /* of windows */
    uint step;          /* as in rf_level */
    uint width, height; /* of the part of the table that is in use */
    ARENA uint *table;
    ARENA uint *squares; /* per row of windows, ROW_WORDS running sums of its squared pixels */
} Tile;

/* The image, and how each level samples it. A tap is a source index, and above it the weight of
 * the sample after that one, in 1/256. */
typedef struct {
    __global const uchar *pixels;
    uint width;
    __global const rf_level *levels;
    __global const uint *taps;
} Pyramid;

/* Who is calling: one of `count` work-items that share the tile. */
typedef struct {
    uint index, count;
} Worker;

#if ARENA_IS_LOCAL
#define ARENA_FENCE CLK_LOCAL_MEM_FENCE
#define own_arena(arenas) ((ARENA uint *)sized_at_launch(arenas))
#else
#define ARENA_FENCE (CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define own_arena(arenas) ((ARENA uint *)(arenas) + get_group_id(0) * ARENA_WORDS)
#endif

INLINE void synchronise(void) {
#if GROUP > 1 || FINISH_GROUP > 1
    group_barrier(ARENA_FENCE);
#endif
}

INLINE uintv load_lanes(ARENA const uint *first) {
    return *(ARENA const unaligned_uintv *)first;
}

INLINE void store_lanes(uintv value, ARENA uint *first) {
    *(ARENA unaligned_uintv *)first = value;
}

INLINE uint column_at(uint x, uint step) {
    return step == 1 ? x : x / 2 + x % 2 * HALF;
}

INLINE Tile make_tile(uint level, uint column, uint row, uint columns, uint rows, uint step,
                      ARENA uint *arena) {
    const Tile tile = {level,
                       column,
                       row,
                       columns,
                       rows,
                       step,
                       (columns - 1) * step + WINDOW_WIDTH + 1,
                       (rows - 1) * step + WINDOW_HEIGHT + 1,
                       arena,
                       arena + SCRATCH_AT(step)};
    return tile;
}

/* A strip is LANES columns that are neighbours in memory: x, x + step, and so on. */
INLINE uint strip_start(uint strip, uint step) {
    return step == 1 ? strip * LANES : (strip >> 1) * 2 * LANES + (strip & 1);
}

INLINE uintv resize_pixels(Pyramid pyramid, const uint *left, uintv right_weight, uint row_tap) {
    __global const uchar *row = pyramid.pixels + (row_tap & 0xffff) * pyramid.width;
    INDEXED(uint) upper, lower;
#pragma unroll
    for (uint lane = 0; lane < LANES; lane++) {
        __global const uchar *pair = row + left[lane];
        __global const uchar *below = pair + pyramid.width;
        upper.lane[lane] = pair[0] | pair[1] << 8;
        lower.lane[lane] = below[0] | below[1] << 8;
    }
    /* Both rows blend in one product, a row in each half of the word. */
    const uintv four = upper.all | lower.all << 16;
    const uintv two =
        (four & 0x00ff00ff) * (256 - right_weight) + (four >> 8 & 0x00ff00ff) * right_weight;
    const uint lower_weight = row_tap >> 16;
    return ((two & 0xffff) * (256 - lower_weight) + (two >> 16) * lower_weight + 32768) >> 16;
}

/* The variance leaves out a window's border: it runs from table row 1 to WINDOW_HEIGHT - 1. */
INLINE void note_squares(Tile tile, uint at, uint y, uintv total) {
    const uint shift = tile.step - 1;
    const uint opens = y - 1;
    const uint closes = y - (WINDOW_HEIGHT - 1);
    if ((opens & shift) == 0 && opens >> shift < tile.rows)
        store_lanes(total, tile.squares + (opens >> shift) * ROW_WORDS + at);
    if ((closes & shift) == 0 && closes >> shift < tile.rows) {
        ARENA uint *slot = tile.squares + (closes >> shift) * ROW_WORDS + at;
        store_lanes(total - load_lanes(slot), slot);
    }
}

/* Resizes and sums down the columns. Row 0 and column 0 take the pixels just outside the tile
 * instead of zeros, which spares a special case: they cancel in every rectangle. */
INLINE void sum_columns(Tile tile, Pyramid pyramid, Worker worker, bool with_squares) {
    const rf_level level = pyramid.levels[tile.level];
    __global const uint *column_taps = pyramid.taps + level.first_tap;
    __global const uint *row_taps = column_taps + level.width;
    const uint left_edge = tile.column * tile.step - 1;
    const uint top_edge = tile.row * tile.step - 1;

    for (uint strip = worker.index; strip_start(strip, tile.step) < tile.width;
         strip += worker.count) {
        const uint x = strip_start(strip, tile.step);
        const uint at = column_at(x, tile.step);
        uint left[LANES];
        INDEXED(uint) weights;
#pragma unroll
        for (uint lane = 0; lane < LANES; lane++) {
            const uint tap = column_taps[min(left_edge + x + lane * tile.step, level.width - 1)];
            left[lane] = tap & 0xffff;
            weights.lane[lane] = tap >> 16;
        }
        uintv total = 0;
        uintv total_squares = 0;
        for (uint y = 0; y < tile.height; y += ROWS_AT_ONCE) {
            uintv pixels[ROWS_AT_ONCE]; /* all requested before the first is needed */
#pragma unroll
            for (uint i = 0; i < ROWS_AT_ONCE; i++)
                pixels[i] = resize_pixels(pyramid, left, weights.all,
                                          row_taps[min(top_edge + y + i, level.height - 1)]);
#pragma unroll
            for (uint i = 0; i < ROWS_AT_ONCE; i++) {
                total += pixels[i];
                total_squares += pixels[i] * pixels[i];
                if (y + i < tile.height)
                    store_lanes(total, tile.table + (y + i) * PITCH + at);
                if (with_squares)
                    note_squares(tile, at, y + i, total_squares);
            }
        }
    }
}

INLINE void sum_row(ARENA uint *row, uint width, uint step) {
    uint carry = 0;
    if (step == 1) {
#pragma unroll ROWS_AT_ONCE
        for (uint x = 0; x < width; x += LANES) {
            const uintv sums = running_sum(load_lanes(row + x));
            store_lanes(sums + carry, row + x);
            carry += lane_of(sums, LANES - 1);
        }
        return;
    }
#pragma unroll ROWS_AT_ONCE
    for (uint x = 0; 2 * x < width; x += LANES) {
        const uintv odd = load_lanes(row + HALF + x);
        const uintv sums = running_sum(load_lanes(row + x) + odd);
        store_lanes(sums + carry - odd, row + x);
        store_lanes(sums + carry, row + HALF + x);
        carry += lane_of(sums, LANES - 1);
    }
}

/* Each entry closes a diamond of two pixels with the three entries above it. A tilted rectangle is
 * a union of such diamonds, so whatever the first two rows and the outer columns hold cancels. */
INLINE void sum_tilted(Tile tile, Worker worker) {
    for (uint y = 2; y < tile.height; y++) {
        ARENA const uint *upright = tile.table + y * PITCH;
        ARENA uint *tilted = tile.table + y * PITCH + TILTED_AT;
        for (uint strip = worker.index; strip_start(strip, tile.step) + 2 < tile.width;
             strip += worker.count) {
            const uint x = strip_start(strip, tile.step) + 1;
            const int before = column_at(x - 1, tile.step);
            const int at = column_at(x, tile.step);
            const int after = column_at(x + 1, tile.step);
            const uintv pixels = load_lanes(upright + at) - load_lanes(upright + before) -
                                 load_lanes(upright + at - 2 * PITCH) +
                                 load_lanes(upright + before - 2 * PITCH);
            store_lanes(pixels + load_lanes(tilted + before - PITCH) +
                            load_lanes(tilted + after - PITCH) -
                            load_lanes(tilted + at - 2 * PITCH),
                        tilted + at);
        }
        synchronise();
    }
}

INLINE Tile with_step(Tile tile, uint step) {
    tile.step = step;
    return tile;
}

/* Every worker calls it, and may read the whole table afterwards. */
INLINE void build_tile(Tile tile, Pyramid pyramid, Worker worker, bool with_squares) {
    /* A GPU gains from a copy for each step, and a CPU only builds for longer. */
    if (GROUP == 1)
        sum_columns(tile, pyramid, worker, with_squares);
    else if (tile.step == 1)
        sum_columns(with_step(tile, 1), pyramid, worker, with_squares);
    else
        sum_columns(with_step(tile, 2), pyramid, worker, with_squares);
    synchronise();
    const uint square_rows = with_squares ? tile.rows : 0;
    for (uint y = worker.index; y < tile.height + square_rows; y += worker.count)
        sum_row(y < tile.height ? tile.table + y * PITCH
                                : tile.squares + (y - tile.height) * ROW_WORDS,
                tile.width, tile.step);
    synchronise();
    if (HAS_TILTED)
        sum_tilted(tile, worker);
}
