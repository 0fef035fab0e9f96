/* The merged format on a GPU: a work-item for each piece, and a group for each tile.
 *
 * With PERSISTENT, a group takes the tiles that the schedule gives it, and can keep the HOT part of
 * x in local memory for all of them. */

/* Padding gives 0. A 0 also follows the hot columns, and serves all others as well. */
INLINE real x_at(READ(real, x), const __local real *hot, uint column, bool holds) {
#if HOT
    const real near = hot[min(column ^ RF_HOT, (uint)HOT)];
    return column < RF_HOT ? x[column] : near;
#else
    return holds ? x[column] : 0;
#endif
}

INLINE void multiply_piece(real *sums, Reader reader, uint column_bytes, READ(real, x),
                           const __local real *hot) {
    Packed packed;
    start_reading(&packed, reader, column_bytes);
    ROLLED for (uint step = 0; step < reader.steps; step += STEPS) {
        Batch batch;
        read_batch(&batch, &packed, reader, step, column_bytes);
        real factors[STEPS][BLOCK];
        UNROLLED (i, STEPS)
            UNROLLED (j, BLOCK)
                factors[i][j] = x_at(x + j, hot, batch.columns[i] * BLOCK, batch.holds[i]);
        UNROLLED (i, STEPS)
            UNROLLED (cell, CELLS)
                sums[cell / BLOCK] =
                    fma(batch.values[i][cell], factors[i][cell % BLOCK], sums[cell / BLOCK]);
    }
}

#if HOT
/* One gather serves all groups, which then copy its result in whole lines. */
KERNEL_FOR(GROUP) void gather_hot(PRODUCT) {
    const uint place = get_global_id(0), column = hot_columns[min(place, HOT - 1u)];
    await_earlier_launches();
    if (place < HOT)
        hot_x[place] = x[column];
}

KERNEL_FOR(GROUP) void multiply(PRODUCT, __local real *hot) {
    hot = sized_at_launch(hot);
    await_earlier_launches();

    for (uint i = get_local_id(0); i < HOT; i += GROUP)
        hot[i] = hot_x[i];
    if (get_local_id(0) == 0)
        hot[HOT] = 0;
    group_barrier(CLK_LOCAL_MEM_FENCE);
#else
KERNEL_FOR(GROUP) void multiply(PRODUCT) {
    const __local real *hot = 0;
#endif
    __local real scratch[SPLITS ? BLOCK * GROUP : 1];
    const uint group = get_group_id(0), item = get_local_id(0);
    const uint end = PERSISTENT ? schedule[group + 1] : 1;
    for (uint turn = PERSISTENT ? schedule[group] : 0; turn < end; turn++) {
        const uint tile = PERSISTENT ? schedule[turn] : group, piece = tile * TILE + item;
        const rf_slice slice = slice_at(slices, pieces, piece / HEIGHT);
        const uint row = owner_of(owners, pieces, piece);
        Reader reader = open_piece(slice, item % HEIGHT, columns, values, dictionary);
        if (COLUMNS == RF_PATTERNS) {
            reader.columns =
                (const __global uchar *)(patterns + columns[piece] * pieces.pattern_steps);
            reader.base = row;
        }
        real sums[BLOCK] = {0};
        if (is_narrow(slice))
            multiply_piece(sums, reader, 2, x, hot);
        else
            multiply_piece(sums, reader, 4, x, hot);

        const uint team = team_of(pieces, piece);
        if (SPLITS)
            team_sums(sums, BLOCK, 1, team, team_of(pieces, tile * TILE), scratch);
        if (piece < pieces.count && (item & (team - 1)) == 0) {
            UNROLLED (line, BLOCK) {
                if (SPLITS && piece < pieces.of_giants)
                    partials[tile * BLOCK + line] = sums[line];
                else
                    UPDATE(y[row * BLOCK + line], sums[line]);
            }
        }
    }
}
