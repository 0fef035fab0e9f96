/* The terms of sparse.cl, from lists in the stage: one for each slice and filter of the tile.
 *
 * The stage starts with each list's head. Its entries come in aligned pairs, each an input's
 * distance from the corner, in bytes, and a weight. */

INLINE void add_entry(float *sums, const __local float *stage, const uint corners[PIXELS],
                      float distance, float weight) {
    const __local char *inputs = (const __local char *)stage + as_uint(distance);
    UNROLLED (p, PIXELS)
        sums[p * FILTERS] =
            fma(*(const __local float *)(inputs + 4 * corners[p]), weight, sums[p * FILTERS]);
}

/* `share` numbers the tile's blocks of filters, slice by slice. */
INLINE void add_terms(float *sums, const __local float *stage, const uint corners[PIXELS],
                      uint share, uint unit) {
    UNROLLED (f, FILTERS) {
        const uint head = as_uint(stage[share * FILTERS + f]), count = RF_LIST_COUNT(head);
        const __local float4 *pair = (const __local float4 *)stage + RF_LIST_START(head);
        _Pragma("unroll 2") for (const __local float4 *end = pair + count / 2; pair < end; pair++) {
            const float4 entries = *pair;
            add_entry(sums + f, stage, corners, entries.x, entries.y);
            add_entry(sums + f, stage, corners, entries.z, entries.w);
        }
        if (count % 2) {
            const float2 entry = *(const __local float2 *)pair;
            add_entry(sums + f, stage, corners, entry.x, entry.y);
        }
    }
}
