/* The transforms of Winograd's F(WINOGRAD x WINOGRAD, 3 x 3), and the tiles that they work on.
 *
 * A tile's SIDE x SIDE inputs become as many points. The products of each point are a pointwise
 * layer of their own, whose pixels are the tiles. Later files get that layer's geometry. */

#define SIDE (WINOGRAD + 2)
#define POINTS (SIDE * SIDE)
#define TILES_ACROSS DIVIDE_UP(OUT_WIDTH, WINOGRAD)
#define IMAGE_TILES (TILES_ACROSS * DIVIDE_UP(OUT_HEIGHT, WINOGRAD))

enum { TENSORS_ARE_NHWC = NHWC, PLAIN_CHANNELS = GROUP_CHANNELS };

/* The functions multiply one row or column, whose values lie `step` apart, by the matrices, in
 * place. Each sum that two results share is made once. */
#if WINOGRAD == 2
/* clang-format off */
#define SPREAD_MATRIX {{1, 0, -1, 0}, {0, 1, 1, 0}, {0, -1, 1, 0}, {0, -1, 0, 1}}
#define GATHER_MATRIX {{1, 1, 1, 0}, {0, 1, -1, 1}}
/* clang-format on */

INLINE void spread_line(floatv *v, uint step) {
    const floatv d0 = v[0], d1 = v[step], d2 = v[2 * step], d3 = v[3 * step];
    v[0] = d0 - d2, v[step] = d1 + d2, v[2 * step] = d2 - d1, v[3 * step] = d3 - d1;
}

INLINE void gather_line(floatv *v, uint step) {
    const floatv m1 = v[step], m2 = v[2 * step];
    v[0] += m1 + m2, v[step] = m1 - m2 + v[3 * step];
}
#else
/* Its points are 0, ±A, ±B and infinity. These round less than the usual ±1 and ±2. */
#define A RF_WINOGRAD_INNER_POINT
#define B RF_WINOGRAD_OUTER_POINT

/* clang-format off */
#define SPREAD_MATRIX                                       \
    {{A * A * B * B, 0, -A * A - B * B, 0, 1, 0},           \
     {0, -A * B * B, -B * B,  A, 1, 0},                     \
     {0,  A * B * B, -B * B, -A, 1, 0},                     \
     {0, -B * A * A, -A * A,  B, 1, 0},                     \
     {0,  B * A * A, -A * A, -B, 1, 0},                     \
     {0, A * A * B * B, 0, -A * A - B * B, 0, 1}}
#define GATHER_MATRIX                                       \
    {{1, 1, 1, 1, 1, 0},                                    \
     {0, A, -A, B, -B, 0},                                  \
     {0, A * A, A * A, B * B, B * B, 0},                    \
     {0, A * A * A, -A * A * A, B * B * B, -B * B * B, 1}}
/* clang-format on */

INLINE floatv scaled_sum(float factor, floatv a, floatv b) {
    return fma((floatv)factor, a, b);
}

INLINE void spread_line(floatv *v, uint step) {
    floatv d[SIDE];
    UNROLLED (i, SIDE)
        d[i] = v[i * step];
    UNROLLED (end, 2)
        v[5 * end * step] =
            scaled_sum(A * A * B * B, d[end], scaled_sum(-A * A - B * B, d[end + 2], d[end + 4]));
    UNROLLED (pair, 2) {
        const float point = pair ? B : A, other = pair ? A : B;
        const floatv even = scaled_sum(-other * other, d[2], d[4]),
                     odd = scaled_sum(-other * other, d[1], d[3]);
        v[(2 * pair + 1) * step] = scaled_sum(point, odd, even);
        v[(2 * pair + 2) * step] = scaled_sum(-point, odd, even);
    }
}

INLINE void gather_line(floatv *v, uint step) {
    const floatv a_even = v[step] + v[2 * step], a_odd = v[step] - v[2 * step];
    const floatv b_even = v[3 * step] + v[4 * step], b_odd = v[3 * step] - v[4 * step];
    v[0] += a_even + b_even;
    v[step] = scaled_sum(A, a_odd, B * b_odd);
    v[2 * step] = scaled_sum(A * A, a_even, B * B * b_even);
    v[3 * step] = scaled_sum(A * A * A, a_odd, scaled_sum(B * B * B, b_odd, v[5 * step]));
}
#endif

