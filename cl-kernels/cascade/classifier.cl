/* Weak classifiers and stages, for LANES neighbouring windows at once. */

typedef struct {
    ARENA const uint *corner; /* the first window's top left entry in the table */
    floatv normaliser;
} Window;

INLINE uintv entry(Window window, uint offset) {
    return load_lanes(window.corner + offset);
}

/* A stage's sum less its threshold, in fixed point: high * 2^LOW_BITS + low. The low part has
 * room for all carries of a stage, so sums are exact, in any order, in 32-bit arithmetic. */
typedef struct {
    uintv high, low;
} Score;

INLINE Score make_score(uint high, uint low) {
    const Score score = {(uintv)high, (uintv)low};
    return score;
}

INLINE maskv passes(Score score) {
    return as_intv(score.high + (score.low >> LOW_BITS)) >= 0;
}

/* A stage starts as if every node went right; going left adds the node's gain. */
INLINE void gain_where(maskv left, Score *score, uint high, uint low) {
    score->high += left ? (uintv)high : (uintv)0;
    score->low += left ? (uintv)low : (uintv)0;
}

/* One node of a tree, for the windows that are `at` it. Nodes are visited in order, and children
 * follow their parent, so a link of 0 can stand for a leaf. */
INLINE void visit_node(intv *at, int node, int left_link, int right_link, maskv left, Score *score,
                       uint high, uint low) {
    const maskv here = *at == node;
    gain_where(here && left, score, high, low);
    *at = here ? (left ? (intv)left_link : (intv)right_link) : *at;
}

INLINE maskv haar_left(Window window, floatv value, float threshold) {
    return value * window.normaliser < threshold;
}

INLINE floatv rectangle(Window window, uint4 corners) {
    return convert_floatv(as_intv(entry(window, corners.x) - entry(window, corners.y) -
                                  entry(window, corners.z) + entry(window, corners.w)));
}

/* The offsets of a 3x3 grid's lines, and the set of the codes that go left. */
INLINE maskv lbp_left(Window window, uint4 columns, uint4 rows, uint8 set) {
    const uint xs[4] = {columns.x, columns.y, columns.z, columns.w};
    const uint ys[4] = {rows.x, rows.y, rows.z, rows.w};
    uintv grid[4][4];
#pragma unroll
    for (int i = 0; i < 16; i++)
        grid[i / 4][i % 4] = entry(window, ys[i / 4] + xs[i % 4]);
#define CELL(x, y) as_intv((grid[y + 1][x + 1] - grid[y + 1][x]) - (grid[y][x + 1] - grid[y][x]))
#define DARKER(x, y) (CELL(x, y) < CELL(1, 1))
#define BIT(x, y, value) (DARKER(x, y) ? (uintv)0 : (uintv)value)
    /* Clockwise from the top left: three cells pick the set's word, and five the bit in it. */
    const maskv bit7 = DARKER(0, 0);
    const maskv bit6 = DARKER(1, 0);
    const maskv bit5 = DARKER(2, 0);
    const uintv word = bit7 ? (bit6 ? (bit5 ? (uintv)set.s0 : (uintv)set.s1)
                                    : (bit5 ? (uintv)set.s2 : (uintv)set.s3))
                            : (bit6 ? (bit5 ? (uintv)set.s4 : (uintv)set.s5)
                                    : (bit5 ? (uintv)set.s6 : (uintv)set.s7));
    const uintv bit = BIT(2, 1, 16) | BIT(2, 2, 8) | BIT(1, 2, 4) | BIT(0, 2, 2) | BIT(0, 1, 1);
    return (word >> bit & 1) != 0;
#undef BIT
#undef DARKER
#undef CELL
}

typedef OFFSETS(4) Quad;
typedef OFFSETS(8) Quads;

/* The cascade as tables, which the host's model.c packs. */
typedef struct {
    __global const uint4 *stages; /* first tree, end tree, and the Score to start from */
    __global const uint *roots;   /* per tree, and one more: its first node */
    __global const int2 *links;   /* per node, as are the rest */
    __global const uint2 *gains;
    __global const uint4 *tests; /* Haar: three weights and a threshold; LBP: two for the set */
    __global const Quads *quads; /* Haar: the corners of two rectangles; LBP: columns, rows */
    __global const Quad *thirds;
} Model;

