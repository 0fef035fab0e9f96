/* Fills the stages of gemm.cl in local memory, each with STEP terms of a tile's weights and pixels.
 *
 * Weights are by term. Pixels are by term in NCHW and by pixel in NHWC, as in the input, so that
 * both are copied in whole packs. */

#define TILE_FILTERS (FILTERS * DOWN)
#define TILE_PIXELS (PIXELS * ACROSS)
#define FILTER_TILES DIVIDE_UP(GROUP_FILTERS, TILE_FILTERS)
#define PIXEL_TILES DIVIDE_UP(ALL_PIXELS, TILE_PIXELS)

#define STAGE_SIZE (STAGE_WEIGHTS + (NHWC ? TILE_PIXELS : STEP) * PIXEL_PITCH)

typedef struct Source {
    const __global float *x;
    const __global float *inner_weights, *inner_bias; /* of the depthwise layer, if FUSED */
    uint first_channel, first_pixel;
} Source;

/* A fused block's pixels are the results of its depthwise layer, for PACK channels. */
INLINE void stage_depthwise(__local float *to, Source source, uint pixel, uint channel,
                            bool exists) {
    float sums[PACK] = {0};
    if (exists) {
        load_global(sums, source.inner_bias + channel, PACK, PACK);
        UNROLLED (tap, TAPS) {
            float values[PACK] = {0}, weights[PACK];
            uint index;
            if (find_input(pixel, channel, tap, &index))
                load_global(values, source.x + index, PACK, PACK);
            load_global(weights, source.inner_weights + tap * IN_CHANNELS + channel, PACK, PACK);
            UNROLLED (i, PACK)
                sums[i] = fma(values[i], weights[i], sums[i]);
        }
    }
    UNROLLED (i, PACK)
        sums[i] = ACTIVATED(sums[i], INNER_ACTIVATION);
    store_local(to, sums, PACK);
}

/* A place in a stage, or the distance between two. */
typedef struct Slot {
    uint term, pixel, local_index;
} Slot;

#define LINE_PACKS ((NHWC ? STEP : TILE_PIXELS) / PACK)
#define STAGE_PACKS (STEP * TILE_PIXELS / PACK)

/* All sizes are powers of two, so the slot of a work-item's number and that of a turn add up. */
INLINE Slot slot_of(uint pack) {
    const uint line = pack / LINE_PACKS, along = pack % LINE_PACKS * PACK;
    const Slot slot = {NHWC ? along : line, NHWC ? line : along, line * PIXEL_PITCH + along};
    return slot;
}

INLINE void stage_pixels(__local float *stage, Source source, uint step) {
    const bool has_one_tap = TERMS == GROUP_CHANNELS || GROUP_CHANNELS % STEP == 0;
    const Slot own = slot_of(get_local_id(0));
    if (STAGE_PACKS < GROUP && get_local_id(0) >= STAGE_PACKS)
        return;
    UNROLLED (turn, DIVIDE_UP(STAGE_PACKS, GROUP)) {
        const Slot more = slot_of(turn * GROUP);
        const uint pixel = source.first_pixel + own.pixel + more.pixel,
                   term = step * STEP + own.term + more.term;
        const uint tap =
            TERMS == GROUP_CHANNELS ? 0 : (has_one_tap ? step * STEP : term) / GROUP_CHANNELS;
        const uint channel = source.first_channel + term - tap * GROUP_CHANNELS;
        const bool exists = FITS(term, STEP, TERMS) & FITS(pixel, TILE_PIXELS, ALL_PIXELS);
        __local float *to = stage + STAGE_WEIGHTS + own.local_index + more.local_index;
        if (FUSED) {
            stage_depthwise(to, source, pixel, channel, exists);
            continue;
        }
        /* Where a turn moves on by a constant, all turns share one search for the address. */
        const uint channels = has_one_tap ? more.term : 0,
                   pixels = NHWC && IS_POINTWISE ? more.pixel : 0;
        uint index;
        const bool is_inside = find_input(pixel - pixels, channel - channels, tap, &index);
        start_copy(to, source.x + index + INPUT_AT(0, (size_t)channels, pixels), PACK,
                   is_inside & exists);
    }
}
