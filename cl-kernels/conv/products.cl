/* The arithmetic of gemm.cl: a work-item adds DEPTH terms of a stage to FILTERS x PIXELS sums.
 *
 * Its filters and pixels come in short runs, which alternate with those of the DOWN x ACROSS
 * others, so that a warp reads local memory and writes the output without gaps. */

#define FILTER_RUN RUN_OF(FILTERS, TENSOR ? 2 : 4)
#define PIXEL_RUN (NHWC ? 1 : RUN_OF(PIXELS / (TENSOR ? 2 : 1), 4))
#define SUM_AT(filter, pixel) (NHWC ? (pixel) * FILTERS + (filter) : (filter) * PIXELS + (pixel))

typedef struct Seat {
    uint down, across;
} Seat;

INLINE uint nth_filter(uint down, uint n) {
    return (n / FILTER_RUN * DOWN + down) * FILTER_RUN + n % FILTER_RUN;
}

INLINE uint nth_pixel(uint across, uint n) {
    return (n / PIXEL_RUN * ACROSS + across) * PIXEL_RUN + n % PIXEL_RUN;
}

/* A warp is 4 wide for the tensor cores, and 32 for ZeroSkip, whose branches must be the same for
 * all of it. Otherwise it is 8 wide and made of squares of four, which local memory serves fastest.
 */
INLINE Seat find_seat(void) {
    const uint wide = LEAST(TENSOR ? 4 : ZERO_SKIP ? 32 : 8, ACROSS);
    const uint high = !TENSOR && !ZERO_SKIP && DOWN > 1 && ACROSS > 1 ? 2 : 1;
    const uint item = get_local_id(0) % ABREAST, rest = item / (2 * high) * 2 + item % 2;
    const Seat seat = {rest / wide % (DOWN / high) * high + item / 2 % high,
                       rest / (wide * DOWN / high) * wide + rest % wide};
    return seat;
}

INLINE void load_filters(float weights[FILTERS], const __local float *stage, uint term, uint down) {
    UNROLLED (run, FILTERS / FILTER_RUN)
        load_local(weights + run * FILTER_RUN,
                   stage + term * WEIGHT_PITCH + nth_filter(down, run * FILTER_RUN), FILTER_RUN,
                   FILTER_RUN);
}

/* Loads `count` of a seat's pixels from its `first` on, for `terms` that lie `spacing` apart. */
INLINE void load_pixels(float values[4][PIXELS], const __local float *stage, uint term, uint terms,
                        uint spacing, uint across, uint first, uint count) {
    const __local float *pixels = stage + STAGE_WEIGHTS;
    UNROLLED (run, count / PIXEL_RUN) {
        const uint pixel = nth_pixel(across, run * PIXEL_RUN) + first * ACROSS;
        float along[4];
        if (NHWC)
            load_local(along, pixels + pixel * PIXEL_PITCH + term, terms, terms);
        UNROLLED (t, terms)
            if (NHWC)
                values[t][run] = along[t];
            else
                load_local(values[t] + run * PIXEL_RUN,
                           pixels + (term + t * spacing) * PIXEL_PITCH + pixel, PIXEL_RUN,
                           PIXEL_RUN);
    }
}

#if TENSOR
INLINE uint to_tf32(float value) {
    uint bits;
    __asm__("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
    return bits;
}

/* A warp multiplies 16 filters by 8 pixels over 8 terms. Each lane gets the sums of two filters and
 * two pixels. It brings two terms, of its own filters and of one pixel that another lane sums. */
INLINE void add_stage(float *sums, const __local float *stage, Seat seat, uint slice) {
    const uint spacing = NHWC ? 1 : 4, row = seat.down % 8, column = seat.across % 4;
    UNROLLED (eight, DEPTH / 8) {
        const uint term = slice * DEPTH + eight * 8 + (NHWC ? 2 * column : column);
        float weights[2][FILTERS], values[4][PIXELS];
        UNROLLED (t, 2)
            load_filters(weights[t], stage, term + t * spacing, seat.down);
        load_pixels(values, stage, term, 2, spacing, seat.across - column + row / 2,
                    row % 2 * (PIXELS / 2), PIXELS / 2);
        UNROLLED (p, PIXELS / 2) {
            const uint first = to_tf32(values[0][p]), second = to_tf32(values[1][p]);
            UNROLLED (pair, FILTERS / 2) {
                const uint f = 2 * pair, q = p + PIXELS / 2;
                __asm__ volatile("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
                                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                                 : "+f"(sums[SUM_AT(f, p)]), "+f"(sums[SUM_AT(f, q)]),
                                   "+f"(sums[SUM_AT(f + 1, p)]), "+f"(sums[SUM_AT(f + 1, q)])
                                 : "r"(as_uint(weights[0][f])), "r"(as_uint(weights[0][f + 1])),
                                   "r"(as_uint(weights[1][f])), "r"(as_uint(weights[1][f + 1])),
                                   "r"(first), "r"(second));
            }
        }
    }
}
#else
INLINE void add_stage(float *sums, const __local float *stage, Seat seat, uint slice) {
    const uint terms = NHWC ? 4 : 1; /* that one load of a pixel brings */
    UNROLLED (turn, DEPTH / terms) {
        const uint term = slice * DEPTH + turn * terms;
        float values[4][PIXELS];
        load_pixels(values, stage, term, terms, 1, seat.across, 0, PIXELS);
        UNROLLED (t, terms) {
            float weights[FILTERS];
            load_filters(weights, stage, term + t, seat.down);
            UNROLLED (f, FILTERS)
                if (!ZERO_SKIP || weights[f] != 0)
                    UNROLLED (p, PIXELS)
                        sums[SUM_AT(f, p)] = fma(weights[f], values[t][p], sums[SUM_AT(f, p)]);
        }
    }
}
#endif