INLINE Model open_model(__global const uchar *model, uint step) {
    const Model opened = {(__global const uint4 *)(model + STAGES_AT),
                          (__global const uint *)(model + ROOTS_AT),
                          (__global const int2 *)(model + LINKS_AT),
                          (__global const uint2 *)(model + GAINS_AT),
                          (__global const uint4 *)(model + TESTS_AT),
                          (__global const Quads *)(model + QUADS_AT(step)),
                          (__global const Quad *)(model + THIRDS_AT(step))};
    return opened;
}

/* Each node is read once for all `count` windows; `count` is a constant, at most BLOCK. */
INLINE void test_node(Model model, uint node, const Window *windows, uint count, maskv *left) {
    const uint8 quads = convert_uint8(model.quads[node]);
    const uint4 first = (uint4)(quads.s0, quads.s1, quads.s2, quads.s3);
    const uint4 second = (uint4)(quads.s4, quads.s5, quads.s6, quads.s7);
#if IS_LBP
    const uint8 set = (uint8)(model.tests[2 * node], model.tests[2 * node + 1]);
#pragma unroll
    for (uint i = 0; i < count; i++)
        left[i] = lbp_left(windows[i], first, second, set);
#else
    const float4 test = as_float4(model.tests[node]);
    floatv values[BLOCK];
#pragma unroll
    for (uint i = 0; i < count; i++)
        values[i] = test.x * rectangle(windows[i], first) + test.y * rectangle(windows[i], second);
    if (test.z != 0) {
        const uint4 third = convert_uint4(model.thirds[node]);
#pragma unroll
        for (uint i = 0; i < count; i++)
            values[i] += test.z * rectangle(windows[i], third);
    }
#pragma unroll
    for (uint i = 0; i < count; i++)
        left[i] = haar_left(windows[i], values[i], test.w);
#endif
}

INLINE void add_tree(Model model, uint tree, const Window *windows, uint count, Score *scores) {
    maskv left[BLOCK];
#if HAS_TREES
    intv at[BLOCK] = {0};
    const uint root = model.roots[tree];
    const uint end = model.roots[tree + 1];
    for (uint node = root; node < end; node++) {
        const int2 links = model.links[node];
        const uint2 gain = model.gains[node];
        test_node(model, node, windows, count, left);
#pragma unroll
        for (uint i = 0; i < count; i++)
            visit_node(&at[i], node - root, links.x, links.y, left[i], &scores[i], gain.x, gain.y);
    }
#else
    const uint2 gain = model.gains[tree];
    test_node(model, tree, windows, count, left);
#pragma unroll
    for (uint i = 0; i < count; i++)
        gain_where(left[i], &scores[i], gain.x, gain.y);
#endif
}

/* A worker's share of a stage, from the tables. The shares add up to the stage's scores. */
INLINE void score_share(Model model, uint stage, Worker worker, const Window *windows, uint count,
                        Score *scores) {
    const uint4 record = model.stages[stage];
#pragma unroll
    for (uint i = 0; i < count; i++)
        scores[i] = worker.index == 0 ? make_score(record.z, record.w) : make_score(0, 0);
    for (uint tree = record.x + worker.index; tree < record.y; tree += worker.count)
        add_tree(model, tree, windows, count, scores);
}

INLINE Score score_from_tables(Model model, uint stage, Window window) {
    const Worker alone = {0, 1};
    Score score;
    score_share(model, stage, alone, &window, 1, &score);
    return score;
}

INLINE uint2 first_lane(Score score) {
    return (uint2)(lane_of(score.high, 0), lane_of(score.low, 0));
}

/* For the stages that the host's stages.c writes out, where `step` is a constant. */
#define OFFSET(x, y) ((y) * PITCH + column_at(x, step))
#define AT(x, y) entry(window, OFFSET(x, y))
#define TILTED(x, y) entry(window, OFFSET(x, y) + TILTED_AT)
#define REAL(sum) convert_floatv(as_intv(sum))
#define GRID_COLUMNS(x, w) \
    (uint4)(OFFSET(x, 0), OFFSET(x + w, 0), OFFSET(x + 2 * w, 0), OFFSET(x + 3 * w, 0))
#define GRID_ROWS(y, h) ((uint4)(y, y + h, y + 2 * h, y + 3 * h) * PITCH)
