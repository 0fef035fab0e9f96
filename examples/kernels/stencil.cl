/* A 5x5 stencil. `in` has a border of 2 on each side of `out`'s width and height.
 * Each work-item makes VECTOR columns of ROWS rows, and reads each row of input once for them all.
 */
#include "vector.h"

#if !FUSE
#pragma OPENCL FP_CONTRACT OFF
#endif

#define SIDE 5
#define BORDER (SIDE - 1)
#define TILE_WIDTH (GROUP_X * VECTOR)
#define TILE_HEIGHT (GROUP_Y * ROWS)
#define VECTORS_READ (1 + BORDER / VECTOR)

__kernel __attribute__((reqd_work_group_size(GROUP_X, GROUP_Y, 1))) void
stencil(__global float *restrict out, __global const float *restrict in, __constant float *weights,
        uint width, uint height) {
    const uint pitch = width + BORDER;
    const uint x = get_global_id(0) * VECTOR;
    const uint y = get_global_id(1) * ROWS;

#if STAGE
    enum { ACROSS = (TILE_WIDTH + BORDER) / VECTOR };
    __local Floats tile[TILE_HEIGHT + BORDER][ACROSS];
    for (uint at = get_local_id(1) * GROUP_X + get_local_id(0);
         at < (TILE_HEIGHT + BORDER) * ACROSS; at += GROUP_X * GROUP_Y) {
        const uint row =
            min((uint)get_group_id(1) * TILE_HEIGHT + at / ACROSS, height + BORDER - 1);
        const uint column =
            min((uint)get_group_id(0) * TILE_WIDTH + at % ACROSS * VECTOR, pitch - VECTOR);
        tile[at / ACROSS][at % ACROSS] = LOAD(__global, in + row * pitch + column);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
#define READ(row, i) tile[get_local_id(1) * ROWS + row][get_local_id(0) + i]
#else
#define READ(row, i) \
    LOAD(__global,   \
         in + min(y + row, height + BORDER - 1) * pitch + min(x, width - VECTOR) + i * VECTOR)
#endif

    Vector sums[ROWS];
#pragma unroll
    for (uint row = 0; row < ROWS + BORDER; row++) {
        Vector line[VECTORS_READ];
#pragma unroll
        for (uint i = 0; i < VECTORS_READ; i++)
            line[i].all = READ(row, i);
        if (row < ROWS)
            sums[row].all = 0;
#pragma unroll
        for (uint tap = 0; tap < SIDE * SIDE; tap++) {
            const uint target = row - tap / SIDE;
#pragma unroll
            for (uint i = 0; i < VECTOR; i++)
                if (target < ROWS)
                    sums[target].of[i] +=
                        weights[tap] *
                        line[(i + tap % SIDE) / VECTOR].of[(i + tap % SIDE) % VECTOR];
        }
    }
#pragma unroll
    for (uint row = 0; row < ROWS; row++)
        if (x < width && y + row < height)
            STORE(__global, out + (y + row) * width + x, sums[row].all);
}
