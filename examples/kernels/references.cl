/* The plainest kernels that give the right results. */

__kernel void plain_stencil(__global float *out, __global const float *in,
                            __constant float *weights, uint width, uint height) {
    const uint x = get_global_id(0);
    const uint y = get_global_id(1);
    if (x >= width)
        return;
    float sum = 0;
    for (uint tap = 0; tap < 25; tap++)
        sum += weights[tap] * in[(y + tap / 5) * (width + 4) + x + tap % 5];
    out[y * width + x] = sum;
}

__kernel void plain_gemm(__global float *c, __global const float *a, __global const float *b,
                         uint n, uint k) {
    const uint column = get_global_id(0);
    const uint row = get_global_id(1);
    if (column >= n)
        return;
    float sum = 0;
    for (uint i = 0; i < k; i++)
        sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}
