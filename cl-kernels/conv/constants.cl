/* The terms of sparse.cl, with the weights in the code. The host writes a unit for each step, slice
 * and block of filters: it loads each input that a weight needs, once, and adds its terms. */

INLINE void add_terms(float *sums, const __local float *stage, const uint corners[PIXELS],
                      uint share, uint unit) {
#ifdef __CUDACC__
    /* The compiler's time would grow with the square of the statements, so all are one. */
    __asm__ volatile(UNITS_IN_PTX
                     : SUM_OPERANDS(sums)
                     : "r"(unit), CORNER_OPERANDS(LOCAL_ADDRESS(stage), corners)
                     : "memory");
#else
#define READ(distance)   \
    UNROLLED (p, PIXELS) \
        inputs[p] = stage[corners[p] + (distance)];
#define TERM(filter, bits) \
    UNROLLED (p, PIXELS)   \
        sums[p * FILTERS + (filter)] = fma(inputs[p], as_float(bits), sums[p * FILTERS + (filter)]);
    float inputs[PIXELS];
    switch (unit) { UNITS }
#endif
}
