/* A large image filter on a GPU. A group copies its part of the image into local memory as floats,
 * borders and all. A work-item then has a tile of ROWS x COLUMNS samples, and goes through the
 * kernel COLUMNS columns at a time. So the loop's body is short, has no branch, and is nearly all
 * arithmetic. */

#define PART_WIDTH (ACROSS * COLUMNS)
#define PART_HEIGHT (GROUP / ACROSS * ROWS)
#define COPY_ROWS ROWS_FOR(PART_HEIGHT)

/* The copy starts at a whole pack, which is LEAD samples before the first that is needed. */
#define LEAD (ROUND_UP(PAD_X, 4) - PAD_X)
#define COPY_PITCH ROUND_UP(LEAD + COLUMNS_FOR(PART_WIDTH), 4)
#define COPY_PACKS (COPY_ROWS * COPY_PITCH / PACK)

INLINE void copy_pack(__local float *to, const __global sample *from) {
#if INPUT_BYTES == 1
    float values[PACK];
    load_samples(values, from, PACK);
    store_local(to, values, PACK);
#else
    start_copy(to, from, PACK, true);
#endif
}

INLINE void copy_part(__local float *copy, const __global sample *x, const rf_extent *extent,
                      int top, int left) {
    const uint item = get_local_id(0);
    if (top >= 0 && left >= 0 && top + COPY_ROWS <= extent->height &&
        left + COPY_PITCH <= extent->width) {
        x += top * extent->pitch + left;
        UNROLLED (turn, DIVIDE_UP(COPY_PACKS, GROUP)) {
            const uint at = (turn * GROUP + item) * PACK;
            if ((turn + 1) * GROUP <= COPY_PACKS || at < COPY_PACKS * PACK)
                copy_pack(copy + at, x + (at + at / COPY_PITCH * (extent->pitch - COPY_PITCH)));
        }
        return;
    }
    for (uint at = item * PACK; at < COPY_PACKS * PACK; at += GROUP * PACK) {
        const int row = top + at / COPY_PITCH, column = left + at % COPY_PITCH;
        const __global sample *line = x + mirrored(row, extent->height) * extent->pitch;
        if (column >= 0 && column + PACK <= extent->width && !is_blank(row, extent->height)) {
            copy_pack(copy + at, line + column);
            continue;
        }
        UNROLLED (i, PACK) {
            const bool exists =
                !is_blank(row, extent->height) && !is_blank(column + i, extent->width);
            const __global sample *from =
                line + mirrored_sample(max(column + (int)i, -PAD_X), extent->width);
#if INPUT_BYTES == 1
            copy[at + i] = exists ? *from : 0;
#else
            start_copy(copy + at + i, from, 1, exists);
#endif
        }
    }
}

/* Adds the kernel's columns from `first` up to `end`. The window of column 0 starts at `corner`,
 * which is aligned, and its weights at `taps`. */
INLINE void add_kernel_columns(float *sums, const __local float *corner, uint pitch,
                               __constant float *taps, uint first, uint end) {
    float parts[ROWS * COLUMNS];
    UNROLLED (i, ROWS * COLUMNS)
        parts[i] = IS_LARGE_KERNEL ? 0 : sums[i];
    UNROLLED (i, ROWS_FOR(ROWS)) {
        float window[2 * COLUMNS];
        load_local(window, corner + i * pitch, end > 1 ? 2 * COLUMNS : COLUMNS, COLUMNS);
        UNROLLED (tap, end)
            UNROLLED (row, ROWS)
                if (tap >= first && i - row < KERNEL_HEIGHT)
                    UNROLLED (j, COLUMNS)
                        parts[row * COLUMNS + j] =
                            fma(window[tap + j], taps[tap * TAP_PITCH + i - row],
                                parts[row * COLUMNS + j]);
    }
    UNROLLED (i, ROWS * COLUMNS)
        sums[i] = IS_LARGE_KERNEL ? sums[i] + parts[i] : parts[i];
}

/* Its runs of columns start where the copy's do, so the first and the last may be short. With
 * several channels, COLUMNS is 1. */
INLINE void add_kernel(float *sums, const __local float *corner, __constant float *taps) {
    const uint skipped = LEAD % COLUMNS, end = skipped + KERNEL_WIDTH;
    corner += LEAD - skipped;
    taps -= skipped * TAP_PITCH;
    if (skipped > 0)
        add_kernel_columns(sums, corner, COPY_PITCH, taps, skipped, LEAST(end, COLUMNS));
    ROLLED for (uint column = skipped > 0 ? COLUMNS : 0; column + COLUMNS <= end; column += COLUMNS)
        add_kernel_columns(sums, corner + column * INTERLEAVE, COPY_PITCH,
                           taps + column * TAP_PITCH, 0, COLUMNS);
    const uint last = end - end % COLUMNS;
    if (last < end && (last > 0 || skipped == 0))
        add_kernel_columns(sums, corner + last, COPY_PITCH, taps + last * TAP_PITCH, 0, end - last);
}

/* The first pass of a separable kernel, for all rows of the copy. */
INLINE void filter_along(__local float *filtered, const __local float *copy,
                         __constant float *taps) {
    const uint column = get_local_id(0) % ACROSS * COLUMNS;
    float weights[KERNEL_WIDTH];
    UNROLLED (tap, KERNEL_WIDTH)
        weights[tap] = taps[tap];
    for (uint row = get_local_id(0) / ACROSS; row < COPY_ROWS; row += GROUP / ACROSS) {
        float window[ROUND_UP(LEAD + COLUMNS_FOR(COLUMNS), COLUMNS)], sums[COLUMNS] = {0};
        load_local(window, copy + row * COPY_PITCH + column, sizeof window / sizeof(float),
                   COLUMNS);
        add_kernel_row(sums, COLUMNS, window + LEAD, INTERLEAVE, weights, 1);
        store_local(filtered + row * PART_WIDTH + column, sums, COLUMNS);
    }
    group_barrier(CLK_LOCAL_MEM_FENCE);
}

KERNEL_FOR(GROUP)
void filter(const __global sample *x, __global result *y, IN_PLACE const Taps taps,
            const rf_extent extent, __local float4 *memory, uint first_group) {
    __local float *copy = (__local float *)sized_at_launch(memory);
    const uint parts_across = DIVIDE_UP(extent.width, PART_WIDTH),
               part = first_group + get_group_id(0);
    const int top = part / parts_across * PART_HEIGHT, left = part % parts_across * PART_WIDTH;
    const uint row = get_local_id(0) / ACROSS * ROWS, column = get_local_id(0) % ACROSS * COLUMNS;
    await_earlier_launches();
    copy_part(copy, x, &extent, top - PAD_Y, left - PAD_X - LEAD);
    close_stage();
    await_stage();

    float sums[ROWS * COLUMNS];
    UNROLLED (i, ROWS * COLUMNS)
        sums[i] = extent.delta;
#if SEPARABLE
    __local float *filtered = copy + COPY_ROWS * COPY_PITCH;
    filter_along(filtered, copy, WEIGHTS_OF(taps));
    add_kernel_columns(sums, filtered + row * PART_WIDTH + column, PART_WIDTH,
                       WEIGHTS_OF(taps) + TAP_PITCH, 0, 1);
#else
    add_kernel(sums, copy + row * COPY_PITCH + column, WEIGHTS_OF(taps));
#endif
    store_tile(y, &extent, top + row, left + column, sums, COLUMNS, STORE_RUN, true);
}