#if ADD_OPT
/* The sums down the columns stay in registers, and serve every result in their row. */
INLINE void transform(floatv v[POINTS], bool gathers) {
    UNROLLED (line, SIDE + (gathers ? WINOGRAD : SIDE)) {
        floatv *first = line < SIDE ? v + line : v + (line - SIDE) * SIDE;
        if (gathers)
            gather_line(first, line < SIDE ? SIDE : 1);
        else
            spread_line(first, line < SIDE ? SIDE : 1);
    }
}
#else
/* Each result is a sum of its own over the tile, without the terms whose factor is zero. */
INLINE void transform(floatv v[POINTS], bool gathers) {
    const float matrices[2][SIDE][SIDE] = {SPREAD_MATRIX, GATHER_MATRIX};
    const uint results = gathers ? WINOGRAD : SIDE;
    floatv given[POINTS];
    UNROLLED (i, POINTS)
        given[i] = v[i];
    UNROLLED (result, results * results) {
        const uint row = result / results, column = result % results;
        floatv sum = (floatv)0.0f;
        UNROLLED (i, POINTS) {
            const float factor =
                matrices[gathers][row][i / SIDE] * matrices[gathers][column][i % SIDE];
            if (factor != 0)
                sum = fma((floatv)factor, given[i], sum);
        }
        v[row * SIDE + column] = sum;
    }
}
#endif

typedef struct Corner {
    uint image;
    int y, x; /* in the output */
} Corner;

INLINE Corner corner_of(uint tile) {
    const Corner corner = {tile / IMAGE_TILES, (int)(tile % IMAGE_TILES / TILES_ACROSS * WINOGRAD),
                           (int)(tile % TILES_ACROSS * WINOGRAD)};
    return corner;
}

typedef union Points {
    floatv all[POINTS];
    float lanes[POINTS][LANES];
} Points;

/* In NCHW, the columns between a tile's first and last come in aligned runs. */
#define INNER_RUN (NHWC || PAD_X != 1 ? 1 : RUN_OF(WINOGRAD, IN_WIDTH))

/* A tile past the last one repeats that. What does not exist becomes zeros. */
INLINE void load_inputs(Points *points, uint lane, const __global float *x, uint tile, uint channel,
                        bool exists) {
    const Corner corner = corner_of(min(tile, (uint)IMAGES * IMAGE_TILES - 1));
    const int top = corner.y - PAD_Y, left = corner.x - PAD_X, spacing = NHWC ? IN_CHANNELS : 1;
    x += INPUT_AT(corner.image, channel, 0) + (long)(top * IN_WIDTH + left) * spacing;
    UNROLLED (i, POINTS) {
        const uint row = i / SIDE, column = i % SIDE;
        const uint run = column == 0 || column == SIDE - 1 ? 1 : INNER_RUN;
        if ((column - 1) % run != 0)
            continue;
        float values[4] = {0};
        if (exists & IS_INSIDE(top + row, left + column))
            load_global(values, x + (long)(row * IN_WIDTH + column) * spacing, run, run);
        UNROLLED (j, run)
            points->lanes[i + j][lane] = values[j];
    }
}

INLINE void store_outputs(__global float *y, const Points *points, uint lane, uint tile,
                          uint filter, const __global float *restrict bias) {
    const Corner corner = corner_of(tile);
    const uint run = NHWC ? 1 : RUN_OF(WINOGRAD, OUT_WIDTH);
    if (corner.image >= IMAGES)
        return;
    const float offset = HAS_BIAS ? bias[filter] : 0;
    y += OUTPUT_AT(corner.image, filter, corner.y * OUT_WIDTH + corner.x);
    UNROLLED (j, WINOGRAD * WINOGRAD / run) {
        const uint row = j * run / WINOGRAD, column = j * run % WINOGRAD;
        float sums[4];
        UNROLLED (i, run)
            sums[i] = points->lanes[row * SIDE + column + i][lane] + offset;
        if (FITS(corner.y + row, WINOGRAD, OUT_HEIGHT) &
            FITS(corner.x + column, WINOGRAD, OUT_WIDTH))
            store_activated(y + OUTPUT_AT(0, 0, (size_t)row * OUT_WIDTH + column), sums, run,
                            ACTIVATION);
    }
}
