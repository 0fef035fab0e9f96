/* The arguments of every kernel of a product. Each format leaves NULL what it has no use for. */

#define READ(type, name) const __global type *name /* not `restrict`: see overlap.cl */

#define PRODUCT                                                                      \
    READ(real, x), __global real *y, real alpha, real beta, uint rows, uint vectors, \
        READ(uchar, values), READ(real, dictionary), __global real *partials,        \
        __global real *hot_x, FORMAT

#if IS_MERGED
#define FORMAT                                                                          \
    rf_pieces pieces, READ(rf_slice, slices), READ(uint, owners), READ(uchar, columns), \
        READ(uint, patterns), READ(uint, giant_starts), READ(uint, hot_columns),        \
        READ(uint, schedule), uint giants
#else
#define FORMAT READ(uint, offsets), READ(uint, columns), READ(uint, tile_rows), uint tiles
#endif

/* With a beta of 0, y may hold anything. */
#define UPDATE(y, sum) ((y) = beta == 0 ? alpha * (sum) : alpha * (sum) + beta * (y))

/* The most terms that are added plainly: see LongSum. */
#define SHORT_SUM 64u

#if SPREAD == 1
typedef real Spread;
#else
typedef JOIN(REAL, SPREAD) Spread; /* neighbouring columns of a dense x or y */
#endif
