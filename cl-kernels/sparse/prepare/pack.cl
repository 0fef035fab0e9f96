/* Writing columns and values into slices. */

/* From the start of a slice, where each step has `cells` numbers for each piece. */
INLINE uint slot_of(rf_shape shape, uint index, uint step, uint cell, uint cells) {
    const uint within = step & (shape.width - 1), lane = index & (shape.height - 1);
    return (step - within) * cells * shape.height + (cell * shape.height + lane) * shape.width +
           within;
}

__kernel void mark_hot(__global uint *places, const __global uint *hot_columns, uint count) {
    FOR_ITEMS (i, count)
        places[hot_columns[i]] = RF_HOT + i;
}

/* `hot_places` is NULL, or 0 for all but the hot columns. */
__kernel void pack_columns(PARTITION, __global ushort *packed, const __global rf_slice *slices,
                           const __global uint *columns, const __global uint *hot_places,
                           uint pieces) {
    const rf_shape shape = *shape_at;
    FOR_ITEMS (index, pieces) {
        const Piece piece = PIECE(index);
        const rf_slice slice = slices[index / shape.height];
        __global ushort *start = packed + (size_t)slice.column_start * shape.height;
        for (uint step = 0; step < slice.steps; step++) {
            uint column = RF_NONE;
            if (step < piece.steps) {
                column = columns[entry_of(offsets, shape.block, piece, step, 0)];
                column = shape.block > 1 ? column / shape.block
                         : hot_places    ? max(column, hot_places[column])
                                         : column;
            }
            const uint slot = slot_of(shape, index, step, 0, 1);
            if (slice.base == RF_NONE)
                ((__global uint *)start)[slot] = column;
            else
                start[slot] = (ushort)(column == RF_NONE ? RF_NARROW_NONE : column - slice.base);
        }
    }
}

/* The pieces that only fill a tile get an empty pattern, which follows the others. */
__kernel void pack_pattern_codes(PARTITION, __global uchar *codes,
                                 const __global rf_distinct *patterns, const __global uint *columns,
                                 uint pieces) {
    const Items rows = {offsets, columns, 1};
    FOR_ITEMS (index, pieces)
        codes[index] = (uchar)(index < shape_at->pieces.count
                                   ? code_of(patterns, rows, in_order(owners, index))
                                   : patterns->count);
}

__kernel void write_patterns(__global uint *table, const __global rf_distinct *patterns,
                             const __global uint *offsets, const __global uint *columns, uint count,
                             uint steps) {
    FOR_ITEMS (i, count) {
        table[i] = RF_PATTERN_END;
        if (i / steps < patterns->count) {
            const uint row = patterns->items[i / steps], entry = offsets[row] + i % steps;
            if (entry < offsets[row + 1])
                table[i] = columns[entry] - row;
        }
    }
}

/* With a `dictionary`, it writes a byte for each value. */
__kernel void pack_values(PARTITION, __global uint *packed, const __global rf_slice *slices,
                          const __global uint *values, const __global uint *order,
                          const __global rf_distinct *dictionary, uint pieces, uint words) {
    const rf_shape shape = *shape_at;
    const uint block = shape.block, cells = block * block;
    const Items items = {0, values, words};
    FOR_ITEMS (index, pieces) {
        const Piece piece = PIECE(index);
        const rf_slice slice = slices[index / shape.height];
        const size_t start = (size_t)slice.value_start * cells * shape.height;
        for (uint line = 0; line < block; line++) {
            for (uint step = 0; step < slice.steps; step++) {
                const bool holds = step < piece.steps;
                const uint first = holds ? entry_of(offsets, block, piece, step, line) : 0;
                for (uint j = 0; j < block; j++) {
                    const uint entry = holds ? in_order(order, first + j) : 0;
                    const size_t slot =
                        start + slot_of(shape, index, step, line * block + j, cells);
                    if (dictionary)
                        ((__global uchar *)packed)[slot] =
                            (uchar)(holds ? code_of(dictionary, items, entry) + 1 : 0);
                    else
                        put_value(packed, words, slot, holds ? value_at(values, words, entry) : 0);
                }
            }
        }
    }
}

/* The table starts with the 0 of padding. */
__kernel void write_dictionary(__global uint *table, const __global rf_distinct *dictionary,
                               const __global uint *values, uint count, uint words) {
    FOR_ITEMS (code, count)
        put_value(table, words, code + 1, value_at(values, words, dictionary->items[code]));
}
