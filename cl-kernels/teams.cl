/* Sums over teams of work-items, always in the same order. It needs real.cl and GROUP.
 *
 * With HAS_PTX, the work-items of a warp exchange values directly. All others use local memory. */

#if HAS_PTX && GROUP % 32 == 0
#define WARP 32

INLINE uint word_across(uint word, uint distance) {
    __asm__ volatile("shfl.sync.bfly.b32 %0, %0, %1, 31, -1;" : "+r"(word) : "r"(distance));
    return word;
}

INLINE real real_across(real value, uint distance) {
#if REAL_WORDS == 2
    const uint2 words = as_uint2(value);
    return as_double((uint2)(word_across(words.x, distance), word_across(words.y, distance)));
#else
    return as_float(word_across(as_uint(value), distance));
#endif
}
#else
#define WARP 1
#define real_across(value, distance) (value)
#endif

/* A team is an aligned run of `span` work-items, in which each of the first `stride` gets the sums
 * of every stride-th one's values from its own on. All three sizes are powers of two. The whole
 * group calls this together, with the same `widest` span, and a `scratch` of count·GROUP numbers.
 */
INLINE void team_sums(real *values, uint count, uint stride, uint span, uint widest,
                      __local real *scratch) {
#pragma unroll
    for (uint distance = stride; distance < WARP; distance *= 2) {
        if (distance < widest) {
            UNROLLED (i, count) {
                const real other = real_across(values[i], distance);
                values[i] += distance < span ? other : 0;
            }
        }
    }
    /* Then each of a team's first work-items adds up to 32 others, until none are left. */
    const uint item = get_local_id(0);
    for (uint distance = max(stride, (uint)WARP); distance < widest; distance *= 32) {
        UNROLLED (i, count)
            scratch[i * GROUP + item] = values[i];
        group_barrier(CLK_LOCAL_MEM_FENCE);
        const uint reach = min(span, 32 * distance);
        if ((item & (reach - 1)) < stride)
            for (uint other = distance; other < reach; other += distance)
                UNROLLED (i, count)
                    values[i] += scratch[i * GROUP + item + other];
        group_barrier(CLK_LOCAL_MEM_FENCE);
    }
}

INLINE real team_sum(real value, uint stride, uint span, uint widest, __local real *scratch) {
    team_sums(&value, 1, stride, span, widest, scratch);
    return value;
}
