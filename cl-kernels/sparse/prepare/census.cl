/* The lengths of rows, dense blocks, and the columns that are read most. */

/* It takes a row's first and last column for its least and greatest, which is only a guide. */
__kernel void survey_rows(__global rf_row_survey *survey, const __global uint *offsets,
                          const __global uint *columns, uint bundles, uint rows) {
    rf_row_survey own = {0};
    FOR_ITEMS (bundle, bundles) {
        const uint first = bundle * RF_BUNDLE, end = min(first + RF_BUNDLE, rows);
        uint steps = 0, low = RF_NONE, high = 0;
        for (uint row = first; row < end; row++) {
            const uint start = offsets[row], length = offsets[row + 1] - start;
            own.rows[log2_up(length)]++;
            own.entries[log2_up(length)] += length;
            steps = max(steps, length);
            if (length > 0) {
                low = min(low, columns[start]);
                high = max(high, columns[start + length - 1]);
            }
        }
        own.longest = max(own.longest, steps);
        own.bundle_steps += steps;
        if (abs((int)(high - low)) >= RF_NARROW_NONE)
            own.far_entries += offsets[end] - offsets[first];
    }
    atomic_max(&survey->longest, own.longest);
    atomic_add(&survey->bundle_steps, own.bundle_steps);
    atomic_add(&survey->far_entries, own.far_entries);
    for (uint c = 0; c <= log2_up(own.longest); c++) {
        if (own.rows[c] > 0) {
            atomic_add(&survey->rows[c], own.rows[c]);
            atomic_add(&survey->entries[c], own.entries[c]);
        }
    }
}

INLINE bool is_in_blocks(const __global uint *offsets, const __global uint *columns, uint row,
                         uint block) {
    const uint start = offsets[row], length = offsets[row + 1] - start;
    const __global uint *top = offsets + row / block * block;
    bool fits = length % block == 0 && length == top[1] - top[0];
    for (uint k = 0; fits && k < length; k += block) {
        const uint left = columns[top[0] + k] / block * block;
        for (uint j = 0; j < block; j++)
            fits &= columns[start + k + j] == left + j;
    }
    return fits;
}

/* It sets the bit of this size of block, if a row does not fit it. */
__kernel void check_blocks(__global uint *misfits, const __global uint *offsets,
                           const __global uint *columns, uint rows, uint block) {
    FOR_ITEMS (row, rows) {
        if (!is_in_blocks(offsets, columns, row, block)) {
            atomic_or(misfits, 1u << block);
            return;
        }
    }
}

__kernel void count_columns(__global uint *counts, const __global uint *columns, uint samples,
                            uint stride) {
    FOR_ITEMS (i, samples)
        atomic_inc(&counts[columns[i * stride]]);
}

__kernel void key_by_rarity(__global uint *keys, const __global uint *counts, uint columns,
                            uint most) {
    FOR_ITEMS (column, columns)
        keys[column] = most - min(counts[column], most);
}
