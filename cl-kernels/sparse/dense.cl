/* The merged format times a dense matrix. A group multiplies a tile by a strip of x, whose rows its
 * pieces reach at about the same time, and so mostly find in the nearest cache. TEAM work-items
 * share a piece, and each has REPEAT vectors of the strip. */

INLINE void multiply_piece(Spread *sums, Reader reader, uint column_bytes, READ(Spread, x),
                           uint spreads, uint first) {
    ROLLED for (uint step = 0; step < reader.steps; step += STEPS) {
        Batch batch;
        read_batch(&batch, reader, step, column_bytes);
        Spread factors[STEPS][REPEAT];
        UNROLLED (i, STEPS) {
            const __global Spread *from = x + (size_t)batch.columns[i] * spreads;
            UNROLLED (r, REPEAT) {
                factors[i][r] = 0;
                if (batch.holds[i] && first + r * TEAM < spreads)
                    factors[i][r] = from[r * TEAM];
            }
        }
        UNROLLED (i, STEPS)
            UNROLLED (r, REPEAT)
                sums[r] = fma((Spread)batch.values[i][0], factors[i][r], sums[r]);
    }
}

KERNEL_FOR(GROUP) void multiply(PRODUCT) {
    __local real scratch[GROUP];
    const uint tiles = (pieces.count + TILE - 1) / TILE, group = get_group_id(0);
    const uint item = get_local_id(0), tile = group % tiles, piece = tile * TILE + item / TEAM;
    const uint spreads = vectors / SPREAD, first = group / tiles * (TEAM * REPEAT) + item % TEAM;
    const rf_slice slice = slice_at(slices, pieces, piece / HEIGHT);
    const uint row = owner_of(owners, pieces, piece), lane = piece % HEIGHT;
    const __global Spread *strip = (const __global Spread *)x + first;
    Spread sums[REPEAT];
    UNROLLED (r, REPEAT)
        sums[r] = 0;
    if (is_narrow(slice))
        multiply_piece(sums, open_piece(slice, lane, 2, columns, values, dictionary), 2, strip,
                       spreads, first);
    else
        multiply_piece(sums, open_piece(slice, lane, 4, columns, values, dictionary), 4, strip,
                       spreads, first);

    const uint team = team_of(pieces, piece), widest = team_of(pieces, tile * TILE);
    if (widest > 1) {
        UNROLLED (n, REPEAT * SPREAD)
            ((real *)sums)[n] =
                team_sum(((real *)sums)[n], TEAM, TEAM * team, TEAM * widest, scratch);
    }
    if (piece >= pieces.count || (piece & (team - 1)) != 0)
        return;
    UNROLLED (r, REPEAT) {
        const uint spread = first + r * TEAM;
        if (spread < spreads && piece < pieces.of_giants)
            ((__global Spread *)partials)[(size_t)tile * spreads + spread] = sums[r];
        else if (spread < spreads)
            UPDATE(((__global Spread *)y)[(size_t)row * spreads + spread], sums[r]);
    }
}
