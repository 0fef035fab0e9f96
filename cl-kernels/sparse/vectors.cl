/* The merged format on a CPU. A slice is a tile, and its pieces are the LANES of a vector. A
 * work-item takes a RUN of them. */

typedef VECTOR(REAL) realv;
typedef VECTOR(uchar) ucharv;
typedef VECTOR(ushort) ushortv;
typedef realv __attribute__((aligned(4))) unaligned_realv;

#if REAL_WORDS == 2
#define WHERE(mask, value) (convert_longv(mask) ? (value) : (realv)0)
#else
#define WHERE(mask, value) ((mask) ? (value) : (realv)0)
#endif

INLINE realv gather(const __global real *from, uintv places) {
    const INDEXED(uint) at = {places};
    INDEXED(real) found;
    UNROLLED (lane, LANES)
        found.lane[lane] = from[at.lane[lane]];
    return found.all;
}

INLINE bool are_equal(const __global uchar *codes) {
    const __global ulong *eights = (const __global ulong *)codes;
    const ulong repeated = codes[0] * 0x0101010101010101UL;
    return eights[0] == repeated && eights[LANES / 8 - 1] == repeated;
}

/* `index` counts vectors. */
INLINE realv values_at(READ(uchar, values), READ(real, dictionary), size_t index) {
    if (VALUES == RF_PLAIN)
        return ((const __global realv *)values)[index];
    if (VALUES == RF_UNIFORM)
        return dictionary[1];
    const __global uchar *codes = values + index * LANES;
    if (are_equal(codes))
        return dictionary[*codes];
    return gather(dictionary, VECTOR(convert_uint)(*(const __global ucharv *)codes));
}

/* RF_NONE stands for padding. */
INLINE uintv columns_at(READ(uchar, columns), rf_slice slice, uint step) {
    const __global ushortv *start = (const __global ushortv *)columns + slice.column_start;
    if (COLUMNS == RF_WIDE || slice.base == RF_NONE)
        return ((const __global unaligned_uintv *)start)[step];
    const uintv narrow = VECTOR(convert_uint)(start[step]);
    return narrow == RF_NARROW_NONE ? (uintv)RF_NONE : narrow + slice.base;
}

INLINE uintv pattern_at(READ(uint, patterns), const __global uchar *codes, uint pattern_steps,
                        uintv rows) {
    INDEXED(uint) found;
    UNROLLED (lane, LANES)
        found.lane[lane] = patterns[codes[lane] * pattern_steps];
    return found.all == RF_PATTERN_END ? (uintv)RF_NONE : found.all + rows;
}

INLINE void add_step(realv *sums, uintv columns, READ(real, x), READ(uchar, values),
                     READ(real, dictionary), size_t step) {
    const maskv holds = columns != RF_NONE;
    UNROLLED (j, BLOCK) {
        const realv factor = WHERE(holds, gather(x + j, (holds ? columns : (uintv)0) * BLOCK));
        UNROLLED (line, BLOCK) {
            const realv value = values_at(values, dictionary, step * CELLS + line * BLOCK + j);
            sums[line] =
                fma(VALUES == RF_UNIFORM ? WHERE(holds, value) : value, factor, sums[line]);
        }
    }
}

/* Lane by lane, for slices with teams, sorted rows or too few pieces. */
INLINE void store_lanes(const realv *sums, uint first, rf_pieces pieces, READ(uint, owners),
                        __global real *partials, __global real *y, real alpha, real beta) {
    for (uint lane = 0, team; lane < LANES && first + lane < pieces.count; lane += team) {
        team = team_of(pieces, first + lane);
        UNROLLED (line, BLOCK) {
            const real *terms = (const real *)&sums[line] + lane;
            real sum = terms[0];
            for (uint member = 1; member < team; member++)
                sum += terms[member];
            if (first < pieces.of_giants)
                partials[first / TILE * BLOCK + line] = sum;
            else
                UPDATE(y[owner_of(owners, pieces, first + lane) * BLOCK + line], sum);
        }
    }
}

KERNEL_FOR(1) void multiply(PRODUCT) {
    const uint start = get_global_id(0) * RUN * LANES;
    for (uint first = start; first < min(start + RUN * LANES, pieces.count); first += LANES) {
        const rf_slice slice = slice_at(slices, pieces, first / LANES);
        const __global uchar *codes = columns + first;
        realv sums[BLOCK];
        UNROLLED (line, BLOCK)
            sums[line] = 0;
        if (COLUMNS != RF_PATTERNS) {
            for (uint step = 0; step < slice.steps; step++)
                add_step(sums, columns_at(columns, slice, step), x, values, dictionary,
                         slice.value_start + step);
        } else if (are_equal(codes)) { /* neighbouring rows of one pattern read neighbours in x */
            const __global uint *pattern = patterns + *codes * pieces.pattern_steps;
            for (uint step = 0; step < slice.steps && pattern[step] != RF_PATTERN_END; step++)
                sums[0] =
                    fma(values_at(values, dictionary, slice.value_start + step),
                        *(const __global unaligned_realv *)(x + (first + pattern[step])), sums[0]);
        } else {
            for (uint step = 0; step < slice.steps; step++)
                add_step(
                    sums,
                    pattern_at(patterns + step, codes, pieces.pattern_steps, first + LANE_INDEX), x,
                    values, dictionary, slice.value_start + step);
        }
        if (BLOCK == 1 && !owners && first + LANES <= pieces.count)
            UPDATE(*(__global unaligned_realv *)(y + first), sums[0]);
        else
            store_lanes(sums, first, pieces, owners, partials, y, alpha, beta);
    }
}
