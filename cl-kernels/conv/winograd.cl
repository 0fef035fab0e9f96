/* Winograd's transforms as launches of their own, before and after the products.
 *
 * The working space is an image of CHUNK tiles with POINTS groups of channels. A work-item takes
 * LANES tiles of one channel. */

/* Neighbouring work-items have neighbouring places in the working space. */
typedef struct Share {
    uint channel, tile; /* the latter in the chunk */
} Share;

INLINE Share find_share(uint channels) {
    const uint item = get_global_id(0), runs = CHUNK / LANES;
    const Share share = {SPACE_NHWC ? item % channels : item / runs,
                         SPACE_NHWC ? item / channels : item % runs * LANES};
    return share;
}

INLINE uint first_point(Share share, uint channels) {
    return INDEX_IN(SPACE_NHWC, POINTS * channels, CHUNK, 0, share.channel, share.tile);
}

INLINE size_t point_pitch(uint channels) {
    return SPACE_NHWC ? channels : channels * CHUNK;
}

KERNEL_FOR(TRANSFORM_GROUP)
void spread_tiles(const __global float *x, __global float *space, uint first_tile) {
    const Share share = find_share(IN_CHANNELS);
    await_earlier_launches();
    if (share.channel >= IN_CHANNELS || share.tile >= CHUNK)
        return;
    Points points;
    for (uint lane = 0; lane < LANES; lane++)
        load_inputs(&points, lane, x, first_tile + share.tile + lane, share.channel, true);
    transform(points.all, false);
    space += first_point(share, IN_CHANNELS);
    UNROLLED (i, POINTS)
        *(__global floatv *)(space + i * point_pitch(IN_CHANNELS)) = points.all[i];
}

KERNEL_FOR(TRANSFORM_GROUP)
void gather_tiles(const __global float *space, __global float *y,
                  const __global float *restrict bias, uint first_tile) {
    const Share share = find_share(OUT_CHANNELS);
    await_earlier_launches();
    if (share.channel >= OUT_CHANNELS || share.tile >= CHUNK)
        return;
    Points points;
    space += first_point(share, OUT_CHANNELS);
    UNROLLED (i, POINTS)
        points.all[i] = *(const __global floatv *)(space + i * point_pitch(OUT_CHANNELS));
    transform(points.all, true);
    for (uint lane = 0; lane < LANES; lane++)
        store_outputs(y, &points, lane, first_tile + share.tile + lane, share.channel, bias);
}
