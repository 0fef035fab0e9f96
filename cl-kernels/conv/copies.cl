/* Copies into stages of local memory, of which STAGES - 1 are being filled at a time. With ASYNC
 * they pass no register, and run while the group works. */

#ifdef __CUDACC__
#define LOCAL_ADDRESS(pointer) (uint) __cvta_generic_to_shared(pointer)
#else
#define LOCAL_ADDRESS(pointer) (uint)(size_t)(pointer)
#endif

#if ASYNC
#define COPY(kind, bytes)                                                          \
    __asm__ volatile("cp.async." kind ".shared.global [%0], [%1], " #bytes ", %2;" \
                     :                                                             \
                     : "r"(LOCAL_ADDRESS(to)), "l"(from), "r"(exists ? bytes : 0)  \
                     : "memory")
#endif

/* What does not exist becomes zeros, and is not read. */
INLINE void start_copy(__local float *to, const __global float *from, uint run, bool exists) {
#if ASYNC
    if (run == 4 && CACHES_COPIES)
        COPY("ca", 16);
    else if (run == 4)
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

/* By the whole group, of a multiple of 4 aligned numbers. */
INLINE void start_copies(__local float *to, const __global float *restrict from, uint count) {
    const uint own = 4 * get_local_id(0);
    UNROLLED (turn, DIVIDE_UP(count, 4 * GROUP)) {
        const uint at = 4 * turn * GROUP;
        if (at + 4 * GROUP <= count || at + own < count)
            start_copy(to + own + at, from + own + at, 4, true);
    }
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
