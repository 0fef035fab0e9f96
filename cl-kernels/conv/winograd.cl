/* The transforms of Winograd's F(WINOGRAD x WINOGRAD, 3 x 3), before and after the products.
 *
 * A tile's SIDE x SIDE inputs become as many points. The products of each point are a pointwise
 * layer of their own, so the working space is an image of CHUNK tiles with POINTS groups of
 * channels. A work-item takes LANES tiles of one channel. */

#define SIDE (WINOGRAD + 2)
#define POINTS (SIDE * SIDE)
#define TILES_ACROSS DIVIDE_UP(OUT_WIDTH, WINOGRAD)
#define IMAGE_TILES (TILES_ACROSS * DIVIDE_UP(OUT_HEIGHT, WINOGRAD))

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

/* Neighbouring work-items have neighbouring places in the working space. */
typedef struct Share {
    uint channel, tile; /* the latter in the chunk */
} Share;

INLINE Share find_share(uint channels) {
    const uint item = get_global_id(0), runs = CHUNK / LANES;
    const Share share = {SPACE_NHWC ? item % channels : item / runs,
                         SPACE_NHWC ? item / channels : item % runs * LANES};
    return share;
}

INLINE uint first_point(Share share, uint channels) {
    return INDEX_IN(SPACE_NHWC, POINTS * channels, CHUNK, 0, share.channel, share.tile);
}

INLINE size_t point_pitch(uint channels) {
    return SPACE_NHWC ? channels : channels * CHUNK;
}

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

KERNEL_FOR(TRANSFORM_GROUP)
void spread_tiles(const __global float *x, __global float *space, uint first_tile) {
    const Share share = find_share(IN_CHANNELS);
    await_earlier_launches();
    if (share.channel >= IN_CHANNELS || share.tile >= CHUNK)
        return;
    Points points;
    for (uint lane = 0; lane < LANES; lane++) {
        const Corner corner =
            corner_of(min(first_tile + share.tile + lane, (uint)IMAGES * IMAGE_TILES - 1));
        const int top = corner.y - PAD_Y, left = corner.x - PAD_X, spacing = NHWC ? IN_CHANNELS : 1;
        const __global float *first =
            x + INPUT_AT(corner.image, share.channel, 0) + (long)(top * IN_WIDTH + left) * spacing;
        UNROLLED (i, POINTS)
            points.lanes[i][lane] = IS_INSIDE(top + i / SIDE, left + i % SIDE)
                                        ? first[(long)(i / SIDE * IN_WIDTH + i % SIDE) * spacing]
                                        : 0;
    }
    transform(points.all, false);
    space += first_point(share, IN_CHANNELS);
    UNROLLED (i, POINTS)
        *(__global floatv *)(space + i * point_pitch(IN_CHANNELS)) = points.all[i];
}

KERNEL_FOR(TRANSFORM_GROUP)
void gather_tiles(const __global float *space, __global float *y,
                  const __global float *restrict bias, uint first_tile) {
    const Share share = find_share(OUT_CHANNELS);
    await_earlier_launches();
    if (share.channel >= OUT_CHANNELS || share.tile >= CHUNK)
        return;
    const float offset = HAS_BIAS ? bias[share.channel] : 0;
    Points points;
    space += first_point(share, OUT_CHANNELS);
    UNROLLED (i, POINTS)
        points.all[i] = *(const __global floatv *)(space + i * point_pitch(OUT_CHANNELS));
    transform(points.all, true);
    for (uint lane = 0; lane < LANES; lane++) {
        const Corner corner = corner_of(first_tile + share.tile + lane);
        const uint run = NHWC ? 1 : RUN_OF(WINOGRAD, OUT_WIDTH);
        if (corner.image >= IMAGES)
            return;
        __global float *first =
            y + OUTPUT_AT(corner.image, share.channel, corner.y * OUT_WIDTH + corner.x);
        UNROLLED (j, WINOGRAD * WINOGRAD / run) {
            const uint row = j * run / WINOGRAD, column = j * run % WINOGRAD;
            float sums[4];
            UNROLLED (i, run)
                sums[i] = points.lanes[row * SIDE + column + i][lane] + offset;
            if (FITS(corner.y + row, WINOGRAD, OUT_HEIGHT) &
                FITS(corner.x + column, WINOGRAD, OUT_WIDTH))
                store_activated(first + OUTPUT_AT(0, 0, (size_t)row * OUT_WIDTH + column), sums,
                                run, ACTIVATION);
        }
    }
}
