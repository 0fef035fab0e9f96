/* The samples of an image, in f32 or 8 bits, and what lies beyond its borders. */

#if INPUT_BYTES == 1
typedef uchar sample;
#else
typedef float sample;
#endif

#if OUTPUT_BYTES == 1
typedef uchar result;
#else
typedef float result;
#endif

/* Floats from here to twice this are the integers, so adding it rounds and its bits convert. That
 * is four times as fast as a GPU's conversions. */
#define INTEGRAL 0x1p23f
#define INTEGRAL_BITS 0x4b000000u
#define SATURATED(value) (fmin(fmax(value, 0.0f), 255.0f) + INTEGRAL)

INLINE void load_samples(float *to, const __global sample *from, uint run) {
#if INPUT_BYTES == 1
    const uint bytes = run == 4   ? *(const __global uint *)from
                       : run == 2 ? *(const __global ushort *)from
                                  : *from;
    UNROLLED (i, run)
        to[i] = as_float(INTEGRAL_BITS | (bytes >> 8 * i & 255)) - INTEGRAL;
#else
    load_global(to, from, run, run);
#endif
}

INLINE void store_results(__global result *to, const float *sums, uint run) {
#if OUTPUT_BYTES == 1
    uint bytes = 0;
    UNROLLED (i, run)
        bytes |= (as_uint(SATURATED(sums[i])) & 255) << 8 * i;
    if (run == 4)
        *(__global uint *)to = bytes;
    else if (run == 2)
        *(__global ushort *)to = (ushort)bytes;
    else
        *to = (uchar)bytes;
#else
    store_activated(to, sums, run, ACTIVATION);
#endif
}

enum { REFLECT_101, REFLECT, REPLICATE, ZERO }; /* as rafter_border */

/* The pixel that stands for the one at `at`, of `count`. A kernel larger than the image needs more
 * than one of the FOLDS. */
INLINE int mirrored(int at, int count) {
    const int repeated = BORDER == REFLECT;
    if (BORDER == REFLECT_101 || BORDER == REFLECT) {
#if FOLDS > 1
        ROLLED
#endif
        for (int fold = 0; fold < FOLDS; fold++) {
            at = max(at, -at - repeated);
            at = min(at, 2 * count - 2 + repeated - at);
        }
    }
    return clamp(at, 0, count - 1);
}

/* The same for a sample, in a row of pixels that have INTERLEAVE each. */
INLINE int mirrored_sample(int at, int width) {
    const int whole = ROUND_UP(PAD_X, INTERLEAVE);
    const uint shifted = at + whole;
    return mirrored((int)(shifted / INTERLEAVE) - whole / INTERLEAVE, width / INTERLEAVE) *
               INTERLEAVE +
           (int)(shifted % INTERLEAVE);
}

INLINE bool is_blank(int at, int count) {
    return BORDER == ZERO && (uint)at >= (uint)count;
}
