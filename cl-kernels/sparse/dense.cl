/* The merged format times a dense matrix. A group multiplies a tile by a strip of x, whose rows its
 * pieces reach at about the same time, and so mostly find in the nearest cache. TEAM work-items
 * share a piece, and each has REPEAT vectors of the strip. */

#define STRIP (TEAM * REPEAT)

INLINE void multiply_steps(Spread *sums, Packed *packed, Reader reader, uint step, uint end,
                           uint column_bytes, READ(uchar, strip), uint row_bytes) {
    ROLLED for (; step < end; step += STEPS) {
        Batch batch;
        read_batch(&batch, packed, reader, step, column_bytes);
        Spread factors[STEPS][REPEAT];
        UNROLLED (i, STEPS) {
            const size_t offset = (size_t)(batch.holds[i] ? batch.columns[i] : 0) * row_bytes;
            UNROLLED (r, REPEAT)
                factors[i][r] = ((const __global Spread *)(strip + offset))[r * TEAM];
        }
        UNROLLED (i, STEPS)
            UNROLLED (r, REPEAT)
                if (batch.holds[i])
                    sums[r] = fma((Spread)batch.values[i][0], factors[i][r], sums[r]);
    }
}

/* A deep piece is added up in parts, to stay accurate. */
INLINE void multiply_piece(Spread *sums, Reader reader, uint column_bytes, READ(uchar, strip),
                           uint row_bytes) {
    Packed packed;
    start_reading(&packed, reader, column_bytes);
    if (!IS_DEEP)
        multiply_steps(sums, &packed, reader, 0, reader.steps, column_bytes, strip, row_bytes);
    ROLLED for (uint step = 0; IS_DEEP && step < reader.steps; step += RF_PLAIN_TERMS) {
        Spread part[REPEAT];
        UNROLLED (r, REPEAT)
            part[r] = 0;
        multiply_steps(part, &packed, reader, step, min(step + RF_PLAIN_TERMS, reader.steps),
                       column_bytes, strip, row_bytes);
        UNROLLED (r, REPEAT)
            sums[r] += part[r];
    }
}

KERNEL_FOR(GROUP) void multiply(PRODUCT) {
    __local real scratch[SPLITS ? SPREAD * GROUP : 1];
    const uint tiles = (pieces.count + TILE - 1) / TILE, group = get_group_id(0);
    const uint item = get_local_id(0), tile = group % tiles, piece = tile * TILE + item / TEAM;
    /* The last strip ends with x, and leaves to the one before what they have in common. */
    const uint spreads = vectors / SPREAD, own = group / tiles * STRIP;
    const uint first = min(own, spreads - STRIP) + item % TEAM, row_bytes = vectors * sizeof(real);
    const rf_slice slice = slice_at(slices, pieces, piece / HEIGHT);
    const uint row = owner_of(owners, pieces, piece);
    const Reader reader = open_piece(slice, piece % HEIGHT, columns, values, dictionary);
    const __global uchar *strip = (const __global uchar *)((const __global Spread *)x + first);
    Spread sums[REPEAT];
    UNROLLED (r, REPEAT)
        sums[r] = 0;
    if (is_narrow(slice))
        multiply_piece(sums, reader, 2, strip, row_bytes);
    else
        multiply_piece(sums, reader, 4, strip, row_bytes);

    const uint team = team_of(pieces, piece), widest = team_of(pieces, tile * TILE);
    UNROLLED (r, SPLITS ? REPEAT : 0)
        team_sums((real *)&sums[r], SPREAD, TEAM, TEAM * team, TEAM * widest, scratch);
    if (piece >= pieces.count || (piece & (team - 1)) != 0)
        return;
    UNROLLED (r, REPEAT) {
        const uint spread = first + r * TEAM;
        if (spread >= own && SPLITS && piece < pieces.of_giants)
            ((__global Spread *)partials)[(size_t)tile * spreads + spread] = sums[r];
        else if (spread >= own)
            UPDATE(((__global Spread *)y)[(size_t)row * spreads + spread], sums[r]);
    }
}
