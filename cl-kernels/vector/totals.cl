/* From each work-item's sums to one result, always in the same order. It needs teams.cl.
 *
 * A dot product is one sum. A norm is three: of the squares as they are, of the numbers made much
 * smaller first, and made much larger. At least one of them neither overflows nor loses anything
 * that counts. */

enum { PLAIN, SHRUNK, GROWN, NORM_SUMS };

#if REAL_WORDS == 2
#define SHRINKING 0x1p-600
#define GROWING 0x1p600
#define LEAST_PLAIN_SUM 0x1p-600
#else
#define SHRINKING 0x1p-96f
#define GROWING 0x1p90f
#define LEAST_PLAIN_SUM 0x1p-60f
#endif

INLINE real norm_from(const LongSum *sums) {
    if (isinf(sums[PLAIN].sum))
        return sqrt(sums[SHRUNK].sum) * (1 / SHRINKING);
    if (sums[PLAIN].sum < LEAST_PLAIN_SUM)
        return sqrt(sums[GROWN].sum) * (1 / GROWING);
    return sqrt(sums[PLAIN].sum);
}

/* The group's first work-item gets the totals. */
INLINE void sum_over_group(LongSum *sums, uint count, __local real *scratch) {
#pragma unroll
    for (uint s = 0; s < count; s++)
        sums[s].sum = team_sum(sums[s].sum, 1, GROUP, GROUP, scratch);
}

INLINE void store_result(const LongSum *sums, uint count, __global real *result) {
    if (get_local_id(0) == 0)
        *result = count == NORM_SUMS ? norm_from(sums) : sums[PLAIN].sum;
}

INLINE void total_partials(__global const volatile real *partials, uint groups, uint count,
                           __global real *result, __local real *scratch) {
    LongSum sums[NORM_SUMS] = {{0, 0}};
    for (uint group = get_local_id(0); group < groups; group += GROUP) {
#pragma unroll
        for (uint s = 0; s < count; s++)
            sums[s] = add_to(sums[s], partials[s * groups + group]);
    }
    sum_over_group(sums, count, scratch);
    if (groups > 0)
        store_result(sums, count, result);
}

/* Orders a work-item's accesses as other groups see them. NVIDIA's mem_fence does not. */
INLINE void fence_among_groups(void) {
#if HAS_PTX
    __asm__ volatile("membar.gl;" : : : "memory");
#else
    mem_fence(CLK_GLOBAL_MEM_FENCE);
#endif
}

/* Whether all other groups have stored their partial sums. Nobody waits: the others just end. */
INLINE bool arrives_last(__global volatile uint *arrivals, __local real *scratch) {
    if (get_local_id(0) == 0) {
        fence_among_groups();
        const bool last = atomic_inc(arrivals) == get_num_groups(0) - 1;
        if (last) {
            *arrivals = 0;
            fence_among_groups();
        }
        scratch[0] = last;
    }
    group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    const bool last = scratch[0] != 0;
    group_barrier(CLK_LOCAL_MEM_FENCE);
    return last;
}

/* With two LAUNCHES and several groups, the result is left to the kernels below. */
INLINE void conclude(LongSum *sums, uint count, __global real *result,
                     __global volatile real *partials, __global volatile uint *arrivals,
                     __local real *scratch) {
    const uint groups = get_num_groups(0);
    group_barrier(CLK_GLOBAL_MEM_FENCE); /* the result may replace a number that was read */
    sum_over_group(sums, count, scratch);
    if (get_local_id(0) == 0) {
#pragma unroll
        for (uint s = 0; s < count; s++)
            partials[s * groups + get_group_id(0)] = sums[s].sum;
    }
    /* All groups go on, the others with nothing to add: PoCL mistakes barriers in branches. */
    if (LAUNCHES == 1)
        total_partials(partials, arrives_last(arrivals, scratch) ? groups : 0, count, result,
                       scratch);
    else if (groups == 1)
        store_result(sums, count, result);
}

#define FINISH(name, count)                                                                   \
    KERNEL_FOR(GROUP)                                                                         \
    void name(__global real *results, long result_at, __global real *partials, uint groups) { \
        __local real scratch[GROUP];                                                          \
        total_partials(partials, groups, count, results + result_at, scratch);                \
    }

#if LAUNCHES == 2
FINISH(finish_dot, 1)
FINISH(finish_norm, NORM_SUMS)
#endif
