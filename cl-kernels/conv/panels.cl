/* Implicit GEMM on a CPU: any convolution, and the products of Winograd.
 *
 * A work-item packs a panel of STEP terms x PIXELS vectors of pixels, which stays in the nearest
 * cache, and multiplies it by DOWN blocks of FILTERS filters, each with its sums in registers. */

#define TILE_PIXELS (PIXELS * LANES)
#define BLOCKS DIVIDE_UP(GROUP_FILTERS, FILTERS)
#define FILTER_TILES DIVIDE_UP(BLOCKS, DOWN)
#define PIXEL_TILES DIVIDE_UP(ALL_PIXELS, TILE_PIXELS)
#define HAS_MANY_PARTS (STEPS > PLAIN_PARTS)

/* With ZeroSkip each filter has a list for each step: a count, then pairs of a term and its weight.
 */
#define LIST_SIZE (2 * STEP + 1)
#define BLOCK_WEIGHTS (FILTERS * (ZERO_SKIP ? LIST_SIZE : STEP))

typedef union Line {
    floatv all[PIXELS];
    float lanes[TILE_PIXELS];
} Line;

/* For `count` channels of one tap. */
INLINE void pack_tap(Line *panel, const __global float *x, uint first_pixel, uint channel,
                     uint count, uint tap) {
    const uint spacing = NHWC ? 1 : IN_AREA;
    for (uint v = 0; v < PIXELS; v++) {
        uint indices[LANES];
        INDEXED(int) inside;
        for (uint i = 0; i < LANES; i++)
            inside.lane[i] = -(int)find_input(
                min(first_pixel + v * LANES + i, (uint)ALL_PIXELS - 1), channel, tap, &indices[i]);
        /* Padding may be read with the rest, as long as it is within the input. */
        bool is_run =
            indices[0] <= IMAGES * IN_CHANNELS * IN_AREA - (count - 1) * spacing - LANES &&
            IN_AREA >= LANES;
        for (uint i = 1; i < LANES; i++)
            is_run &= !inside.lane[i] || indices[i] == indices[0] + i;
        if (is_run) {
            for (uint c = 0; c < count; c++) {
                const __global float *run = x + indices[0] + c * spacing;
                panel[c].all[v] =
                    as_floatv(as_intv(*(const __global unaligned_floatv *)run) & inside.all);
                FORESEE(run + TILE_PIXELS); /* for the next work-item */
            }
            continue;
        }
        for (uint i = 0; i < LANES; i++)
            for (uint c = 0; c < count; c++)
                panel[c].lanes[v * LANES + i] = inside.lane[i] ? x[indices[i] + c * spacing] : 0;
    }
}

INLINE bool is_blank_panel(const Line *panel, uint terms) {
    for (uint term = 0; term < terms; term++) {
        intv bits = 0;
        UNROLLED (v, PIXELS)
            bits |= as_intv(panel[term].all[v]);
        if (any(bits << 1 != 0)) /* without the sign */
            return false;
    }
    return true;
}

INLINE void add_panel(Line totals[FILTERS], Line lost[FILTERS], const Line *panel, uint terms,
                      const __global float *restrict weights) {
    floatv sums[FILTERS][PIXELS] = {0};
#if ZERO_SKIP
    UNROLLED (f, FILTERS) {
        const __global float *list = weights + f * LIST_SIZE;
        for (uint i = 0; i < as_uint(list[0]); i++)
            UNROLLED (v, PIXELS)
                sums[f][v] = fma((floatv)list[2 * i + 2], panel[as_uint(list[2 * i + 1])].all[v],
                                 sums[f][v]);
    }
#else
    for (uint term = 0; term < terms; term++)
        UNROLLED (f, FILTERS)
            UNROLLED (v, PIXELS)
                sums[f][v] =
                    fma((floatv)weights[term * FILTERS + f], panel[term].all[v], sums[f][v]);
#endif
    UNROLLED (f, FILTERS) {
        UNROLLED (v, PIXELS) {
            const floatv before = totals[f].all[v],
                         part = HAS_MANY_PARTS ? sums[f][v] + lost[f].all[v] : sums[f][v];
            totals[f].all[v] = before + part;
            if (HAS_MANY_PARTS)
                lost[f].all[v] = LOST(before, part, before + part);
        }
    }
}

INLINE void store_totals(__global float *y, Line *totals, uint first_filter, uint filters,
                         uint first_pixel) {
    for (uint v = 0; v < PIXELS; v++) {
        const uint pixel = first_pixel + v * LANES;
        if (!NHWC && pixel < ALL_PIXELS && pixel % OUT_AREA + LANES <= OUT_AREA) {
            for (uint f = 0; f < filters; f++)
                *(__global unaligned_floatv *)(y + output_index(pixel, first_filter + f)) =
                    activated(totals[f].all[v], ACTIVATION);
            continue;
        }
        for (uint f = 0; ACTIVATION && f < filters; f++)
            totals[f].all[v] = activated(totals[f].all[v], ACTIVATION);
        for (uint i = 0; i < LANES && pixel + i < ALL_PIXELS; i++)
            for (uint f = 0; f < filters; f++)
                y[output_index(pixel + i, first_filter + f)] = totals[f].lanes[v * LANES + i];
    }
}

KERNEL_FOR(1)
void multiply(const __global float *x, __global float *y, const __global float *restrict weights,
              const __global float *restrict bias) {
    const uint tile = get_group_id(0), group = tile / (FILTER_TILES * PIXEL_TILES);
    const uint first_pixel = tile % PIXEL_TILES * TILE_PIXELS,
               first_block = tile / PIXEL_TILES % FILTER_TILES * DOWN;
    const uint blocks = min((uint)DOWN, BLOCKS - first_block), own = group * BLOCKS + first_block;
    Line panel[STEP], totals[DOWN * FILTERS], lost[HAS_MANY_PARTS ? DOWN * FILTERS : FILTERS] = {0};
    for (uint f = 0; f < blocks * FILTERS; f++)
        UNROLLED (v, PIXELS)
            totals[f].all[v] = HAS_BIAS ? bias[own * FILTERS + f] : 0;
    for (uint step = 0; step < STEPS; step++) {
        const uint first = step * STEP, terms = min((uint)STEP, TERMS - first);
        for (uint done = 0, count; done < terms; done += count) {
            const uint channel = (first + done) % GROUP_CHANNELS;
            count = min(terms - done, GROUP_CHANNELS - channel);
            pack_tap(panel + done, x, first_pixel, group * GROUP_CHANNELS + channel, count,
                     (first + done) / GROUP_CHANNELS);
        }
        if (SKIP_BLANKS && is_blank_panel(panel, terms))
            continue;
        for (uint block = 0; block < blocks; block++)
            add_panel(totals + block * FILTERS, lost + HAS_MANY_PARTS * block * FILTERS, panel,
                      terms, weights + ((size_t)(own + block) * STEPS + step) * BLOCK_WEIGHTS);
    }
    const uint first_filter = first_block * FILTERS;
    store_totals(y, totals, group * GROUP_FILTERS + first_filter,
                 min(blocks * FILTERS, GROUP_FILTERS - first_filter), first_pixel);
}
