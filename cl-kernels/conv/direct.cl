/* Direct convolution in NCHW: depthwise, pointwise, and layers with few channels.
 *
 * A work-item keeps ROWS x COLUMNS outputs of FILTERS filters in registers. Tiles are numbered
 * along rows, then down planes, then through all planes, so that small planes share a group. With
 * FUSED, each channel's depthwise tile goes from the registers straight into the pointwise sums. */

#define TILE (ROWS * COLUMNS)
#define TILES_ACROSS DIVIDE_UP(OUT_WIDTH, COLUMNS)
#define PLANE_TILES (TILES_ACROSS * DIVIDE_UP(OUT_HEIGHT, ROWS))
#define ALL_TILES (IMAGES * GROUPS * PLANE_TILES)
#define BLOCKS DIVIDE_UP(GROUP_FILTERS, FILTERS)

/* A row of weights has each tap's filters together. */
#define ROW_WEIGHTS(filters) ROUND_UP(KERNEL_WIDTH *(filters), 4)
#define CHANNEL_WEIGHTS \
    ((FUSED ? 1 : KERNEL_HEIGHT) * ROUND_UP((FUSED ? 1 : KERNEL_WIDTH) * FILTERS, 4))

typedef struct Tile {
    int top, left; /* in the output */
    Neighbours neighbours;
} Tile;

/* Row reuse, with stride or dilation, passes over some rows. */
INLINE bool is_needed(uint input_row) {
    bool needed = false;
    UNROLLED (row, ROWS)
        needed |= kernel_row(input_row, row) >= 0;
    return needed;
}

INLINE void load_row(float held[HELD], const __global float *plane, Tile tile, uint i) {
    const int top = tile.top * STRIDE_Y - PAD_Y, left = tile.left * STRIDE_X;
    load_window(held, plane + (top * IN_WIDTH + left) + (size_t)i * IN_WIDTH, top + i >= IN_HEIGHT,
                left, IN_WIDTH, tile.neighbours);
}

INLINE void add_plane(float *sums, uint filters, Windows windows, const __global float *plane,
                      const __global float *restrict weights, Tile tile) {
    EACH_INPUT_ROW (i) {
        if (!is_needed(i))
            continue;
        if (!AHEAD)
            load_row(windows[0], plane, tile, i);
        const float *window = finish_window(windows[AHEAD ? i : 0], tile.neighbours);
        UNROLLED (row, ROWS) {
            if (kernel_row(i, row) < 0)
                continue;
            float taps[ROW_WEIGHTS(FILTERS)];
            load_global(taps, weights + kernel_row(i, row) * ROW_WEIGHTS(filters),
                        ROW_WEIGHTS(filters), 4);
            UNROLLED (filter, filters)
                add_kernel_row(sums + filter * TILE + row * COLUMNS, COLUMNS, window, DILATION_X,
                               taps + filter, filters);
        }
    }
}

INLINE void add_pointwise(float *sums, const float *depthwise,
                          const __global float *restrict weights) {
    float taps[CHANNEL_WEIGHTS];
    load_global(taps, weights, CHANNEL_WEIGHTS, 4);
    UNROLLED (i, TILE) {
        const float value = ACTIVATED(depthwise[i], INNER_ACTIVATION);
        UNROLLED (filter, FILTERS)
            sums[filter * TILE + i] = fma(value, taps[filter], sums[filter * TILE + i]);
    }
}

INLINE void store_tile(__global float *planes, uint filters, Tile tile, const float *sums) {
    __global float *corner = planes + (tile.top * OUT_WIDTH + tile.left);
    UNROLLED (j, RUNS_EACH(FILTERS * TILE, STORE_RUN)) {
        const uint i = (own_slice() + j * SPLIT) * STORE_RUN;
        const uint filter = i / TILE, row = i % TILE / COLUMNS, column = i % COLUMNS;
        if (filter < filters && FITS(tile.top + row, ROWS, OUT_HEIGHT) &&
            FITS(tile.left + column, COLUMNS, OUT_WIDTH))
            store_activated(corner + (filter * OUT_AREA + row * OUT_WIDTH + column),
                            sums + j * STORE_RUN, STORE_RUN, ACTIVATION);
    }
}

KERNEL_FOR(GROUP)
void convolve(const __global float *x, __global float *y, const __global float *restrict weights,
              const __global float *restrict bias, const __global float *restrict inner_weights,
              const __global float *restrict inner_bias, __local float4 *memory, uint first_group) {
    const uint group = first_group + get_group_id(0), block = group % BLOCKS;
    const uint given = group / BLOCKS * ABREAST + get_local_id(0) % ABREAST;
    const uint number = min(given, (uint)ALL_TILES - 1);
    const uint planes = number / PLANE_TILES; /* counts images and their groups of channels */
    const uint group_block = planes % GROUPS * BLOCKS + block, across = number % TILES_ACROSS;
    const Tile tile = {(int)(number % PLANE_TILES / TILES_ACROSS * ROWS), (int)(across * COLUMNS),
                       find_neighbours(across, TILES_ACROSS, ABREAST)};
    float sums[FILTERS * TILE];
    UNROLLED (i, FILTERS * TILE)
        sums[i] = FIRST_TERM((bias + group_block * FILTERS)[i / TILE], own_slice());

    x += (planes * GROUP_CHANNELS + own_slice()) * IN_AREA;
    weights += (size_t)(group_block * GROUP_CHANNELS + own_slice()) * CHANNEL_WEIGHTS;
    inner_weights += own_slice() * KERNEL_HEIGHT * ROW_WEIGHTS(1);
    inner_bias += own_slice();

    await_earlier_launches();
    ROLLED for (size_t first = 0; first < GROUP_CHANNELS; first += SPLIT * DEPTH) {
        Windows windows[DEPTH];
        UNROLLED (i, AHEAD ? DEPTH : 0)
            UNROLLED (row, ROWS_FOR(ROWS))
                if (is_needed(row))
                    load_row(windows[i][row], x + (first + i * SPLIT) * IN_AREA, tile, row);
        UNROLLED (i, DEPTH) {
            const size_t channel = first + i * SPLIT;
            const __global float *plane = x + channel * IN_AREA,
                                 *own = weights + channel * CHANNEL_WEIGHTS;
#if FUSED
            float depthwise[TILE];
            UNROLLED (j, TILE)
                depthwise[j] = inner_bias[channel];
            add_plane(depthwise, 1, windows[i], plane,
                      inner_weights + channel * KERNEL_HEIGHT * ROW_WEIGHTS(1), tile);
            add_pointwise(sums, depthwise, own);
#else
            add_plane(sums, FILTERS, windows[i], plane, own, tile);
#endif
        }
    }
    add_up_slices(sums, FILTERS * TILE, STORE_RUN, (__local float *)sized_at_launch(memory));
    const uint filters = GROUP_FILTERS % FILTERS == 0
                             ? FILTERS
                             : min((uint)FILTERS, GROUP_FILTERS - block * FILTERS);
    if (number == given)
        store_tile(y + (planes * GROUP_FILTERS + block * FILTERS) * OUT_AREA, filters, tile, sums);
}
