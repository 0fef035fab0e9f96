// sums[row] = the sum of that row. A block takes a row, and each thread keeps CHAINS partial sums.
#include "warp.cuh"

#include <cuda_fp16.h>

template <class Element, int Block>
__global__ __launch_bounds__(Block) void row_sums(float *sums, const Element *matrix,
                                                  unsigned columns) {
    extern __shared__ float of_warps[];
    const Element *row = matrix + (size_t)blockIdx.x * columns;
    float chains[CHAINS] = {};
    for (unsigned first = threadIdx.x; first < columns; first += Block * CHAINS) {
#pragma unroll
        for (unsigned i = 0; i < CHAINS; i++)
            chains[i] += first + i * Block < columns ? (float)row[first + i * Block] : 0;
    }
    float sum = 0;
    for (const float chain : chains)
        sum += chain;

    sum = warp_sum(sum);
    if (threadIdx.x % WARP == 0)
        of_warps[threadIdx.x / WARP] = sum;
    __syncthreads();
    if (threadIdx.x < WARP)
        sum = warp_sum(threadIdx.x < Block / WARP ? of_warps[threadIdx.x] : 0);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}

__global__ void plain_row_sums(float *sums, const __half *matrix, unsigned columns) {
    double sum = 0;
    for (unsigned column = 0; column < columns; column++)
        sum += (float)matrix[(size_t)blockIdx.x * columns + column];
    sums[blockIdx.x] = sum;
}
