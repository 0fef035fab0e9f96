/* Image filters, and depthwise layers in NCHW, on a CPU.
 *
 * A work-item copies its strip of one plane, borders and all, into floats in the nearest cache.
 * Then no load needs a test. It goes through the strip in DOWN x ACROSS tiles of ROWS x COLUMNS
 * vectors. With a stride, a row is stored apart by phase, so that each tap still reads neighbouring
 * floats. */

#define TILE_WIDTH (COLUMNS * LANES)
#define STRIP_WIDTH (ACROSS * TILE_WIDTH)
#define STRIP_HEIGHT (DOWN * ROWS)
#define PHASE_PITCH ROUND_UP(DIVIDE_UP(COLUMNS_FOR(STRIP_WIDTH), STRIDE_X), LANES)
#define ROW_PITCH (STRIDE_X * PHASE_PITCH)

#define LINE_BYTES 64

/* As in taps.cl. */
#define TAP_PITCH ROUND_UP(KERNEL_WIDTH, 2)

INLINE float sample_at(const __global sample *row, int at, int width) {
    return is_blank(at, width) ? 0 : row[mirrored_sample(at, width)];
}

INLINE void copy_row(float *to, const __global sample *row, int left, int count, int width) {
    UNROLLED (phase, STRIDE_X) {
        const int first = left + phase, all = DIVIDE_UP(count - (int)phase, STRIDE_X);
        const int inner_end = min(all, DIVIDE_UP(width - first, STRIDE_X));
        float *line = to + phase * PHASE_PITCH;
        int i = 0;
        for (; i < all && first + i * STRIDE_X < 0; i++)
            line[i] = sample_at(row, first + i * STRIDE_X, width);
#pragma unroll 4
        for (; i + LANES <= inner_end; i += LANES) {
            INDEXED(float) values;
            UNROLLED (lane, LANES)
                values.lane[lane] = (row + first + (size_t)i * STRIDE_X)[lane * STRIDE_X];
            *(unaligned_floatv *)(line + i) = values.all;
        }
        ROLLED for (; i < all; i++) line[i] = sample_at(row, first + i * STRIDE_X, width);
    }
}

/* Adds one column of the kernel, whose weights lie `spacing` apart. Each loaded vector feeds every
 * row that needs it. */
INLINE void add_kernel_column(floatv sums[ROWS][COLUMNS], const float *corner,
                              const __global float *weights, uint spacing) {
    floatv parts[ROWS][COLUMNS];
    UNROLLED (i, ROWS * COLUMNS)
        parts[i / COLUMNS][i % COLUMNS] = IS_LARGE_KERNEL ? 0 : sums[i / COLUMNS][i % COLUMNS];
    UNROLLED (i, ROWS_FOR(ROWS))
        UNROLLED (row, ROWS)
            if (kernel_row(i, row) >= 0)
                UNROLLED (v, COLUMNS)
                    parts[row][v] =
                        fma(*(const unaligned_floatv *)(corner + i * ROW_PITCH + v * LANES),
                            (floatv)weights[kernel_row(i, row) * spacing], parts[row][v]);
    UNROLLED (i, ROWS * COLUMNS)
        sums[i / COLUMNS][i % COLUMNS] = parts[i / COLUMNS][i % COLUMNS] +
                                         (IS_LARGE_KERNEL ? sums[i / COLUMNS][i % COLUMNS] : -0.0f);
}

/* The first pass of a separable kernel, in place. */
INLINE void filter_along(float *row, int width, const __global float *weights) {
    for (int x = 0; x < width; x += TILE_WIDTH) {
        floatv sums[COLUMNS] = {0};
        UNROLLED (tap, KERNEL_WIDTH)
            UNROLLED (v, COLUMNS)
                sums[v] = fma(*(const unaligned_floatv *)(row + x + v * LANES + tap * DILATION_X),
                              (floatv)weights[tap], sums[v]);
        UNROLLED (v, COLUMNS)
            *(floatv *)(row + x + v * LANES) = sums[v];
    }
}

INLINE void store_lanes(__global result *to, floatv sums, int count) {
#if OUTPUT_BYTES == 1
    typedef VECTOR(uchar) resultv;
    const resultv results = VECTOR(convert_uchar)(as_uintv(SATURATED(sums)));
#else
    typedef floatv resultv;
    const resultv results = activated(sums, ACTIVATION);
#endif
    typedef resultv __attribute__((aligned(sizeof(result)))) unaligned_resultv;
    if (count >= LANES) {
        *(__global unaligned_resultv *)to = results;
        return;
    }
    const INDEXED(result) lanes = {results};
    for (int i = 0; i < count; i++)
        to[i] = lanes.lane[i];
}

