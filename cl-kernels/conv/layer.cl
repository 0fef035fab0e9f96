/* What follows from a layer's geometry, which the host gives as macros, and moves of short runs.
 *
 * The kernels make one pointer and add constants to it, which then cost no instruction. It may
 * point into the padding, where nothing is read through it. */

#ifdef __clang__ /* which takes a test of the geometry for a slip */
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#endif

#define DIVIDE_UP(a, b) (((a) + (b) - 1) / (b))
#define ROUND_UP(a, b) (DIVIDE_UP(a, b) * (b))
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define MOST(a, b) ((a) > (b) ? (a) : (b))

/* The longest run of 1, 2 or 4 numbers that divides both. */
#define RUN_OF(a, b) (((a) | (b)) % 4 == 0 ? 4 : ((a) | (b)) % 2 == 0 ? 2 : 1)

#define GROUP_CHANNELS (IN_CHANNELS / GROUPS)
#define GROUP_FILTERS (OUT_CHANNELS / GROUPS)
#define TAPS (KERNEL_HEIGHT * KERNEL_WIDTH)
#define IS_LARGE_KERNEL                                                       \
    (!SEPARABLE && TAPS > RF_PLAIN_SUM_TERMS) /* which is summed line by line \
                                               */
#define IN_AREA (IN_HEIGHT * IN_WIDTH)
#define OUT_AREA (OUT_HEIGHT * OUT_WIDTH)

/* The input that so many neighbouring outputs need. */
#define ROWS_FOR(rows) (((rows) - 1) * STRIDE_Y + (KERNEL_HEIGHT - 1) * DILATION_Y + 1)
#define COLUMNS_FOR(columns) (((columns) - 1) * STRIDE_X + (KERNEL_WIDTH - 1) * DILATION_X + 1)

/* `spot` counts the pixels of one image. */
#define INDEX_IN(is_nhwc, channels, area, image, channel, spot)       \
    ((is_nhwc) ? ((image) * (area) + (spot)) * (channels) + (channel) \
               : ((image) * (channels) + (channel)) * (area) + (spot))
#define INPUT_AT(image, channel, spot) INDEX_IN(NHWC, IN_CHANNELS, IN_AREA, image, channel, spot)
#define OUTPUT_AT(image, channel, spot) INDEX_IN(NHWC, OUT_CHANNELS, OUT_AREA, image, channel, spot)
#define IS_INSIDE(y, x) (((uint)(y) < IN_HEIGHT) & ((uint)(x) < IN_WIDTH))

/* Whether `at`, in a tile of `tile`, is under `count`. Where tiles end with it, that needs no test.
 */
#define FITS(at, tile, count) ((count) % (tile) == 0 || (at) < (count))

/* For scalars and vectors. A NaN stays, as in PyTorch. */
#define RELU(value) ((value) < 0.0f ? 0.0f : (value))
#define ACTIVATED(value, activation)   \
    ((activation) == 0   ? (value)     \
     : (activation) == 1 ? RELU(value) \
     : (value) > 6.0f    ? 6.0f        \
                         : RELU(value))

/* What a sum starts from. Only one of the slices that share it has the bias. */
#define FIRST_TERM(bias, slice) (HAS_BIAS ? first_slice_only(bias, slice) : 0)

INLINE float first_slice_only(float value, uint slice) {
    return slice == 0 ? value : 0;
}

/* Past so many parts of a sum, each passes what its addition lost on to the next, as in Kahan's
 * sum. */
#define PLAIN_PARTS 64
#define LOST(before, part, after) ((after) - (after) == 0.0f ? (part) - ((after) - (before)) : 0.0f)

/* The kernel's row through which input row `in` of a tile meets its output row `out`; or -1. */
INLINE int kernel_row(uint in, uint out) {
    const uint distance = in - out * STRIDE_Y;
    return distance < ROWS_FOR(1) && distance % DILATION_Y == 0 ? distance / DILATION_Y : -1;
}

/* Each moves `count` numbers, in aligned runs of `run`. */
#define DEFINE_MOVES(load, store, space)                                                \
    INLINE void load(float *to, const space float *from, uint count, uint run) {        \
        UNROLLED (i, count / run) {                                                     \
            float *next = to + i * run;                                                 \
            if (run == 4) {                                                             \
                const float4 four = ((const space float4 *)from)[i];                    \
                next[0] = four.x, next[1] = four.y, next[2] = four.z, next[3] = four.w; \
            } else if (run == 2) {                                                      \
                const float2 two = ((const space float2 *)from)[i];                     \
                next[0] = two.x, next[1] = two.y;                                       \
            } else {                                                                    \
                next[0] = from[i];                                                      \
            }                                                                           \
        }                                                                               \
    }                                                                                   \
    INLINE void store(space float *to, const float *from, uint run) {                   \
        if (run == 4)                                                                   \
            *(space float4 *)to = (float4)(from[0], from[1], from[2], from[3]);         \
        else if (run == 2)                                                              \
            *(space float2 *)to = (float2)(from[0], from[1]);                           \
        else                                                                            \
            *to = *from;                                                                \
    }
DEFINE_MOVES(load_global, store_global, __global)
DEFINE_MOVES(load_local, store_local, TO_LOCAL)

INLINE void store_activated(__global float *to, const float *sums, uint run, uint activation) {
    float values[4];
    UNROLLED (i, run)
        values[i] = ACTIVATED(sums[i], activation);
    store_global(to, values, run);
}

INLINE floatv activated(floatv values, uint activation) {
#if LANES == 1 || !defined(__CUDACC__)
    return ACTIVATED(values, activation);
#else /* which compares no vectors */
    UNROLLED (i, LANES)
        values.lane[i] = ACTIVATED(values.lane[i], activation);
    return values;
#endif
}

/* Adds one row of the kernel to `count` neighbouring outputs. Its weights lie `spacing` apart, and
 * their inputs `dilation`. */
INLINE void add_kernel_row(float *sums, uint count, const float *window, uint dilation,
                           const float *weights, uint spacing) {
    float parts[COLUMNS];
    UNROLLED (i, count)
        parts[i] = IS_LARGE_KERNEL ? 0 : sums[i];
    UNROLLED (tap, KERNEL_WIDTH)
        UNROLLED (i, count)
            parts[i] = fma(window[i * STRIDE_X + tap * dilation], weights[tap * spacing], parts[i]);
    UNROLLED (i, count)
        sums[i] = IS_LARGE_KERNEL ? sums[i] + parts[i] : parts[i];
}
