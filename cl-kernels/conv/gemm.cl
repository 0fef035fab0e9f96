/* Implicit GEMM on a GPU: any convolution, a fused separable block, and the products of Winograd.
 *
 * A group has a tile of TILE_FILTERS x TILE_PIXELS, and goes through the terms with a ring of
 * STAGES. Its slices take different terms of each stage. */

INLINE void store_tile(__global float *y, uint group, uint first_filter, uint first_pixel,
                       Seat seat, const float *sums) {
    const uint own_filter = first_filter + nth_filter(seat.down, 0);
    UNROLLED (j, RUNS_EACH(SUMS, STORE_RUN)) {
        const uint i = (own_slice() + j * SPLIT) * STORE_RUN;
        const uint further = nth_filter(0, NHWC ? i % FILTERS : i / PIXELS);
        const uint pixel = first_pixel + nth_pixel(seat.across, NHWC ? i / FILTERS : i % PIXELS);
        __global float *to = y + output_index(pixel, group * GROUP_FILTERS + own_filter) +
                             OUTPUT_AT(0, (size_t)further, 0);
        if ((i < SUMS) & FITS(own_filter + further, TILE_FILTERS, GROUP_FILTERS) &
            FITS(pixel, TILE_PIXELS, ALL_PIXELS))
            store_activated(to, sums + j * STORE_RUN, STORE_RUN, ACTIVATION);
    }
}

KERNEL_FOR(GROUP)
void multiply(const __global float *x, __global float *y, const __global float *restrict weights,
              const __global float *restrict bias, const __global float *restrict inner_weights,
              const __global float *restrict inner_bias, __local float4 *memory, uint first_group) {
    __local float *ring = (__local float *)sized_at_launch(memory);
    __local uint *latest = (__local uint *)(ring + LEAST(STAGES, STEPS) * STAGE_SIZE);
    const uint tile = first_group + get_group_id(0), group = tile / (FILTER_TILES * PIXEL_TILES);
    const uint block = group * FILTER_TILES + tile % FILTER_TILES;
    const Source source = {x, inner_weights, inner_bias, group * GROUP_CHANNELS,
                           tile / FILTER_TILES % PIXEL_TILES * TILE_PIXELS};
    const Seat seat = find_seat();
    weights += (size_t)block * STEPS * STAGE_WEIGHTS;
    bias += block * TILE_FILTERS + nth_filter(seat.down, 0);

    float sums[SUMS];
    float earlier[2][SUMS] __attribute__((aligned(16)));
    UNROLLED (f, FILTERS)
        UNROLLED (p, PIXELS)
            sums[SUM_AT(f, p)] = FIRST_TERM(bias[nth_filter(0, f)], own_slice());

    UNROLLED (step, LEAST(STAGES - 1, STEPS))
        start_copies(ring + step * STAGE_SIZE, weights + step * STAGE_WEIGHTS, STAGE_WEIGHTS);
    start_seeking_blanks(latest);
    await_earlier_launches();
    UNROLLED (step, STAGES - 1) {
        if (step < STEPS)
            stage_pixels(ring + step * STAGE_SIZE, source, step);
        close_stage();
    }
    uint ready = 0, spare = (STAGES - 1) * STAGE_SIZE;
    ROLLED for (uint step = 0; step < STEPS; step++) {
        const uint ahead = step + STAGES - 1;
        await_stage();
        if (ahead < STEPS) {
            start_copies(ring + spare, weights + ahead * STAGE_WEIGHTS, STAGE_WEIGHTS);
            stage_pixels(ring + spare, source, ahead);
        }
        close_stage();
        start_part(earlier, sums, step);
        if (!is_blank_stage(ring + ready + STAGE_WEIGHTS, NHWC ? TILE_PIXELS : STEP,
                            NHWC ? STEP : TILE_PIXELS, PIXEL_PITCH, latest, step))
            add_stage(sums, ring + ready, seat, own_slice());
        spare = ready;
        ready = ready == (STAGES - 1) * STAGE_SIZE ? 0 : ready + STAGE_SIZE;
    }
    add_up_parts(earlier, sums);
    add_up_slices(sums, SUMS, STORE_RUN, ring);
    store_tile(y, group, tile % FILTER_TILES * TILE_FILTERS, source.first_pixel, seat, sums);
}
