/* The merged format, as all of its kernels see it. TILE pieces are in slices of HEIGHT. Without
 * SPLITS, each is a whole row. */

#define CELLS (BLOCK * BLOCK)
#define VALUE_BYTES (VALUES == RF_PLAIN ? 4 * REAL_WORDS : VALUES == RF_DICTIONARY)

INLINE uint team_of(rf_pieces pieces, uint piece) {
    uint team = 1;
    if (SPLITS && piece < pieces.in_teams[0]) {
        UNROLLED (i, RF_MAX_TILE_BITS)
            if (1u << i < TILE && piece < pieces.in_teams[i])
                team = 2u << i;
    }
    return team;
}

/* Where all have as many steps, nothing has to be read before the matrix itself. */
INLINE rf_slice slice_at(READ(rf_slice, slices), rf_pieces pieces, uint index) {
#if EVEN
    const uint start = index * pieces.even_steps;
    const rf_slice slice = {start, COLUMNS == RF_NARROW ? start : 2 * start, 0, pieces.even_steps};
    return slice;
#else
    return slices[index];
#endif
}

INLINE uint owner_of(READ(uint, owners), rf_pieces pieces, uint piece) {
    return owners && piece < pieces.count ? owners[piece] : piece;
}

/* Each tile of a giant row leaves BLOCK · vectors numbers. A team adds up each of them. */
KERNEL_FOR(GROUP) void add_partials(PRODUCT) {
    const uint cells = BLOCK * vectors, member = get_local_id(0) % PARTIALS_TEAM;
    const size_t task = get_global_id(0) / PARTIALS_TEAM;
    const bool has_task = task / cells < giants;
    const uint giant = has_task ? task / cells : 0, cell = task % cells;
    const uint start = giant_starts[giant], row = owners[start];
    await_earlier_launches();
    LongSum total = {0, 0};
    for (uint tile = start / TILE + member; has_task && tile < giant_starts[giant + 1] / TILE;
         tile += PARTIALS_TEAM)
        total = add_to(total, partials[(size_t)tile * cells + cell]);
#if PARTIALS_TEAM > 1
    __local real scratch[GROUP];
    total.sum = team_sum(total.sum, 1, PARTIALS_TEAM, PARTIALS_TEAM, scratch);
#endif
    if (has_task && member == 0)
        UPDATE(y[(size_t)row * cells + cell], total.sum);
}
