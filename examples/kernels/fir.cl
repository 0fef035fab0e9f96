/* A filter over a signal. Its taps are a constant array: see docs/constants.md. */
#define TAPS 256

__kernel void fir(__global float *y, __global const float *x, __global const float *taps, uint n) {
    const uint i = get_global_id(0);
    if (i >= n)
        return;
    float sum = 0;
    x += i;
#pragma unroll
    for (uint tap = 0; tap < TAPS; tap++)
        RAFTER_ADD_TERM(sum, taps, tap, x[tap]);
    y[i] = sum;
}
