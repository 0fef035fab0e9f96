/* The merged format on a CPU. A slice is a tile, and its pieces are the LANES of a vector. A
 * work-item takes a run of them, and all runs are equal work. */

typedef VECTOR(REAL) realv;
typedef VECTOR(uchar) ucharv;
typedef VECTOR(ushort) ushortv;
typedef realv __attribute__((aligned(4))) unaligned_realv;

#if REAL_WORDS == 2
#define WHERE(mask, value) (convert_longv(mask) ? (value) : (realv)0)
#else
#define WHERE(mask, value) ((mask) ? (value) : (realv)0)
#endif

#define BYTES_AHEAD 1024

/* The vector whose every `lane` has this value. */
#define GATHER(name, value) \
    INDEXED(real) name;     \
    UNROLLED (lane, LANES)  \
    name.lane[lane] = (value)

INLINE bool are_equal(const __global uchar *codes) {
    const __global ulong *eights = (const __global ulong *)codes;
    const ulong repeated = codes[0] * 0x0101010101010101UL;
    return eights[0] == repeated && eights[LANES / 8 - 1] == repeated;
}

/* `index` counts vectors. */
INLINE realv values_at(READ(uchar, values), READ(real, dictionary), size_t index) {
    if (VALUES == RF_UNIFORM)
        return dictionary[1];
    const __global uchar *stored = values + index * (LANES * VALUE_BYTES);
    UNROLLED (line, (LANES * VALUE_BYTES + 63) / 64)
        FORESEE(stored + BYTES_AHEAD + 64 * line);
    if (VALUES == RF_PLAIN)
        return *(const __global realv *)stored;
    if (COLUMNS == RF_PATTERNS && are_equal(stored)) /* as constant coefficients are */
        return dictionary[*stored];
    GATHER(found, dictionary[stored[lane]]);
    return found.all;
}

/* A step with padding, for which RF_NONE stands. */
INLINE void add_step(realv *sums, uintv columns, READ(real, x), READ(uchar, values),
                     READ(real, dictionary), size_t step) {
    const maskv holds = columns != RF_NONE;
    const INDEXED(uint) places = {(holds ? columns : (uintv)0) * BLOCK};
    UNROLLED (j, BLOCK) {
        GATHER(found, (x + j)[places.lane[lane]]);
        const realv factor = WHERE(holds, found.all);
        UNROLLED (line, BLOCK) {
            const realv value = values_at(values, dictionary, step * CELLS + line * BLOCK + j);
            sums[line] =
                fma(VALUES == RF_UNIFORM ? WHERE(holds, value) : value, factor, sums[line]);
        }
    }
}

INLINE uintv columns_at(READ(ushort, start), uint base, uint step, bool is_narrow) {
    if (!is_narrow)
        return ((const __global unaligned_uintv *)start)[step];
    const uintv narrow = VECTOR(convert_uint)(((const __global ushortv *)start)[step]);
    return narrow == RF_NARROW_NONE ? (uintv)RF_NONE : narrow + base;
}

/* Padding only ends a piece, so most steps need no masks. */
INLINE void add_slice(realv *sums, rf_slice slice, bool is_narrow, READ(uchar, columns),
                      READ(real, x), READ(uchar, values), READ(real, dictionary)) {
    const __global ushort *narrow =
        (const __global ushort *)columns + (size_t)slice.column_start * LANES;
    const __global uint *wide = (const __global uint *)narrow;
    const __global real *from = x + (is_narrow ? (size_t)slice.base * BLOCK : 0);
    uint full = slice.steps;
    while (full > 0 && lane_bits(columns_at(narrow, slice.base, full - 1, is_narrow) == RF_NONE))
        full--;
    ROLLED for (size_t step = 0; step < full; step++) {
        const size_t i = step * LANES;
        FORESEE(narrow + (is_narrow ? i : 2 * i) + BYTES_AHEAD / 2);
        UNROLLED (j, BLOCK) {
            GATHER(factor,
                   from[(size_t)(is_narrow ? narrow[i + lane] : wide[i + lane]) * BLOCK + j]);
            UNROLLED (line, BLOCK)
                sums[line] = fma(values_at(values, dictionary,
                                           (slice.value_start + step) * CELLS + line * BLOCK + j),
                                 factor.all, sums[line]);
        }
    }
    for (uint step = full; step < slice.steps; step++)
        add_step(sums, columns_at(narrow, slice.base, step, is_narrow), x, values, dictionary,
                 slice.value_start + step);
}

INLINE uintv pattern_at(READ(uint, patterns), const __global uchar *codes, uint pattern_steps,
                        uintv rows) {
    INDEXED(uint) found;
    UNROLLED (lane, LANES)
        found.lane[lane] = patterns[codes[lane] * pattern_steps];
    return found.all == RF_PATTERN_END ? (uintv)RF_NONE : found.all + rows;
}

/* For slices with teams, or too few pieces. */
INLINE void store_teams(const realv *sums, uint first, rf_pieces pieces, READ(uint, owners),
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

INLINE void store_rows(const realv *sums, uint first, READ(uint, owners), __global real *y,
                       real alpha, real beta) {
    if (BLOCK == 1 && !owners) {
        UPDATE(*(__global unaligned_realv *)(y + first), sums[0]);
        return;
    }
    UNROLLED (lane, LANES) {
        const size_t row = owners ? owners[first + lane] : first + lane;
        UNROLLED (line, BLOCK)
            UPDATE(y[row * BLOCK + line], ((const real *)&sums[line])[lane]);
    }
}

/* The first piece of a work-item's run, by bisection of the steps before each slice. */
INLINE uint start_of_run(READ(rf_slice, slices), rf_pieces pieces, uint item) {
    uint low = 0, high = (pieces.count + LANES - 1) / LANES;
    const ulong all = slices[high].value_start + (ulong)RF_SLICE_OVERHEAD * high;
    const ulong share = all * item / get_global_size(0);
    while (low < high) {
        const uint middle = low + (high - low) / 2;
        if (slices[middle].value_start + (ulong)RF_SLICE_OVERHEAD * middle < share)
            low = middle + 1;
        else
            high = middle;
    }
    return low * LANES;
}

KERNEL_FOR(1) void multiply(PRODUCT) {
    const uint item = get_global_id(0), end = start_of_run(slices, pieces, item + 1);
    for (uint first = start_of_run(slices, pieces, item); first < end; first += LANES) {
        const rf_slice slice = slice_at(slices, pieces, first / LANES);
        const __global uchar *codes = columns + first;
        realv sums[BLOCK];
        UNROLLED (line, BLOCK)
            sums[line] = 0;
        if (COLUMNS == RF_NARROW && slice.base != RF_NONE) {
            add_slice(sums, slice, true, columns, x, values, dictionary);
        } else if (COLUMNS != RF_PATTERNS) {
            add_slice(sums, slice, false, columns, x, values, dictionary);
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
        if (first + LANES > pieces.count || team_of(pieces, first) > 1)
            store_teams(sums, first, pieces, owners, partials, y, alpha, beta);
        else
            store_rows(sums, first, owners, y, alpha, beta);
    }
}
