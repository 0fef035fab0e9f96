/* A work-item's window on one row of the input: what its COLUMNS neighbouring outputs need.
 *
 *       PAD_X        OWN
 *     |.......|===============|.......|
 *
 * It loads its own part. With SHUFFLE (column reuse) it takes the rest from the work-items beside
 * it, as far as those are in its warp and on its row. */

#define OWN (COLUMNS * STRIDE_X)
#define MARGIN ROUND_UP(PAD_X, PACK)
#define REACH (COLUMNS_FOR(COLUMNS) - PAD_X) /* from the start of its own part */
#define HELD (MARGIN + ROUND_UP(MOST(REACH, OWN), PACK))

#define SHARERS 32 /* a warp */

/* How many work-items on each side hold the parts next to this one's. */
typedef struct Neighbours {
    int before, after;
} Neighbours;

/* For the tile at `tile` of `count` in a row, where runs of `abreast` work-items take tiles in
 * turn. */
INLINE Neighbours find_neighbours(int tile, int count, uint abreast) {
    const int sharers = LEAST(abreast, SHARERS);
    const int lane = get_local_id(0) % sharers;
    const Neighbours found = {min(tile, lane), min(count - 1 - tile, sharers - 1 - lane)};
    return found;
}

/* Whose own part `at` lies in, counted from this work-item. */
INLINE int owner_of(int at) {
    return at >= 0 ? at / OWN : -DIVIDE_UP(-at, OWN);
}

INLINE bool is_lent(int at, Neighbours neighbours) {
    const int owner = owner_of(at);
    return SHUFFLE && owner != 0 &&
           (owner < 0 ? -owner <= neighbours.before : owner <= neighbours.after);
}

/* Completes what load_window began, and gives the window's start. */
INLINE const float *finish_window(float held[HELD], Neighbours neighbours) {
    float *own = held + MARGIN;
#if SHUFFLE
    UNROLLED (i, COLUMNS_FOR(COLUMNS)) {
        const int at = (int)i - PAD_X, owner = owner_of(at);
        if (owner == 0)
            continue;
        float lent = own[at - owner * OWN];
        __asm__ volatile("shfl.sync.idx.b32 %0, %0, %1, 31, -1;"
                         : "+f"(lent)
                         : "r"((int)get_local_id(0) + owner));
        own[at] = is_lent(at, neighbours) ? lent : own[at];
    }
#endif
    return own - PAD_X;
}

/* `own` points to its own part, which is at `x` in a row
 * whose `width` is a multiple of PACK, or 0 to say that all of the window is inside. */
INLINE void load_window(float held[HELD], const __global sample *own, bool is_blank_row, int x,
                        uint width, Neighbours neighbours) {
    UNROLLED (i, HELD)
        held[i] = 0;
    UNROLLED (pack, HELD / PACK) {
        /* The packs at both ends shrink to what is needed of them. */
        const int start = (int)(pack * PACK) - MARGIN;
        const int needed = start < 0 ? start + PACK + PAD_X : MOST(REACH, OWN) - start;
        const int run = needed > 2 ? PACK : LEAST(needed, PACK);
        const int at = start < 0 ? start + PACK - run : start;
        const bool is_wanted = !is_lent(at, neighbours) & (width == 0 || (uint)(x + at) < width);
        if (is_wanted & !is_blank_row)
            load_samples(held + MARGIN + at, own + at, run);
    }
}

/* Row reuse: a tile goes once through its input rows, and each feeds all of the ROWS that need it.
 */
#if UNROLL
#define EACH_INPUT_ROW(i) UNROLLED (i, ROWS_FOR(ROWS))
#else
#define EACH_INPUT_ROW(i) ROLLED for (uint i = 0; i < ROWS_FOR(ROWS); i++)
#endif

/* With AHEAD, all rows are loaded before the first is used, so that their latencies overlap. */
typedef float Windows[AHEAD ? ROWS_FOR(ROWS) : 1][HELD];
