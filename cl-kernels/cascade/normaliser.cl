/* A Haar window's normaliser: (float)(1 / sqrt((double)spread)) to the bit, with no f64 and no
 * correctly rounded square root or division. */

/* Repeats the three roundings in integers. For 0 < spread < 2^48. */
static __attribute__((noinline)) float normaliser_in_integers(ulong spread) {
    const int scale = (int)(clz(spread) - 10) / 2;
    const ulong scaled = spread << 2 * scale; /* in [2^52, 2^54) */

    ulong root = 0;
    ulong rest = 0;
#pragma unroll 1
    for (int place = 52; place > -56; place -= 2) {
        rest = rest << 2 | (place >= 0 ? scaled >> place & 3 : 0);
        const bool fits = rest > root << 2;
        rest -= fits ? root << 2 | 1 : 0;
        root = root << 1 | fits;
    }
    root = (root + 1) >> 1; /* to 53 bits; neither a root nor its inverse can tie */

    ulong inverse = 0;
    rest = 1ul << 52;
#pragma unroll 1
    for (int bit = 0; bit < 55; bit++, rest <<= 1) {
        const bool fits = rest >= root;
        rest -= fits ? root : 0;
        inverse = inverse << 1 | fits;
    }
    inverse = (inverse + 1) >> 1;

    const uint narrow = (inverse + (1 << 28) - 1 + (inverse >> 29 & 1)) >> 29; /* ties to even */
    return (float)narrow * as_float((127 + scale - 50) << 23);
}

/* 0 where the spread is under `least`, which must be 1 or more. */
INLINE floatv normaliser_of(longv spread, long least) {
    const floatv high = convert_floatv(convert_intv(spread >> 24)) * 0x1p24f;
    const floatv low = convert_floatv(convert_intv(spread & 0xffffff));
    const maskv wanted = convert_intv((spread - least) >> 32) >= 0;

    /* One Newton step in pairs of floats leaves a relative error under 2^-41. */
    const floatv v = high + low;
    const floatv v_error = low - (v - high);
    const floatv y = rsqrt(v);
    const floatv y2 = y * y;
    const floatv residual = fma(-v, y2, (floatv)1) - (v * fma(y, y, -y2) + v_error * y2);
    const floatv correction = 0.5f * y * residual;

    /* That settles the rounding, but for about one value in 40,000 that lies next to a tie. */
    const floatv margin = y * 0x1p-40f;
    INDEXED(float) result = {y + (correction - margin)};
    const uint unsettled = lane_bits(wanted && result.all != y + (correction + margin));
    if (unsettled) {
        const INDEXED(long) spreads = {spread};
        for (uint lane = 0; lane < LANES; lane++)
            if (unsettled >> lane & 1)
                result.lane[lane] = normaliser_in_integers(spreads.lane[lane]);
    }
    return wanted ? result.all : (floatv)0;
}
