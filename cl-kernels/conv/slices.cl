/* Channel distribution: SPLIT slices of a group have summed different channels of the same outputs.
 *
 * A work-item's `count` sums are stored in runs of `run`. After this, its j-th run is the total of
 * run number `slice + j * SPLIT`. `scratch` holds count·GROUP numbers. */

#define ABREAST (GROUP / SPLIT)
#define RUNS_EACH(count, run) DIVIDE_UP((count) / (run), SPLIT)

INLINE uint own_slice(void) {
    return SPLIT == 1 ? 0 : get_local_id(0) / ABREAST;
}

INLINE void add_up_slices(float *sums, uint count, uint run, __local float *scratch) {
#if SPLIT > 1
    const uint item = get_local_id(0);
    group_barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (i, count / run)
        store_local(scratch + (i * GROUP + item) * run, sums + i * run, run);
    group_barrier(CLK_LOCAL_MEM_FENCE);
    UNROLLED (j, RUNS_EACH(count, run)) {
        const uint which = own_slice() + j * SPLIT;
        if (which >= count / run)
            continue;
        UNROLLED (slice, SPLIT) {
            float part[4];
            load_local(part, scratch + (which * GROUP + slice * ABREAST + item % ABREAST) * run,
                       run, run);
            UNROLLED (i, run)
                sums[j * run + i] = slice == 0 ? part[i] : sums[j * run + i] + part[i];
        }
    }
#endif
}
