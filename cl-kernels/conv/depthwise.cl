/* Depthwise convolution in NHWC, on GPUs and CPUs. A work-item keeps ROWS x COLUMNS outputs of
 * LANES channels in registers, so each input that it loads feeds all that need it. */

#define PACKS (OUT_CHANNELS / LANES)
#define TILES_ACROSS DIVIDE_UP(OUT_WIDTH, COLUMNS)
#define IMAGE_TILES (TILES_ACROSS * DIVIDE_UP(OUT_HEIGHT, ROWS))

/* Work-items go through ACROSS packs, and then through an image's tiles, which share input. */
#define PACK_BLOCKS DIVIDE_UP(PACKS, ACROSS)

/* A window leaves out the gaps of a dilation. */
#define SPOTS (DILATION_X == 1 ? COLUMNS_FOR(COLUMNS) : COLUMNS * KERNEL_WIDTH)
#define SPOT_OF(column, tap) ((column) * (DILATION_X == 1 ? STRIDE_X : KERNEL_WIDTH) + (tap))
#define X_OF(spot)            \
    (DILATION_X == 1 ? (spot) \
                     : (spot) / KERNEL_WIDTH * STRIDE_X + (spot) % KERNEL_WIDTH * DILATION_X)

/* The caller's memory is aligned for four floats. */
#if LANES > 4
typedef unaligned_floatv pack;
#else
typedef floatv pack;
#endif

INLINE floatv load_lanes(const __global float *from) {
    return *(const __global pack *)from;
}

KERNEL_FOR(GROUP)
void convolve(const __global float *x, __global float *y, const __global float *restrict weights,
              const __global float *restrict bias, uint first_group) {
    const uint item = first_group * GROUP + get_global_id(0), tile = item / ACROSS % IMAGE_TILES,
               block = item / ACROSS / IMAGE_TILES;
    const uint image = block / PACK_BLOCKS,
               channel = (block % PACK_BLOCKS * ACROSS + item % ACROSS) * LANES;
    const int top = tile / TILES_ACROSS * ROWS, left = tile % TILES_ACROSS * COLUMNS;
    if (image >= IMAGES || channel >= OUT_CHANNELS)
        return;
    floatv sums[ROWS][COLUMNS], taps[TAPS];
    UNROLLED (i, ROWS * COLUMNS)
        sums[i / COLUMNS][i % COLUMNS] = HAS_BIAS ? load_lanes(bias + channel) : (floatv)0.0f;
    UNROLLED (tap, TAPS)
        taps[tap] = load_lanes(weights + tap * OUT_CHANNELS + channel);

    await_earlier_launches();
    const int first_y = top * STRIDE_Y - PAD_Y, first_x = left * STRIDE_X - PAD_X;
    const __global float *corner = x + INPUT_AT(image, channel / GROUP_FILTERS, 0) +
                                   (long)(first_y * IN_WIDTH + first_x) * IN_CHANNELS;
    UNROLLED (i, ROWS_FOR(ROWS)) {
        floatv window[SPOTS];
        UNROLLED (j, SPOTS)
            window[j] = IS_INSIDE(first_y + i, first_x + X_OF(j))
                            ? load_lanes(corner + (long)(i * IN_WIDTH + X_OF(j)) * IN_CHANNELS)
                            : (floatv)0.0f;
        UNROLLED (row, ROWS)
            if (kernel_row(i, row) >= 0)
                UNROLLED (tap, KERNEL_WIDTH)
                    UNROLLED (j, COLUMNS)
                        sums[row][j] =
                            fma(window[SPOT_OF(j, tap)],
                                taps[kernel_row(i, row) * KERNEL_WIDTH + tap], sums[row][j]);
    }
    __global float *out = y + OUTPUT_AT(image, channel, top * OUT_WIDTH + left);
    UNROLLED (row, ROWS)
        UNROLLED (j, COLUMNS)
            if (FITS(top + row, ROWS, OUT_HEIGHT) && FITS(left + j, COLUMNS, OUT_WIDTH))
                *(__global pack *)(out + (row * OUT_WIDTH + j) * OUT_CHANNELS) =
                    activated(sums[row][j], ACTIVATION);
}
