/* Fills the stages of gemm.cl in local memory, each with STEP terms of a tile's weights and pixels.
 *
 * Weights are by term. Pixels are by term in NCHW and by pixel in NHWC, as in the input, so that
 * both are copied in whole packs. With ASYNC the copies pass no register, and run while the group
 * works. */

#define TILE_FILTERS (FILTERS * DOWN)
#define TILE_PIXELS (PIXELS * ACROSS)

#define STEPS DIVIDE_UP(TERMS, STEP)
#define STAGE_WEIGHTS (STEP * WEIGHT_PITCH)
#define STAGE_SIZE (STAGE_WEIGHTS + (NHWC ? TILE_PIXELS : STEP) * PIXEL_PITCH)

#if ASYNC
#ifdef __CUDACC__
#define LOCAL_ADDRESS(pointer) (uint) __cvta_generic_to_shared(pointer)
#else
#define LOCAL_ADDRESS(pointer) (uint)(size_t)(pointer)
#endif
#define COPY(kind, bytes)                                                          \
    __asm__ volatile("cp.async." kind ".shared.global [%0], [%1], " #bytes ", %2;" \
                     :                                                             \
                     : "r"(LOCAL_ADDRESS(to)), "l"(from), "r"(exists ? bytes : 0)  \
                     : "memory")
#endif

/* What does not exist becomes zeros, and is not read. */
INLINE void start_copy(__local float *to, const __global float *from, uint run, bool exists) {
#if ASYNC
    if (run == 4)
        COPY("cg", 16);
    else if (run == 2)
        COPY("ca", 8);
    else
        COPY("ca", 4);
#else
    float values[4] = {0};
    if (exists)
        load_global(values, from, run, run);
    store_local(to, values, run);
#endif
}

INLINE void close_stage(void) {
#if ASYNC
    __asm__ volatile("cp.async.commit_group;" : : : "memory");
#endif
}

/* After this, the oldest stage that is being filled is ready, and the one before it is free. */
INLINE void await_stage(void) {
#if ASYNC
    __asm__ volatile("cp.async.wait_group %0;" : : "n"(STAGES - 2) : "memory");
#endif
    group_barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void stage_weights(__local float *stage, const __global float *restrict weights) {
    UNROLLED (turn, DIVIDE_UP(STAGE_WEIGHTS, 4 * GROUP)) {
        const uint at = 4 * (turn * GROUP + get_local_id(0));
        if (4 * (turn + 1) * GROUP <= STAGE_WEIGHTS || at < STAGE_WEIGHTS)
            start_copy(stage + at, weights + at, 4, true);
    }
}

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

INLINE void stage_pixels(__local float *stage, Source source, uint step) {
    const uint lines = NHWC ? TILE_PIXELS : STEP, packs = (NHWC ? STEP : TILE_PIXELS) / PACK;
    const uint item = get_local_id(0);
    UNROLLED (turn, DIVIDE_UP(lines * packs, GROUP)) {
        /* All are powers of two. In this form the compiler sees what a work-item's turns share. */
        const uint line = item / packs + turn * GROUP / packs;
        const uint along = (item % packs + turn * GROUP % packs) * PACK;
        if (lines * packs < GROUP && line >= lines)
            continue;
        const uint pixel =
            min(source.first_pixel + (NHWC ? line : along), (uint)ALL_PIXELS - (NHWC ? 1 : PACK));
        const uint term = step * STEP + (NHWC ? along : line);
        const uint tap = TERMS == GROUP_CHANNELS
                             ? 0
                             : (GROUP_CHANNELS % STEP == 0 ? step * STEP : term) / GROUP_CHANNELS;
        const uint channel = source.first_channel + term - tap * GROUP_CHANNELS;
        const bool exists = TERMS % STEP == 0 || term < TERMS;
        __local float *to = stage + STAGE_WEIGHTS + line * PIXEL_PITCH + along;
        if (FUSED) {
            stage_depthwise(to, source, pixel, channel, exists);
        } else {
            uint index;
            const bool is_inside = find_input(pixel, channel, tap, &index) && exists;
            start_copy(to, source.x + (is_inside ? index : 0), PACK, is_inside);
        }
    }
}
