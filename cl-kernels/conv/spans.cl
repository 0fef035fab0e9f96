/* The input as sparse kernels see it: each channel is one line of places, padding included, so that
 * a weight's input lies at the same distance from every output's corner.
 *
 * Wide images are cut into STRIPS. Each strip is a sheet of SHEET_ROWS rows, PITCH places apart;
 * neighbouring rows and sheets share their padding. A sheet has SLOT_ROWS x SLOT_COLUMNS slots,
 * of which those past its outputs are idle. A tile of slots needs SPAN places. */

#define SHEET_SLOTS (SLOT_ROWS * SLOT_COLUMNS)
#define ALL_SLOTS (IMAGES * STRIPS * SHEET_SLOTS - (SLOT_ROWS - OUT_HEIGHT) * SLOT_COLUMNS)
#define NOWHERE 0xffffffffu

/* Along a side of 1, what a stride passes over has no place. */
#define GAIT_Y (KERNEL_HEIGHT == 1 ? 1 : STRIDE_Y)
#define GAIT_X (KERNEL_WIDTH == 1 ? 1 : STRIDE_X)

INLINE uint corner_place(uint slot) {
    const uint row = slot / SHEET_SLOTS * SHEET_ROWS + slot / SLOT_COLUMNS % SLOT_ROWS * GAIT_Y;
    return row * PITCH + slot % SLOT_COLUMNS * GAIT_X;
}

/* Both give the index in the first channel, or NOWHERE. */
INLINE uint input_of(uint place) {
    const uint sheet = place / (SHEET_ROWS * PITCH), image = sheet / STRIPS;
    const int y = place / PITCH % SHEET_ROWS * (STRIDE_Y / GAIT_Y) - PAD_Y;
    const int x =
        sheet % STRIPS * STRIP_WIDTH * STRIDE_X + place % PITCH * (STRIDE_X / GAIT_X) - MARGIN;
    return (image < IMAGES) & IS_INSIDE(y, x) ? INPUT_AT(image, 0, y * IN_WIDTH + x) : NOWHERE;
}

INLINE uint output_of(uint slot) {
    const uint sheet = slot / SHEET_SLOTS, y = slot / SLOT_COLUMNS % SLOT_ROWS;
    const uint column = slot % SLOT_COLUMNS, x = sheet % STRIPS * STRIP_WIDTH + column;
    const bool exists =
        (slot < ALL_SLOTS) & (y < OUT_HEIGHT) & (column < STRIP_WIDTH) & (x < OUT_WIDTH);
    return exists ? OUTPUT_AT(sheet / STRIPS, 0, y * OUT_WIDTH + x) : NOWHERE;
}
