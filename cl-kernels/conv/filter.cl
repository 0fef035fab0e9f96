/* A small image filter on a GPU, straight from global memory. A work-item has a tile of ROWS x
 * COLUMNS samples, and a group has ACROSS tiles side by side. The columns near the left and right
 * borders go to groups of their own, a column for each work-item, so that all others load whole
 * packs and test nothing. */

/* Adds input row `i` of a tile, whose sums lie in rows of `columns`. */
INLINE void add_input_row(float *sums, uint columns, uint i, const float *window, uint dilation,
                          __constant float *taps) {
    float weights[KERNEL_WIDTH], along_row[COLUMNS] = {0};
    if (SEPARABLE) {
        UNROLLED (tap, KERNEL_WIDTH)
            weights[tap] = taps[tap];
        add_kernel_row(along_row, columns, window, dilation, weights, 1);
    }
    UNROLLED (row, ROWS) {
        const uint tap_row = i - row;
        float *row_sums = sums + row * columns;
        if (tap_row >= KERNEL_HEIGHT)
            continue;
        if (SEPARABLE) {
            UNROLLED (column, columns)
                row_sums[column] =
                    fma(along_row[column], taps[TAP_PITCH + tap_row], row_sums[column]);
        } else {
            UNROLLED (tap, KERNEL_WIDTH)
                weights[tap] = taps[tap_row * TAP_PITCH + tap];
            add_kernel_row(row_sums, columns, window, dilation, weights, 1);
        }
    }
}

INLINE void filter_edge(const __global sample *x, __global result *y, const rf_extent *extent,
                        __constant float *taps, uint group) {
    const uint before = extent->first_inner * COLUMNS;
    const uint inner = extent->end_inner * COLUMNS - before;
    const uint item = group * GROUP + get_local_id(0), edge_columns = extent->width - inner;
    const uint nth = item % edge_columns;
    const int left = nth < before ? nth : nth + inner, top = item / edge_columns * ROWS;
    float sums[ROWS];
    UNROLLED (row, ROWS)
        sums[row] = extent->delta;
    if (top >= extent->height)
        return;
    ROLLED for (uint i = 0; i < ROWS_FOR(ROWS); i++) {
        const int row = top + i - PAD_Y;
        float window[KERNEL_WIDTH];
        UNROLLED (tap, KERNEL_WIDTH) {
            const int at = left - PAD_X + tap * INTERLEAVE;
            load_samples(&window[tap],
                         x + (mirrored(row, extent->height) * extent->pitch +
                              mirrored_sample(at, extent->width)),
                         1);
            if (is_blank(row, extent->height) || is_blank(at, extent->width))
                window[tap] = 0;
        }
        add_input_row(sums, 1, i, window, 1, taps);
    }
    store_tile(y, extent, top, left, sums, 1, 1, false);
}

INLINE void load_row(float held[HELD], const __global sample *x, const rf_extent *extent, int row,
                     uint left, Neighbours neighbours) {
    load_window(held, x + (mirrored(row, extent->height) * extent->pitch + left),
                is_blank(row, extent->height), 0, 0, neighbours);
}

INLINE void filter_inner(const __global sample *x, __global result *y, const rf_extent *extent,
                         __constant float *taps, uint group) {
    const uint item = get_local_id(0);
    const uint groups_across = DIVIDE_UP(extent->end_inner, ACROSS);
    const int top = (group / groups_across * (GROUP / ACROSS) + item / ACROSS) * ROWS;
    const uint given = group % groups_across * ACROSS + item % ACROSS;
    const uint tile = clamp(given, extent->first_inner, extent->end_inner - 1);
    const Neighbours neighbours = find_neighbours(tile - extent->first_inner,
                                                  extent->end_inner - extent->first_inner, ACROSS);
    float sums[ROWS * COLUMNS];
    UNROLLED (i, ROWS * COLUMNS)
        sums[i] = extent->delta;
    Windows windows;
    UNROLLED (i, AHEAD ? ROWS_FOR(ROWS) : 0)
        load_row(windows[i], x, extent, top + i - PAD_Y, tile * COLUMNS, neighbours);
    EACH_INPUT_ROW (i) {
        if (!AHEAD)
            load_row(windows[0], x, extent, top + i - PAD_Y, tile * COLUMNS, neighbours);
        add_input_row(sums, COLUMNS, i, finish_window(windows[AHEAD ? i : 0], neighbours),
                      INTERLEAVE, taps);
    }
    if (tile == given)
        store_tile(y, extent, top, tile * COLUMNS, sums, COLUMNS, STORE_RUN, false);
}

KERNEL_FOR(GROUP)
void filter(const __global sample *x, __global result *y, IN_PLACE const Taps taps,
            const rf_extent extent, uint first_group) {
    const uint group = first_group + get_group_id(0);
    await_earlier_launches();
    if (group < extent.edge_groups)
        filter_edge(x, y, &extent, WEIGHTS_OF(taps), group);
    else
        filter_inner(x, y, &extent, WEIGHTS_OF(taps), group - extent.edge_groups);
}
