/* out = in transposed. A group takes a tile, and each work-item STEPS vectors of it. */
#include "vector.h"

#define STEPS (TILE_ROWS * TILE_COLUMNS / (GROUP * VECTOR))

__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
transpose(__global float *restrict out, __global const float *restrict in, uint rows,
          uint columns) {
    /* With DOWN, groups that run together write neighbouring tiles; without, they read them. */
    const uint top = get_group_id(!DOWN) * TILE_ROWS;
    const uint left = get_group_id(DOWN) * TILE_COLUMNS;
    const uint first = get_local_id(0) * VECTOR;

    Vector loaded[STEPS]; /* all are requested before the first is used */
#pragma unroll
    for (uint step = 0; step < STEPS; step++) {
        const uint at = first + step * GROUP * VECTOR;
        const uint row = min(top + at / TILE_COLUMNS, rows - 1);
        const uint column = min(left + at % TILE_COLUMNS, columns - VECTOR);
        loaded[step].all = LOAD(__global, in + row * columns + column);
    }

#if STAGE
    /* Turned around in local memory, the tile is written in whole rows too. PAD moves each of its
     * rows one bank on, so that a column does not lie in one bank. */
    __local float tile[TILE_ROWS][TILE_COLUMNS + PAD];
#pragma unroll
    for (uint step = 0; step < STEPS; step++) {
        const uint at = first + step * GROUP * VECTOR;
#pragma unroll
        for (uint i = 0; i < VECTOR; i++)
            tile[at / TILE_COLUMNS][at % TILE_COLUMNS + i] = loaded[step].of[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
    for (uint step = 0; step < STEPS; step++) {
        const uint at = first + step * GROUP * VECTOR;
        const uint row = at % TILE_ROWS;
        const uint column = at / TILE_ROWS;
        Vector turned;
#pragma unroll
        for (uint i = 0; i < VECTOR; i++)
            turned.of[i] = tile[row + i][column];
        if (top + row < rows && left + column < columns)
            STORE(__global, out + (left + column) * rows + top + row, turned.all);
    }
#else
#pragma unroll
    for (uint step = 0; step < STEPS; step++) {
        const uint at = first + step * GROUP * VECTOR;
        const uint row = top + at / TILE_COLUMNS;
        const uint column = left + at % TILE_COLUMNS;
#pragma unroll
        for (uint i = 0; i < VECTOR; i++)
            if (row < rows && column < columns)
                out[(column + i) * rows + row] = loaded[step].of[i];
    }
#endif
}
