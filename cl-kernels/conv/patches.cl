/* A convolution as a product of matrices: for each group, filters x terms times terms x pixels.
 *
 * Terms run through a group's channels, and then through the taps. Pixels run through all images.
 * The second matrix is never stored: these functions find its entries in the input. */

#define ALL_PIXELS (IMAGES * OUT_AREA)
#define TERMS ((FUSED ? 1 : TAPS) * GROUP_CHANNELS)
#define IS_POINTWISE (TAPS == 1 && STRIDE_Y * STRIDE_X == 1 && IN_AREA == OUT_AREA)

/* In a tensor of the output's height and width. */
#define PIXEL_AT(channels, pixel, channel)   \
    (NHWC ? (pixel) * (channels) + (channel) \
          : INDEX_IN(false, channels, OUT_AREA, (pixel) / OUT_AREA, channel, (pixel) % OUT_AREA))

/* False where the tap falls on padding. */
INLINE bool find_input(uint pixel, uint channel, uint tap, uint *index) {
    const uint image = pixel / OUT_AREA, spot = pixel % OUT_AREA;
    const int y = spot / OUT_WIDTH * STRIDE_Y - PAD_Y + tap / KERNEL_WIDTH * DILATION_Y;
    const int x = spot % OUT_WIDTH * STRIDE_X - PAD_X + tap % KERNEL_WIDTH * DILATION_X;
    *index = IS_POINTWISE ? PIXEL_AT(IN_CHANNELS, pixel, channel)
                          : INPUT_AT(image, channel, y * IN_WIDTH + x);
    return IS_POINTWISE || IS_INSIDE(y, x);
}

INLINE uint output_index(uint pixel, uint filter) {
    return PIXEL_AT(OUT_CHANNELS, pixel, filter);
}
