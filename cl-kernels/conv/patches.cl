/* A convolution as a product of matrices: for each group, filters x terms times terms x pixels.
 *
 * Terms run through a group's channels, and then through the taps. Pixels run through all images.
 * The second matrix is never stored: these functions find its entries in the input. */

#define ALL_PIXELS (IMAGES * OUT_AREA)
#define TERMS ((FUSED ? 1 : TAPS) * GROUP_CHANNELS)
#define IS_POINTWISE (TAPS == 1 && STRIDE_Y * STRIDE_X == 1 && IN_AREA == OUT_AREA)

/* False where the tap falls on padding. */
INLINE bool find_input(uint pixel, uint channel, uint tap, uint *index) {
    const uint image = pixel / OUT_AREA, spot = pixel % OUT_AREA;
    const int y = spot / OUT_WIDTH * STRIDE_Y - PAD_Y + tap / KERNEL_WIDTH * DILATION_Y;
    const int x = spot % OUT_WIDTH * STRIDE_X - PAD_X + tap % KERNEL_WIDTH * DILATION_X;
    *index = INPUT_AT(image, channel, IS_POINTWISE ? spot : y * IN_WIDTH + x);
    return IS_POINTWISE || IS_INSIDE(y, x);
}

INLINE uint output_index(uint pixel, uint filter) {
    return OUTPUT_AT(pixel / OUT_AREA, filter, pixel % OUT_AREA);
}
