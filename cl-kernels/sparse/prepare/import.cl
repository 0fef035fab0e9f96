/* From the caller's arrays to checked CSR with 32-bit indices. */

INLINE long index_at(const __global uint *indices, uint words, uint i) {
    return words == 2 ? ((const __global long *)indices)[i] : (int)indices[i];
}

/* `narrowed` may be NULL. */
__kernel void check_indices(__global rf_faults *faults, __global uint *narrowed,
                            const __global uint *indices, uint count, uint words, uint limit) {
    uint outside = 0, fall = 0;
    FOR_ITEMS (i, count) {
        const long index = index_at(indices, words, i);
        outside = max(outside, (ulong)index >= limit ? ~i : 0);
        fall = max(fall, index < index_at(indices, words, i - (i > 0)) ? ~i : 0);
        if (narrowed)
            narrowed[i] = (uint)index;
    }
    if (outside)
        atomic_max(&faults->outside, outside);
    if (fall)
        atomic_max(&faults->fall, fall);
}

__kernel void rows_from_offsets(__global uint *rows, const __global uint *offsets, uint entries,
                                uint row_count) {
    uint next = 0;
    FOR_ITEMS (i, entries) {
        if (i >= offsets[next])
            next = count_below(offsets, 0, row_count, i + 1);
        rows[i] = next - 1;
    }
}

__kernel void offsets_from_rows(__global uint *offsets, const __global uint *rows,
                                const __global uint *order, uint count, uint entries) {
    FOR_ITEMS (row, count)
        offsets[row] = count_below(rows, order, entries, row);
}
