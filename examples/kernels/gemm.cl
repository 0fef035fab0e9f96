/* c = a·b, all row by row, for sizes that the tile divides.
 *
 * Each work-item keeps WORK_Y x WORK_X results in registers, in runs of VECTOR that interleave with
 * its neighbours'. STAGE 1 shares DEPTH steps of a and b through local memory; STAGE 2 also fetches
 * the next ones while it multiplies these. */
#include "vector.h"

#define GROUP (GROUP_X * GROUP_Y)
#define TILE_X (GROUP_X * WORK_X)
#define TILE_Y (GROUP_Y * WORK_Y)
#define RUNS_X (WORK_X / VECTOR)
#define RUNS_Y (WORK_Y / VECTOR)
#define RUN_X(run) (((run) * GROUP_X + get_local_id(0)) * VECTOR)
#define RUN_Y(run) (((run) * GROUP_Y + get_local_id(1)) * VECTOR)
#define UNROLLED(i, count) _Pragma("unroll") for (uint i = 0; i < (count); i++)
#define INLINE static inline __attribute__((always_inline))

/* A work-item's turns at fetching a slab, and the place of each in it. */
#define TURNS(side) ((DEPTH * (side) / VECTOR + GROUP - 1) / GROUP)
#define PLACE(turn, side)                                                              \
    (((turn) * GROUP + (uint)(get_local_id(1) * GROUP_X + get_local_id(0))) * VECTOR % \
     (DEPTH * (side)))

/* The slab of a is turned, so that a run of rows is one vector; the padding spreads its banks. */
typedef struct {
    float a[DEPTH][TILE_Y + VECTOR], b[DEPTH][TILE_X];
} __attribute__((aligned(16))) Slabs;

typedef struct {
    Vector a[TURNS(TILE_Y)], b[TURNS(TILE_X)];
} Fetched;

INLINE void fetch(Fetched *to, __global const float *a, __global const float *b, uint n, uint k) {
    UNROLLED (turn, TURNS(TILE_Y))
        to->a[turn].all =
            LOAD(__global, a + PLACE(turn, TILE_Y) / DEPTH * k + PLACE(turn, TILE_Y) % DEPTH);
    UNROLLED (turn, TURNS(TILE_X))
        to->b[turn].all =
            LOAD(__global, b + PLACE(turn, TILE_X) / TILE_X * n + PLACE(turn, TILE_X) % TILE_X);
}

INLINE void share(__local Slabs *to, const Fetched *from) {
    const uint item = get_local_id(1) * GROUP_X + get_local_id(0);
    if (item * VECTOR < DEPTH * TILE_Y)
        UNROLLED (turn, TURNS(TILE_Y))
            UNROLLED (i, VECTOR)
                to->a[PLACE(turn, TILE_Y) % DEPTH + i][PLACE(turn, TILE_Y) / DEPTH] =
                    from->a[turn].of[i];
    if (item * VECTOR < DEPTH * TILE_X)
        UNROLLED (turn, TURNS(TILE_X))
            STORE(__local, &to->b[0][0] + PLACE(turn, TILE_X), from->b[turn].all);
}

INLINE void accumulate(Vector sums[WORK_Y][RUNS_X], const Vector *column, const Vector *row) {
    UNROLLED (y, WORK_Y)
        UNROLLED (run, RUNS_X)
            sums[y][run].all += column[y / VECTOR].of[y % VECTOR] * row[run].all;
}

__kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1))) void
gemm(__global float *restrict c, __global const float *restrict a, __global const float *restrict b,
     uint n, uint k) {
    a += get_group_id(1) * TILE_Y * k;
    b += get_group_id(0) * TILE_X;
    c += get_group_id(1) * TILE_Y * n + get_group_id(0) * TILE_X;
    Vector sums[WORK_Y][RUNS_X], column[RUNS_Y], row[RUNS_X];
    UNROLLED (y, WORK_Y)
        UNROLLED (run, RUNS_X)
            sums[y][run].all = 0;

#if STAGE
    __local Slabs slabs[STAGE];
    Fetched next;
    if (STAGE == 2)
        fetch(&next, a, b, n, k);
#pragma unroll 1
    for (uint done = 0; done < k; done += DEPTH) {
        __local Slabs *now = slabs + done / DEPTH % STAGE;
        if (STAGE == 1) {
            fetch(&next, a + done, b + done * n, n, k);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        share(now, &next);
        barrier(CLK_LOCAL_MEM_FENCE);
        const uint ahead = min(done + DEPTH, k - DEPTH);
        if (STAGE == 2)
            fetch(&next, a + ahead, b + ahead * n, n, k);
        UNROLLED (step, DEPTH) {
            UNROLLED (run, RUNS_Y)
                column[run].all = LOAD(__local, &now->a[step][RUN_Y(run)]);
            UNROLLED (run, RUNS_X)
                row[run].all = LOAD(__local, &now->b[step][RUN_X(run)]);
            accumulate(sums, column, row);
        }
    }
#else
    for (uint step = 0; step < k; step++) {
        UNROLLED (y, WORK_Y)
            column[y / VECTOR].of[y % VECTOR] = a[(RUN_Y(y / VECTOR) + y % VECTOR) * k + step];
        UNROLLED (run, RUNS_X)
            row[run].all = LOAD(__global, b + step * n + RUN_X(run));
        accumulate(sums, column, row);
    }
#endif
    UNROLLED (y, WORK_Y)
        UNROLLED (run, RUNS_X)
            STORE(__global, c + (RUN_Y(y / VECTOR) + y % VECTOR) * n + RUN_X(run),
                  sums[y][run].all);
}
