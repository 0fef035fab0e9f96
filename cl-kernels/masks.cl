/* Work across the lanes of lanes.cl.
 *
 * A comparison gives a `maskv`. True is 1 in a scalar and -1 in a vector, so masks are only for
 * `?:`, `&&`, `||`, `!` and the functions here. */

typedef intv maskv;

#if LANES == 1
#define LANE_INDEX 0u
#elif LANES == 4
#define LANE_INDEX ((uint4)(0, 1, 2, 3))
#elif LANES == 8
#define LANE_INDEX ((uint8)(0, 1, 2, 3, 4, 5, 6, 7))
#elif LANES == 16
#define LANE_INDEX ((uint16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#endif

INLINE uint lane_of(uintv value, uint lane) {
    const INDEXED(uint) lanes = {value};
    return lanes.lane[lane];
}

/* Bit i is set where lane i is true. */
INLINE uint lane_bits(maskv mask) {
    const uintv bits = mask ? (uintv)1 << LANE_INDEX : (uintv)0;
#if LANES == 1
    return bits;
#else
#if LANES == 16
    const uint4 four = bits.lo.lo | bits.lo.hi | bits.hi.lo | bits.hi.hi;
#elif LANES == 8
    const uint4 four = bits.lo | bits.hi;
#else
    const uint4 four = bits;
#endif
    const uint2 two = four.lo | four.hi;
    return two.x | two.y;
#endif
}

/* Each lane plus all before it. */
INLINE uintv running_sum(uintv v) {
#if LANES == 4
    v += (uint4)(0, v.s012);
    v += (uint4)((uint2)0, v.lo);
#elif LANES == 8
    v += (uint8)(0, v.lo, v.s456);
    v += (uint8)((uint2)0, v.lo, v.s45);
    v += (uint8)((uint4)0, v.lo);
#elif LANES == 16
    v += (uint16)(0, v.lo, v.s89ab, v.scde);
    v += (uint16)((uint2)0, v.lo, v.s89ab, v.scd);
    v += (uint16)((uint4)0, v.lo, v.s89ab);
    v += (uint16)((uint8)0, v.lo);
#endif
    return v;
}
