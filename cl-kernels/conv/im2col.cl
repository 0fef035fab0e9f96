/* Before and after a library's GEMM, for CHUNK pixels at a time. */

KERNEL_FOR(TRANSFORM_GROUP)
void spread_tiles(const __global float *x, __global float *patches, uint first_pixel) {
    const uint item = get_global_id(0), term = item / CHUNK, pixel = first_pixel + item % CHUNK;
    uint index;
    if (term < TERMS)
        patches[item] =
            pixel < ALL_PIXELS && find_input(pixel, term % IN_CHANNELS, term / IN_CHANNELS, &index)
                ? x[index]
                : 0;
}

KERNEL_FOR(TRANSFORM_GROUP)
void gather_tiles(const __global float *products, __global float *y,
                  const __global float *restrict bias, uint first_pixel) {
    const uint item = get_global_id(0), filter = item / CHUNK, pixel = first_pixel + item % CHUNK;
    if (filter >= OUT_CHANNELS || pixel >= ALL_PIXELS)
        return;
    const float sum = products[item] + bias[filter];
    y[output_index(pixel, filter)] = ACTIVATED(sum, ACTIVATION);
}
