/* A group takes a row. Grey input has the weights 32768, 0, 0, and is only copied. */
__kernel void make_grey(__global const uchar *restrict source, long offset, long row_stride,
                        long pixel_stride, long channel_stride, rf_band band,
                        __global uchar *restrict image) {
    const uint row = get_group_id(0);
    __global const uchar *from = source + offset + row * row_stride;
    __global uchar *to = image + (band.first_row + row) * band.width;
    const uint group = get_local_size(0);
#pragma unroll 4
    for (uint x = get_local_id(0); x < band.width; x += group) {
        __global const uchar *pixel = from + x * pixel_stride;
        to[x] = (band.weights[0] * pixel[0] + band.weights[1] * pixel[channel_stride] +
                 band.weights[2] * pixel[2 * channel_stride] + 16384) >>
                15;
    }
}