INLINE void store_tile(__global result *corner, size_t pitch, floatv sums[ROWS][COLUMNS], int rows,
                       int width) {
    UNROLLED (row, ROWS)
        UNROLLED (v, COLUMNS)
            if ((int)row < rows)
                store_lanes(corner + row * pitch + v * LANES, sums[row][v], width - (int)v * LANES);
}

INLINE void filter_tile(floatv sums[ROWS][COLUMNS], const float *corner,
                        const __global float *weights, float start) {
    UNROLLED (i, ROWS * COLUMNS)
        sums[i / COLUMNS][i % COLUMNS] = start;
    if (SEPARABLE)
        add_kernel_column(sums, corner, weights + TAP_PITCH, 1);
    ROLLED for (uint tap = 0; !SEPARABLE && tap < KERNEL_WIDTH; tap++) {
        const uint at = tap * DILATION_X;
        add_kernel_column(sums, corner + at % STRIDE_X * PHASE_PITCH + at / STRIDE_X, weights + tap,
                          TAP_PITCH);
    }
}

/* What the tile below will read and write, so that memory works while the core does. */
INLINE void foresee_tile(const __global sample *x, const __global result *y,
                         const rf_extent *extent) {
    UNROLLED (row, ROWS * STRIDE_Y)
        UNROLLED (line, DIVIDE_UP(TILE_WIDTH * STRIDE_X * INPUT_BYTES, LINE_BYTES))
            FORESEE(x + (size_t)(ROWS_FOR(ROWS) + row) * extent->pitch +
                    line * (LINE_BYTES / INPUT_BYTES));
    UNROLLED (row, ROWS)
        UNROLLED (line, DIVIDE_UP(TILE_WIDTH * OUTPUT_BYTES, LINE_BYTES))
            FORESEE(y + (size_t)(ROWS + row) * extent->out_pitch +
                    line * (LINE_BYTES / OUTPUT_BYTES));
}

INLINE void filter_strip(const __global sample *x, __global result *y,
                         const __global float *restrict weights,
                         const __global float *restrict bias, const rf_extent extent, uint strip) {
    const uint across = DIVIDE_UP(extent.out_width, STRIP_WIDTH);
    const uint down = DIVIDE_UP(extent.out_height, STRIP_HEIGHT);
    const uint plane = strip / across / down;
    const int left = strip / down % across * STRIP_WIDTH, top = strip % down * STRIP_HEIGHT;
    if (plane >= extent.planes)
        return;
    const int width = min(STRIP_WIDTH, extent.out_width - left);
    const int height = min(STRIP_HEIGHT, extent.out_height - top);
    const int first_row = top * STRIDE_Y - PAD_Y, first_column = left * STRIDE_X - PAD_X;
    const float start = HAS_BIAS ? bias[plane % OUT_CHANNELS] : extent.delta;
    x += (size_t)(plane / GROUP_FILTERS) * extent.height * extent.pitch;
    y += ((size_t)plane * extent.out_height + top) * extent.out_pitch + left;
    weights += plane % OUT_CHANNELS * KERNEL_HEIGHT * TAP_PITCH;

    floatv copy[ROWS_FOR(STRIP_HEIGHT)][ROW_PITCH / LANES];
    for (int row = 0, copied = 0; row < height; row += ROWS) {
        for (; copied < ROWS_FOR(row + ROWS); copied++) {
            const int count = COLUMNS_FOR(ROUND_UP(width, TILE_WIDTH));
            if (is_blank(first_row + copied, extent.height))
                for (uint v = 0; v < ROW_PITCH / LANES; v++)
                    copy[copied][v] = 0;
            else
                copy_row((float *)copy[copied],
                         x + (size_t)mirrored(first_row + copied, extent.height) * extent.pitch,
                         first_column, count, extent.width);
            if (SEPARABLE)
                filter_along((float *)copy[copied], width, weights);
        }
        for (int column = 0; column < width; column += TILE_WIDTH) {
            __global result *corner = y + (size_t)row * extent.out_pitch + column;
            floatv sums[ROWS][COLUMNS];
            foresee_tile(x + (long)(first_row + row * STRIDE_Y) * extent.pitch + first_column +
                             column * STRIDE_X,
                         corner, &extent);
            filter_tile(sums, (float *)copy[row * STRIDE_Y] + column, weights, start);
            if (row + ROWS <= height && column + TILE_WIDTH <= width) /* then nothing is tested */
                store_tile(corner, extent.out_pitch, sums, ROWS, TILE_WIDTH);
            else
                store_tile(corner, extent.out_pitch, sums, height - row, width - column);
        }
    }
}

/* One work-item takes DEPTH strips, as a group of several would hold a copy for each. */
KERNEL_FOR(1)
void filter(const __global sample *x, __global result *y, const __global float *restrict weights,
            const __global float *restrict bias, const rf_extent extent) {
    ROLLED for (uint i = 0; i < DEPTH; i++)
        filter_strip(x, y, weights, bias, extent, get_group_id(0) * DEPTH + i);
}
