/* Probes of arithmetic: independent chains of multiply-adds, for `size` rounds of ROUND_STEPS.
 *
 * `Native` is the device's own vector of floats; on a GPU, one float. */

/* `step` gives the next x; it may use the number `i` of the step within the round. */
#define RUN_CHAINS(Type, chains, step)                       \
    do {                                                     \
        Type all[chains];                                    \
        UNROLLED (c, chains)                                 \
            all[c] = (Type)(seed * (get_local_id(0) + c));   \
        ROLLED for (uint round = 0; round < size; round++) { \
            UNROLLED (i, ROUND_STEPS) {                      \
                const Type x = all[i % chains];              \
                all[i % chains] = step;                      \
            }                                                \
        }                                                    \
        UNROLLED (c, chains - 1)                             \
            all[0] += all[c + 1];                            \
        ((__global Type *)to)[get_global_id(0)] = all[0];    \
    } while (0)

/* Enough to cover the latency of two pipelines, and few enough for a CPU's 16 registers. */
#define CHAINS 12

PROBE(multiply_then_add) {
    RUN_CHAINS(Native, CHAINS, x * seed + 1);
}

/* Fused where the device can. NVRTC contracts everywhere or nowhere. */
#ifdef __CUDACC__
#define FUSED(a, b, c) mad(a, b, c)
#else
#pragma OPENCL FP_CONTRACT ON
#define FUSED(a, b, c) ((a) * (b) + (c))
#endif

PROBE(fuse_f32) {
    RUN_CHAINS(Native, CHAINS, FUSED(x, seed, 1));
}

#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
PROBE(fuse_f64) {
    const double factor = seed;
    RUN_CHAINS(NativeDoubles, CHAINS, FUSED(x, factor, 1));
}
#endif

PROBE(fuse_integers) {
    RUN_CHAINS(NativeIntegers, CHAINS, x * x + size);
}

PROBE(fuse_scalars) {
    RUN_CHAINS(float, CHAINS, FUSED(x, seed, 1));
}

PROBE(fuse_in_one_chain) {
    RUN_CHAINS(Native, 1, FUSED(x, seed, 1));
}

PROBE(fuse_on_two_paths) {
    if (get_local_id(0) % 2)
        RUN_CHAINS(Native, CHAINS, FUSED(x, seed, 1));
    else
        RUN_CHAINS(Native, CHAINS, FUSED(-x, seed, 2));
}

/* Each step reads an operand from local memory. Work-items read overlapping parts of it. */
PROBE(fuse_from_local) {
    __local Native *operands = (__local Native *)sized_at_launch(scratch);
    for (uint i = get_local_id(0); i < get_local_size(0) + ROUND_STEPS; i += get_local_size(0))
        operands[i] = seed;
    group_barrier(CLK_LOCAL_MEM_FENCE);
    __local const volatile Native *own = operands + get_local_id(0);
    RUN_CHAINS(Native, CHAINS, FUSED(x, own[i], 1));
}
