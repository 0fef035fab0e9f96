#pragma once

constexpr int WARP = 32;

// Every lane gets the sum of all.
template <class T> __device__ T warp_sum(T value) {
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0u, value, distance);
    return value;
}
