/* Dot, norm and axpby, as one pass over the vectors. It needs packs.cl and totals.cl. */

/* A lane adds the terms of so many chunks plainly, before they join a long sum. */
#define RUN (32 / DEPTH)

/* Apart from its numbers and pointers, it is known when a kernel is compiled. */
typedef struct Pass {
    __global const real *x;
    __global real *y;
    uint length;
    uint sum_count;
    bool updates; /* y, before the sum of its squares is taken */
    real alpha, beta;
} Pass;

INLINE void take_chunk(Pass pass, uint first, bool whole, pack *sums) {
    const uint left = pass.length - first;
    const bool is_norm = pass.sum_count == NORM_SUMS;
    /* All loads come before the first store, which might change x. */
    pack x[DEPTH], y[DEPTH];
#pragma unroll
    for (uint i = 0; i < DEPTH; i++) {
        x[i] = y[i] = (pack)(0);
        if (!pass.updates || pass.alpha != 0)
            x[i] = load_pack(pass.x + first, pack_start(i), left, whole);
        if (pass.updates ? pass.beta != 0 : !is_norm)
            y[i] = load_pack(pass.y + first, pack_start(i), left, whole);
    }
#pragma unroll
    for (uint i = 0; i < DEPTH; i++) {
        if (pass.updates) {
            const pack updated = fma((pack)(pass.alpha), x[i], y[i] * pass.beta);
            x[i] = y[i] = store_pack(updated, pass.y + first, pack_start(i), left, whole);
        }
        sums[PLAIN] = fma(x[i], is_norm ? x[i] : y[i], sums[PLAIN]);
        if (is_norm) {
            const pack shrunk = x[i] * SHRINKING, grown = x[i] * GROWING;
            sums[SHRUNK] = fma(shrunk, shrunk, sums[SHRUNK]);
            sums[GROWN] = fma(grown, grown, sums[GROWN]);
        }
    }
}

/* A CPU's lone work-item takes neighbouring chunks, while the groups of a GPU take turns. */
INLINE void take_share(Pass pass, LongSum *sums) {
    const uint chunks = (pass.length + CHUNK - 1) / CHUNK;
    const uint group = get_group_id(0), groups = get_num_groups(0);
    const uint share = (chunks + groups - 1) / groups;
    const uint stride = GROUP == 1 ? 1 : groups;
    const uint end = GROUP == 1 ? min(chunks, (group + 1) * share) : chunks;
    const bool is_aligned = ((size_t)pass.x | (size_t)pass.y) % sizeof(pack) == 0;
    const uint whole_chunks = is_aligned ? pass.length / CHUNK : 0;
    for (uint chunk = GROUP == 1 ? group * share : group; chunk < end;) {
        pack run_sums[NORM_SUMS] = {(pack)(0), (pack)(0), (pack)(0)};
#pragma unroll 1
        for (uint i = 0; i < RUN && chunk < end; i++, chunk += stride) {
            if (chunk < whole_chunks)
                take_chunk(pass, chunk * CHUNK, true, run_sums);
            else
                take_chunk(pass, chunk * CHUNK, false, run_sums);
        }
#pragma unroll
        for (uint s = 0; s < pass.sum_count; s++)
            sums[s] = add_to(sums[s], sum_of_lanes(run_sums[s]));
    }
}

/* A scalar is a buffer and an index, which is negative where there is none. */
#define SCALAR(name) __global real *name, long name##_at
#define COEFFICIENT(name) real name, SCALAR(name##_times), SCALAR(name##_over)
#define VALUE_OF(name) coefficient(name, name##_times, name##_times_at, name##_over, name##_over_at)

INLINE real coefficient(real constant_part, SCALAR(times), SCALAR(over)) {
    const real dividend = times_at < 0 ? 1 : times[times_at];
    const real divisor = over_at < 0 ? 1 : over[over_at];
    return constant_part == 0 || divisor == 0 ? 0 : constant_part * (dividend / divisor);
}

#define OPERATION(name, sum_count, updates)                                                    \
    KERNEL_FOR(GROUP)                                                                          \
    void name(__global const real *x, __global real *y, uint length, COEFFICIENT(alpha),       \
              COEFFICIENT(beta), SCALAR(result), __global real *partials,                      \
              __global uint *arrivals) {                                                       \
        __local real scratch[GROUP];                                                           \
        await_earlier_launches();                                                              \
        const Pass pass = {x, y, length, sum_count, updates, VALUE_OF(alpha), VALUE_OF(beta)}; \
        LongSum sums[NORM_SUMS] = {{0, 0}};                                                    \
        take_share(pass, sums);                                                                \
        if (sum_count > 0)                                                                     \
            conclude(sums, sum_count, result + result_at, partials, arrivals, scratch);        \
    }

OPERATION(vector_dot, 1, false)
OPERATION(vector_norm, NORM_SUMS, false)
OPERATION(vector_axpby, 0, true)
OPERATION(vector_axpby_dot, 1, true)
