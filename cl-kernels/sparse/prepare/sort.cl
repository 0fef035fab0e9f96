/* Prefix sums, and a stable radix sort. A work-item takes CHUNK neighbours one after the other. */

#define FOR_CHUNK(i, chunk, count) \
    for (uint i = (chunk) * CHUNK, i##_end = min(i + CHUNK, (count)); i < i##_end; i++)

/* The numbers are one field of records that are `stride` words long. */
__kernel void sum_chunks(__global uint *sums, const __global uint *records, uint chunks, uint count,
                         uint stride, uint field) {
    FOR_ITEMS (chunk, chunks) {
        uint sum = 0;
        FOR_CHUNK (i, chunk, count)
            sum += records[(size_t)i * stride + field];
        sums[chunk] = sum;
    }
}

__kernel void scan_chunks(const __global uint *starts, __global uint *records, uint chunks,
                          uint count, uint stride, uint field) {
    FOR_ITEMS (chunk, chunks) {
        uint sum = starts ? starts[chunk] : 0;
        FOR_CHUNK (i, chunk, count) {
            __global uint *number = records + (size_t)i * stride + field;
            const uint own = *number;
            *number = sum;
            sum += own;
        }
    }
}

#define DIGITS (1u << DIGIT_BITS)

__kernel void count_digits(__global uint *counts, const __global uint *keys,
                           const __global uint *order, uint chunks, uint count, uint shift) {
    FOR_ITEMS (chunk, chunks) {
        uint seen[DIGITS] = {0};
        FOR_CHUNK (i, chunk, count)
            seen[(keys[in_order(order, i)] >> shift) % DIGITS]++;
        for (uint digit = 0; digit < DIGITS; digit++)
            counts[digit * chunks + chunk] = seen[digit];
    }
}

__kernel void place_by_digit(__global uint *sorted, const __global uint *starts,
                             const __global uint *keys, const __global uint *order, uint chunks,
                             uint count, uint shift) {
    FOR_ITEMS (chunk, chunks) {
        uint next[DIGITS];
        for (uint digit = 0; digit < DIGITS; digit++)
            next[digit] = starts[digit * chunks + chunk];
        FOR_CHUNK (i, chunk, count) {
            const uint item = in_order(order, i);
            sorted[next[(keys[item] >> shift) % DIGITS]++] = item;
        }
    }
}
