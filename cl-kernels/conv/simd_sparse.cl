/* Direct sparse convolution on a CPU, in NCHW.
 *
 * Every place is a slot, so that a vector of slots has a vector of inputs. A work-item has PIXELS
 * such vectors, for DOWN filters. It copies the spans of STEP channels into the nearest cache, and
 * goes through each filter's list, as lists.cl has them, with its sums in registers. */

#define TILE_SLOTS (PIXELS * LANES)
#define SLOT_TILES DIVIDE_UP(ALL_SLOTS, TILE_SLOTS)

/* Neighbouring places or slots of a tile, whose values are neighbours in x or y. */
typedef struct Run {
    uint first, index, length;
} Run;

INLINE uint find_runs(Run *runs, uint first, uint count, bool of_outputs) {
    const uint width = of_outputs ? OUT_WIDTH : IN_WIDTH,
               columns = of_outputs ? STRIP_WIDTH : PITCH;
    uint found = 0;
    for (uint at = 0, length; at < count; at += length) {
        const uint index = of_outputs ? output_of(first + at) : input_of(first + at);
        length = 1;
        if (index == NOWHERE)
            continue;
        length = min(min(width - index % width, columns - (first + at) % PITCH), count - at);
        runs[found++] = (Run){at, index, length};
    }
    return found;
}

/* Moves a run of each of `count` planes, in the widest vectors that fit it. The last overlaps. */
#define MOVE_IN(type, width, to_space, from_space)                                           \
    if (length >= (width)) {                                                                 \
        typedef type __attribute__((aligned(4))) unaligned;                                  \
        for (uint plane = 0; plane < count; plane++, to += to_pitch, from += from_pitch) {   \
            for (uint i = 0; i + (width) < length; i += (width))                             \
                *(to_space unaligned *)(to + i) = *(const from_space unaligned *)(from + i); \
            *(to_space unaligned *)(to + length - (width)) =                                 \
                *(const from_space unaligned *)(from + length - (width));                    \
        }                                                                                    \
        return;                                                                              \
    }
#define DEFINE_MOVE(name, to_space, from_space)                                       \
    INLINE void name(to_space float *to, uint to_pitch, const from_space float *from, \
                     uint from_pitch, uint length, uint count) {                      \
        MOVE_IN(floatv, LANES, to_space, from_space)                                  \
        MOVE_IN(float8, 8, to_space, from_space)                                      \
        MOVE_IN(float4, 4, to_space, from_space)                                      \
        MOVE_IN(float, 1, to_space, from_space)                                       \
    }
DEFINE_MOVE(load_runs, __private, __global)
DEFINE_MOVE(store_runs, __global, __private)

INLINE void add_list(floatv totals[PIXELS], const float *spans, const __global float *lists,
                     uint filter, float bias, bool is_first, bool is_last) {
    const uint head = as_uint(lists[filter]);
    const __global float *entry = lists + 4 * RF_LIST_START(head);
    floatv sums[PIXELS] = {0};
    for (const __global float *end = entry + 2 * RF_LIST_COUNT(head); entry < end; entry += 2) {
        const float *inputs =
            (const float *)((const char *)(spans - STAGE_WEIGHTS) + as_uint(entry[0]));
        UNROLLED (v, PIXELS)
            sums[v] =
                fma(*(const unaligned_floatv *)(inputs + v * LANES), (floatv)entry[1], sums[v]);
    }
    UNROLLED (v, PIXELS) {
        const floatv total = sums[v] + (is_first ? (floatv)bias : totals[v]);
        totals[v] = is_last ? activated(total, ACTIVATION) : total;
    }
}

KERNEL_FOR(1)
void multiply(const __global float *x, __global float *y, const __global float *restrict weights,
              const __global float *restrict bias) {
    const uint block = get_group_id(0) / SLOT_TILES,
               first = get_group_id(0) % SLOT_TILES * TILE_SLOTS;
    const uint filters = min((uint)DOWN, OUT_CHANNELS - block * DOWN);
    float spans[STEP * SPAN] __attribute__((aligned(4 * LANES))) = {0};
    floatv totals[DOWN][PIXELS];
    Run runs[2 * (SPAN / PITCH + 2)];

    uint count = find_runs(runs, first, SPAN, false);
    for (uint step = 0; step < STEPS; step++) {
        for (const Run *run = runs; run < runs + count; run++)
            load_runs(spans + run->first, SPAN, x + run->index + INPUT_AT(0, step * STEP, 0),
                      IN_AREA, run->length, min((uint)STEP, IN_CHANNELS - step * STEP));
        for (uint f = 0; f < filters; f++)
            add_list(totals[f], spans, weights + ((size_t)block * STEPS + step) * STAGE_WEIGHTS, f,
                     bias[block * DOWN + f], step == 0, step == STEPS - 1);
    }
    count = find_runs(runs, first, TILE_SLOTS, true);
    for (const Run *run = runs; run < runs + count; run++)
        store_runs(y + run->index + OUTPUT_AT(0, block * DOWN, 0), OUT_AREA,
                   (float *)totals + run->first, TILE_SLOTS, run->length, filters);
}
