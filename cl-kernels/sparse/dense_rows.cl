/* CSR times a dense matrix. A row's TEAM covers a strip of y, in which each work-item has REPEAT
 * vectors. A CPU's work-item takes a RUN of rows, while the strip of x stays in its cache. */

typedef struct LongSpread {
    Spread sum, excess;
} LongSpread;

INLINE LongSpread add_spread(LongSpread total, Spread term) {
    real *sums = (real *)&total.sum, *excesses = (real *)&total.excess;
    UNROLLED (n, SPREAD) {
        const LongSum before = {sums[n], excesses[n]};
        const LongSum after = add_to(before, ((real *)&term)[n]);
        sums[n] = after.sum;
        excesses[n] = after.excess;
    }
    return total;
}

KERNEL_FOR(GROUP) void multiply(PRODUCT) {
    const __global real *numbers = (const __global real *)values;
    const uint item = get_local_id(0), spreads = vectors / SPREAD;
    const uint first_row = (get_group_id(0) % tiles * (GROUP / TEAM) + item / TEAM) * RUN;
    const uint first_spread = get_group_id(0) / tiles * (TEAM * REPEAT) + item % TEAM;
    await_earlier_launches();

    for (uint row = first_row; row < min(first_row + RUN, rows); row++) {
        LongSpread totals[REPEAT];
        UNROLLED (r, REPEAT)
            totals[r].sum = totals[r].excess = 0;
        for (uint i = offsets[row], end = offsets[row + 1]; i < end;) {
            Spread sums[REPEAT];
            UNROLLED (r, REPEAT)
                sums[r] = 0;
            for (const uint pause = min(end, i + SHORT_SUM); i < pause; i++) {
                const __global Spread *from =
                    (const __global Spread *)x + (size_t)columns[i] * spreads;
                UNROLLED (r, REPEAT)
                    sums[r] = fma((Spread)numbers[i],
                                  from[min(first_spread + r * TEAM, spreads - 1)], sums[r]);
            }
            UNROLLED (r, REPEAT)
                totals[r] = add_spread(totals[r], sums[r]);
        }
        __global Spread *to = (__global Spread *)y + (size_t)row * spreads;
        UNROLLED (r, REPEAT)
            if (first_spread + r * TEAM < spreads)
                UPDATE(to[first_spread + r * TEAM], totals[r].sum);
    }
}
