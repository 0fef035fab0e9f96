/* CSR, with a TEAM of work-items for each row. A CPU's work-item takes a RUN of rows. */

KERNEL_FOR(GROUP) void multiply(PRODUCT) {
    __local real scratch[GROUP];
    const __global real *numbers = (const __global real *)values;
    const uint member = get_local_id(0) % TEAM;
    await_earlier_launches();

    for (uint turn = 0; turn < RUN; turn++) {
        const uint row = (uint)(get_global_id(0) / TEAM) * RUN + turn;
        const uint end = row < rows ? offsets[row + 1] : 0;
        LongSum total = {0, 0};
        for (uint i = row < rows ? offsets[row] + member : 0; i < end;) {
            real sum = 0;
            for (const uint pause = min(end, i + SHORT_SUM * TEAM); i < pause; i += TEAM)
                sum = fma(numbers[i], x[columns[i]], sum);
            total = add_to(total, sum);
        }
#if TEAM > 1
        total.sum = team_sum(total.sum, 1, TEAM, TEAM, scratch);
#endif
        if (row < rows && member == 0)
            UPDATE(y[row], total.sum);
    }
}
