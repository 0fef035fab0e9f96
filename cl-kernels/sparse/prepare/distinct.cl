/* Finding the distinct items, where they are few: values, or with `offsets` the rows' patterns. A
 * pattern is a row's columns, counted from its diagonal. */

typedef struct Items {
    const __global uint *offsets, *data;
    uint words;
} Items;

/* A table that is a quarter full has no longer runs. */
#define MAX_PROBES 32

INLINE uint slot_for(Items items, uint item) {
    const ulong golden = 0x9e3779b97f4a7c15UL;
    ulong hash = items.offsets ? 0 : value_at(items.data, items.words, item);
    if (items.offsets)
        for (uint i = items.offsets[item]; i < items.offsets[item + 1]; i++)
            hash = (hash + (items.data[i] - item) + 1) * golden;
    hash = (hash ^ hash >> 32) * golden;
    return (uint)((hash ^ hash >> 32) * golden >> 48) % RF_DISTINCT_SLOTS;
}

INLINE bool are_alike(Items items, uint a, uint b) {
    if (!items.offsets)
        return value_at(items.data, items.words, a) == value_at(items.data, items.words, b);
    const uint length = items.offsets[a + 1] - items.offsets[a];
    if (length != items.offsets[b + 1] - items.offsets[b])
        return false;
    const __global uint *of_a = items.data + items.offsets[a];
    const __global uint *of_b = items.data + items.offsets[b];
    uint difference = 0;
    for (uint k = 0; k < length; k++)
        difference |= (of_a[k] - a) ^ (of_b[k] - b);
    return difference == 0;
}

/* RF_NONE if the table has nothing like it. */
INLINE uint code_of(const __global rf_distinct *table, Items items, uint item) {
    uint slot = slot_for(items, item);
    for (; table->slots[slot]; slot = (slot + 1) % RF_DISTINCT_SLOTS)
        if (are_alike(items, table->slots[slot] - 1, item))
            return table->codes[slot];
    return RF_NONE;
}

/* False if there are too many. */
INLINE bool insert(__global rf_distinct *table, Items items, uint item) {
    const uint home = slot_for(items, item);
    for (uint probe = 0; probe < MAX_PROBES; probe++) {
        const uint slot = (home + probe) % RF_DISTINCT_SLOTS;
        const uint holder = atomic_cmpxchg(&table->slots[slot], 0u, item + 1);
        if (holder == 0) {
            const uint code = table->codes[slot] = atomic_inc(&table->count);
            if (code < RF_MAX_DISTINCT)
                table->items[code] = item;
            return code < RF_MAX_DISTINCT;
        }
        if (are_alike(items, holder - 1, item))
            return true;
    }
    atomic_max(&table->count, RF_MAX_DISTINCT + 1u);
    return false;
}

/* `known` is NULL, or the table after a sample: what it holds needs no atomics. */
__kernel void collect_distinct(__global rf_distinct *table, const __global rf_distinct *known,
                               const __global uint *offsets, const __global uint *data, uint count,
                               uint stride, uint words) {
    const Items items = {offsets, data, words};
    FOR_ITEMS (i, count)
        if ((!known || code_of(known, items, i * stride) == RF_NONE) &&
            !insert(table, items, i * stride))
            return;
}
