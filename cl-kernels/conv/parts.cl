/* A product's long sums are made in parts of PLAIN_STEPS steps. A part's total is seldom used: two
 * copies, taken in turn, stay out of the registers. */

#define SUMS (ROUNDS * FILTERS * PIXELS)
#define IS_LONG (!TENSOR && STEPS > PLAIN_STEPS)

/* If a part starts at this step, sets the one before it aside. */
INLINE void start_part(float earlier[2][SUMS], float *sums, uint step) {
    const uint part = step / PLAIN_STEPS;
    if (!IS_LONG || step % PLAIN_STEPS != 0 || step == 0)
        return;
    float *total = earlier[part % 2];
    if (part == 1) {
        UNROLLED (i, SUMS)
            total[i] = sums[i], sums[i] = 0;
        return;
    }
    UNROLLED (i, SUMS) {
        const float before = earlier[(part - 1) % 2][i], after = before + sums[i];
        total[i] = after;
        sums[i] = STEPS > PLAIN_PARTS * PLAIN_STEPS ? LOST(before, sums[i], after) : 0;
    }
}

INLINE void add_up_parts(float earlier[2][SUMS], float *sums) {
    if (IS_LONG)
        UNROLLED (i, SUMS)
            sums[i] += earlier[(STEPS - 1) / PLAIN_STEPS % 2][i];
}
