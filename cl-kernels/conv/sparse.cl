/* Direct sparse convolution on a GPU, which makes no multiplication by a weight of zero.
 *
 * A group has a tile of TILE_FILTERS x TILE_SLOTS, and goes through the channels with a ring of
 * STAGES. Each holds STAGE_WEIGHTS numbers of lists, and then the spans of STEP channels. The
 * ACROSS work-items that lie side by side do the same terms, for neighbouring slots. */

#define TILE_FILTERS (FILTERS * DOWN)
#define TILE_SLOTS (PIXELS * ACROSS)
#define FILTER_TILES DIVIDE_UP(OUT_CHANNELS, TILE_FILTERS)
#define STAGE_SIZE (STAGE_WEIGHTS + STEP * SPAN)
#define SPAN_PACKS (SPAN / PACK)

/* A group copies so many channels abreast: in NHWC, a sector's. */
#define COPY_CHANNELS LEAST(STEP, NHWC ? LEAST(8, GROUP) : MOST(1, GROUP / SPAN_PACKS))
#define COPY_PLACES (GROUP / COPY_CHANNELS)

/* `sources` has the index in x of each pack of the span. */
INLINE void stage_inputs(__local float *stage, const __global float *x, const __local uint *sources,
                         uint step) {
    const uint item = get_local_id(0);
    const uint own_channel = NHWC ? item % COPY_CHANNELS : item / COPY_PLACES;
    const uint own_pack = NHWC ? item / COPY_CHANNELS : item % COPY_PLACES;
    if (item >= COPY_CHANNELS * COPY_PLACES)
        return;
    x += INPUT_AT(0, step * STEP + own_channel, 0);
    stage += STAGE_WEIGHTS + own_channel * SPAN;
    for (uint pack = own_pack; pack < SPAN_PACKS; pack += COPY_PLACES) {
        const uint source = sources[pack];
        UNROLLED (turn, DIVIDE_UP(STEP, COPY_CHANNELS)) {
            const uint further = turn * COPY_CHANNELS, channel = own_channel + further;
            if (FITS(channel, COPY_CHANNELS, STEP) & FITS(step * STEP + channel, STEP, IN_CHANNELS))
                start_copy(stage + pack * PACK + further * SPAN,
                           x + source + INPUT_AT(0, (size_t)further, 0), PACK, source != NOWHERE);
        }
    }
}

/* Code that misses the cache comes one line after the other, however many units wait for it. So
 * groups take each STAGGER steps in different orders: each fetches some, and finds the rest. */
INLINE uint nth_step(uint n, uint first_slot) {
    const uint order = (first_slot / STAGGER_SLOTS * 0x9e3779b1u >> 16) % STAGGER;
    return n < STEPS / STAGGER * STAGGER ? n ^ order : n;
}

INLINE void store_sums(__global float *y, const float *sums, uint own_filter, uint own_slot) {
    UNROLLED (p, PIXELS) {
        const uint index = output_of(own_slot + p * ACROSS);
        if (index == NOWHERE)
            continue;
        __global float *first = y + (index + OUTPUT_AT(0, own_filter, 0));
        UNROLLED (j, RUNS_EACH(SUMS, STORE_RUN)) {
            const uint further = (own_slice() + j * SPLIT) * STORE_RUN - p * FILTERS;
            if ((further < FILTERS) & FITS(own_filter + further, TILE_FILTERS, OUT_CHANNELS))
                store_activated(first + OUTPUT_AT(0, (size_t)further, 0), sums + j * STORE_RUN,
                                STORE_RUN, ACTIVATION);
        }
    }
}

KERNEL_FOR(GROUP)
void multiply(const __global float *x, __global float *y, const __global float *restrict weights,
              const __global float *restrict bias, __local float4 *memory, uint first_group) {
    __local float *ring = (__local float *)sized_at_launch(memory);
    __local uint *sources = (__local uint *)(ring + LEAST(STAGES, STEPS) * STAGE_SIZE);
    __local uint *latest = sources + SPAN_PACKS;
    const uint tile = first_group + get_group_id(0), block = tile % FILTER_TILES;
    const uint share = get_local_id(0) / ACROSS,
               own_filter = (block * DOWN + share % DOWN) * FILTERS;
    const uint first_slot = tile / FILTER_TILES * TILE_SLOTS;
    const uint own_slot = first_slot + get_local_id(0) % ACROSS;
    const uint first_place = corner_place(first_slot) / PACK * PACK;
    weights += (size_t)block * STEPS * STAGE_WEIGHTS;

    uint corners[PIXELS];
    float sums[SUMS];
    float earlier[2][SUMS] __attribute__((aligned(16)));
    UNROLLED (p, PIXELS) {
        corners[p] = corner_place(min(own_slot + p * ACROSS, ALL_SLOTS - 1u)) - first_place;
        UNROLLED (f, FILTERS)
            sums[p * FILTERS + f] = FIRST_TERM(bias[own_filter + f], own_slice());
    }
    for (uint pack = get_local_id(0); pack < SPAN_PACKS; pack += GROUP)
        sources[pack] = input_of(first_place + pack * PACK);
    start_seeking_blanks(latest);
    group_barrier(CLK_LOCAL_MEM_FENCE);

    UNROLLED (n, LEAST(STAGES - 1, STEPS))
        start_copies(ring + n * STAGE_SIZE, weights + nth_step(n, first_slot) * STAGE_WEIGHTS,
                     STAGE_WEIGHTS);
    await_earlier_launches();
    UNROLLED (n, STAGES - 1) {
        if (n < STEPS)
            stage_inputs(ring + n * STAGE_SIZE, x, sources, nth_step(n, first_slot));
        close_stage();
    }
    ROLLED for (uint n = 0; n < STEPS; n++) {
        const uint ahead = n + STAGES - 1, step = nth_step(ahead, first_slot);
        __local float *spare = ring + ahead % STAGES * STAGE_SIZE;
        await_stage();
        if (ahead < STEPS) {
            start_copies(spare, weights + step * STAGE_WEIGHTS, STAGE_WEIGHTS);
            stage_inputs(spare, x, sources, step);
        }
        close_stage();
        start_part(earlier, sums, n);
        const __local float *stage = ring + n % STAGES * STAGE_SIZE;
        const uint own_step = nth_step(n, first_slot),
                   channels = min((uint)STEP, IN_CHANNELS - own_step * STEP);
        if (!is_blank_stage(stage + STAGE_WEIGHTS, channels, SPAN, SPAN, latest, n))
            add_terms(sums, stage, corners, share,
                      (block * DOWN * SPLIT + share) * STEPS + own_step);
    }
    add_up_parts(earlier, sums);
    add_up_slices(sums, SUMS, STORE_RUN, ring);
    store_sums(y, sums, own_filter, own_slot);
}
