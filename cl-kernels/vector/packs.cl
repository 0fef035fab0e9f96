/* Moving a vector in packs of LANES numbers. It needs real.cl.
 *
 * A chunk is what a group loads at once: DEPTH packs for each work-item. */

#define CHUNK (GROUP * DEPTH * LANES)

typedef JOIN(REAL, LANES) pack;

typedef union Lanes {
    pack all;
    real lane[LANES];
} Lanes;

/* Where the work-item's pack starts in its chunk. */
INLINE uint pack_start(uint depth) {
    return (depth * GROUP + (uint)get_local_id(0)) * LANES;
}

/* A GPU keeps the lanes in registers only if this is unrolled; a CPU builds faster if it is not. */
#if GROUP == 1
#define EACH_LANE(i) _Pragma("nounroll") for (uint i = 0; i < LANES; i++)
#else
#define EACH_LANE(i) _Pragma("unroll") for (uint i = 0; i < LANES; i++)
#endif

/* A chunk that is not `whole` is unaligned, or ends after `left` numbers. It moves lane by lane,
 * but gives the same packs, so that alignment changes no sum. */
INLINE pack load_pack(__global const real *chunk, uint start, uint left, bool whole) {
    if (whole)
        return *(__global const pack *)(chunk + start);
    Lanes lanes;
    EACH_LANE(i)
    lanes.lane[i] = start + i < left ? chunk[start + i] : 0;
    return lanes.all;
}

/* Returns the pack as load_pack would find it: with zeros past the end. */
INLINE pack store_pack(pack value, __global real *chunk, uint start, uint left, bool whole) {
    if (whole) {
        *(__global pack *)(chunk + start) = value;
        return value;
    }
    Lanes lanes = {value};
    EACH_LANE(i) {
        if (start + i < left)
            chunk[start + i] = lanes.lane[i];
        else
            lanes.lane[i] = 0;
    }
    return lanes.all;
}

INLINE real sum_of_lanes(pack value) {
    const Lanes lanes = {value};
    real sum = lanes.lane[0];
#pragma unroll
    for (uint i = 1; i < LANES; i++)
        sum += lanes.lane[i];
    return sum;
}
