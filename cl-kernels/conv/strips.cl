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

/* As in filter.cl. */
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
        for (; i + LANES <= inner_end; i += LANES) {
            INDEXED(float) values;
            UNROLLED (lane, LANES)
                values.lane[lane] = (row + first + i * STRIDE_X)[lane * STRIDE_X];
            *(unaligned_floatv *)(line + i) = values.all;
        }
        ROLLED for (; i < all; i++) line[i] = sample_at(row, first + i * STRIDE_X, width);
    }
}

/* Adds one column of the kernel, whose weights lie `spacing` apart. Each loaded vector feeds every
 * row that needs it. */
INLINE void add_kernel_column(floatv sums[ROWS][COLUMNS], const float *corner,
                              const __global float *weights, uint spacing) {
    const bool is_long = !SEPARABLE && TAPS > RF_PLAIN_SUM_TERMS;
    floatv parts[ROWS][COLUMNS];
    UNROLLED (i, ROWS * COLUMNS)
        parts[i / COLUMNS][i % COLUMNS] = is_long ? 0 : sums[i / COLUMNS][i % COLUMNS];
    UNROLLED (i, ROWS_FOR(ROWS))
        UNROLLED (row, ROWS)
            if (kernel_row(i, row) >= 0)
                UNROLLED (v, COLUMNS)
                    parts[row][v] =
                        fma(*(const unaligned_floatv *)(corner + i * ROW_PITCH + v * LANES),
                            (floatv)weights[kernel_row(i, row) * spacing], parts[row][v]);
    UNROLLED (i, ROWS * COLUMNS)
        sums[i / COLUMNS][i % COLUMNS] =
            parts[i / COLUMNS][i % COLUMNS] + (is_long ? sums[i / COLUMNS][i % COLUMNS] : -0.0f);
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

KERNEL_FOR(GROUP)
void filter(const __global sample *x, __global result *y, const __global float *restrict weights,
            const __global float *restrict bias, const rf_extent extent) {
    const uint across = DIVIDE_UP(extent.out_width, STRIP_WIDTH),
               down = DIVIDE_UP(extent.out_height, STRIP_HEIGHT);
    const uint strip = get_global_id(0), plane = strip / across / down,
               channel = plane % OUT_CHANNELS;
    const int left = strip % across * STRIP_WIDTH, top = strip / across % down * STRIP_HEIGHT;
    if (plane >= extent.planes)
        return;
    const int width = min(STRIP_WIDTH, extent.out_width - left),
              height = min(STRIP_HEIGHT, extent.out_height - top);
    const int count = COLUMNS_FOR(ROUND_UP(width, TILE_WIDTH));
    x += (size_t)(plane / GROUP_FILTERS) * extent.height * extent.pitch;
    y += ((size_t)plane * extent.out_height + top) * extent.out_pitch + left;
    weights += channel * KERNEL_HEIGHT * TAP_PITCH;

    floatv memory[ROWS_FOR(STRIP_HEIGHT) * ROW_PITCH / LANES];
    float *copy = (float *)memory;
    for (int i = 0; i < ROWS_FOR(ROUND_UP(height, ROWS)); i++) {
        const int row = top * STRIDE_Y - PAD_Y + i;
        if (is_blank(row, extent.height))
            for (uint v = 0; v < ROW_PITCH / LANES; v++)
                memory[i * ROW_PITCH / LANES + v] = 0;
        else
            copy_row(copy + i * ROW_PITCH, x + (size_t)mirrored(row, extent.height) * extent.pitch,
                     left * STRIDE_X - PAD_X, count, extent.width);
        if (SEPARABLE)
            filter_along(copy + i * ROW_PITCH, width, weights);
    }
    for (int row = 0; row < height; row += ROWS) {
        for (int column = 0; column < width; column += TILE_WIDTH) {
            const float *corner = copy + row * STRIDE_Y * ROW_PITCH + column;
            floatv sums[ROWS][COLUMNS];
            UNROLLED (i, ROWS * COLUMNS)
                sums[i / COLUMNS][i % COLUMNS] = HAS_BIAS ? bias[channel] : extent.delta;
            if (SEPARABLE)
                add_kernel_column(sums, corner, weights + TAP_PITCH, 1);
            ROLLED for (uint tap = 0; !SEPARABLE && tap < KERNEL_WIDTH; tap++) {
                const uint at = tap * DILATION_X;
                add_kernel_column(sums, corner + at % STRIDE_X * PHASE_PITCH + at / STRIDE_X,
                                  weights + tap, TAP_PITCH);
            }
            UNROLLED (r, ROWS)
                UNROLLED (v, COLUMNS)
                    if (row + (int)r < height)
                        store_lanes(y + (size_t)(row + r) * extent.out_pitch + column + v * LANES,
                                    sums[r][v], width - column - (int)v * LANES);
        }
    }
}
