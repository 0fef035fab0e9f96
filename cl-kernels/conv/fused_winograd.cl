/* Winograd in one launch, with the transformed tiles in local memory alone.
 *
 * A group has all points of TILE_FILTERS x TILE_PIXELS, and each of its slices every SPLIT-th
 * point. A stage holds DEPTH channels of each point. While the group multiplies one, the next one's
 * inputs are on their way into registers. */

#define STAGE_TRANSFORMS (DEPTH * TILE_PIXELS)
#define TURNS DIVIDE_UP(STAGE_TRANSFORMS, GROUP)

typedef struct Share {
    uint channel, tile; /* among the group's */
} Share;

/* Neighbours take neighbouring values of x or y: in NHWC, as many as have banks of their own. */
INLINE Share nth_share(uint n, uint channels) {
    const uint run = !TENSORS_ARE_NHWC ? 1 : channels % 8 == 0 ? 8 : 4;
    const Share share = {n / (run * TILE_PIXELS) * run + n % run, n / run % TILE_PIXELS};
    return share;
}

INLINE bool has_turn(uint turn, uint count) {
    return (turn + 1) * GROUP <= count || turn * GROUP + get_local_id(0) < count;
}

INLINE void fetch_tiles(Points points[TURNS], Source source, uint step) {
    UNROLLED (turn, TURNS) {
        const Share share = nth_share(turn * GROUP + get_local_id(0), DEPTH);
        const uint channel = step * DEPTH + share.channel;
        if (has_turn(turn, STAGE_TRANSFORMS))
            load_inputs(points + turn, 0, source.x, source.first_pixel + share.tile,
                        source.first_channel + channel, FITS(channel, DEPTH, PLAIN_CHANNELS));
    }
}

INLINE void spread_tiles(__local float *stage, Points points[TURNS]) {
    UNROLLED (turn, TURNS) {
        const Share share = nth_share(turn * GROUP + get_local_id(0), DEPTH);
        __local float *to = stage + STAGE_WEIGHTS + share.channel * PIXEL_PITCH + share.tile;
        if (!has_turn(turn, STAGE_TRANSFORMS))
            continue;
        transform(points[turn].all, false);
        UNROLLED (i, POINTS)
            to[i * DEPTH * PIXEL_PITCH] = points[turn].all[i];
    }
}

/* By point, filter and tile, so that any work-item can get all points of an output tile. */
INLINE void share_sums(__local float *shared, const float *sums, Seat seat) {
    shared += (own_slice() * TILE_FILTERS + nth_filter(seat.down, 0)) * PIXEL_PITCH +
              nth_pixel(seat.across, 0);
    group_barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (run, SUMS / PIXEL_RUN) {
        const uint i = run * PIXEL_RUN, round = i / (FILTERS * PIXELS);
        const uint line = round * SPLIT * TILE_FILTERS + nth_filter(0, i / PIXELS % FILTERS);
        store_local(shared + line * PIXEL_PITCH + nth_pixel(0, i % PIXELS), sums + i, PIXEL_RUN);
    }
    group_barrier(CLK_LOCAL_MEM_FENCE);
}

INLINE void gather_tiles(__global float *y, const __local float *shared,
                         const __global float *restrict bias, uint group, uint first_filter,
                         uint first_tile) {
    ROLLED for (uint n = get_local_id(0); n < TILE_FILTERS * TILE_PIXELS; n += GROUP) {
        const Share share = nth_share(n, TILE_FILTERS);
        const __local float *from = shared + share.channel * PIXEL_PITCH + share.tile;
        const uint filter = first_filter + share.channel;
        Points points;
        UNROLLED (i, POINTS)
            points.all[i] = from[i * TILE_FILTERS * PIXEL_PITCH];
        transform(points.all, true);
        if (FITS(filter, TILE_FILTERS, GROUP_FILTERS))
            store_outputs(y, &points, 0, first_tile + share.tile, group * GROUP_FILTERS + filter,
                          bias);
    }
}

KERNEL_FOR(GROUP)
void multiply(const __global float *x, __global float *y, const __global float *restrict weights,
              const __global float *restrict bias, __local float4 *memory, uint first_group) {
    __local float *ring = (__local float *)sized_at_launch(memory);
    const uint tile = first_group + get_group_id(0), group = tile / (FILTER_TILES * PIXEL_TILES);
    const Source source = {x, 0, 0, group * PLAIN_CHANNELS,
                           tile / FILTER_TILES % PIXEL_TILES * TILE_PIXELS};
    const Seat seat = find_seat();
    weights += (size_t)(group * FILTER_TILES + tile % FILTER_TILES) * STEPS * STAGE_WEIGHTS;

    float sums[SUMS] = {0};
    float earlier[2][SUMS] __attribute__((aligned(16)));
    Points points[TURNS];
    start_copies(ring, weights, STAGE_WEIGHTS);
    close_stage();
    await_earlier_launches();
    fetch_tiles(points, source, 0);
    ROLLED for (uint step = 0; step < STEPS; step++) {
        __local float *stage = ring + step % 2 * STAGE_SIZE;
        spread_tiles(stage, points);
        start_part(earlier, sums, step);
        await_stage();
        if (step + 1 < STEPS) {
            start_copies(ring + (step + 1) % 2 * STAGE_SIZE, weights + (step + 1) * STAGE_WEIGHTS,
                         STAGE_WEIGHTS);
            close_stage();
            fetch_tiles(points, source, step + 1);
        }
        UNROLLED (round, ROUNDS)
            add_stage(sums + round * FILTERS * PIXELS, stage, seat, round * SPLIT + own_slice());
    }
    add_up_parts(earlier, sums);
    share_sums(ring, sums, seat);
    gather_tiles(y, ring, bias, group, tile % FILTER_TILES * TILE_FILTERS, source.first_pixel);
}
