/* What the kernels that prepare a matrix share. None of them has a barrier, or needs any size of
 * group. Each takes its buffers, then the count of its items, and then other numbers. */

#if BY_RANGES /* a CPU's core goes through neighbouring items */
#define RANGE_START(count, item) ((uint)((ulong)(count) * (item) / get_global_size(0)))
#define FOR_ITEMS(i, count)                                       \
    for (uint i = RANGE_START(count, get_global_id(0)),           \
              i##_end = RANGE_START(count, get_global_id(0) + 1); \
         i < i##_end; i++)
#else
#define FOR_ITEMS(i, count) for (uint i = get_global_id(0); i < (count); i += get_global_size(0))
#endif

/* An order that is NULL leaves all in place. */
INLINE uint in_order(const __global uint *order, uint i) {
    return order ? order[i] : i;
}

/* Of `count` numbers that rise in that order. */
INLINE uint count_below(const __global uint *numbers, const __global uint *order, uint count,
                        uint limit) {
    uint low = 0;
    for (uint high = count; low < high;) {
        const uint middle = low + (high - low) / 2;
        if (numbers[in_order(order, middle)] < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

INLINE uint log2_up(uint number) {
    return number > 1 ? 32 - clz(number - 1) : 0;
}

/* Values are only moved and compared here, as the bits of one or two words. Without any, all are
 * 1. */
INLINE ulong value_at(const __global uint *values, uint words, uint i) {
    if (!values)
        return words == 2 ? 0x3ff0000000000000UL : 0x3f800000UL;
    return words == 2 ? ((const __global ulong *)values)[i] : values[i];
}

INLINE void put_value(__global uint *values, uint words, size_t i, ulong bits) {
    if (words == 2)
        ((__global ulong *)values)[i] = bits;
    else
        values[i] = (uint)bits;
}

__kernel void gather(__global uint *to, const __global uint *from, const __global uint *order,
                     uint count) {
    FOR_ITEMS (i, count)
        to[i] = from[in_order(order, i)];
}

__kernel void gather_values(__global uint *to, const __global uint *values,
                            const __global uint *order, uint count, uint words) {
    FOR_ITEMS (i, count)
        put_value(to, words, i, value_at(values, words, in_order(order, i)));
}
