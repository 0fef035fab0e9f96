/* Cutting rows into pieces, and pieces into slices. */

INLINE uint length_of(const __global uint *offsets, rf_shape shape, uint row) {
    const __global uint *top = offsets + row * shape.block;
    return (top[1] - top[0]) / shape.block;
}

/* The logarithm of a row's team; for a giant, one more than a tile's. */
INLINE uint rank_of(rf_shape shape, uint length) {
    return min(log2_up((length + shape.depth - 1) / shape.depth), log2_up(shape.tile) + 1);
}

/* Within a window of rows, those with the longest pieces come first. */
__kernel void key_by_steps(__global uint *keys, const __global rf_shape *shape,
                           const __global uint *offsets, uint rows, uint window_bits, uint most) {
    FOR_ITEMS (row, rows) {
        const uint length = length_of(offsets, *shape, row), team = 1u << rank_of(*shape, length);
        keys[row] =
            (row >> window_bits) * (most + 1) + most - min((length + team - 1) / team, most);
    }
}

/* With the largest first, every team is aligned to its size. */
__kernel void key_by_team(__global uint *keys, const __global rf_shape *shape,
                          const __global uint *offsets, uint rows) {
    FOR_ITEMS (row, rows)
        keys[row] = RF_MAX_TILE_BITS + 1 - rank_of(*shape, length_of(offsets, *shape, row));
}

__kernel void count_pieces(__global uint *counts, const __global rf_shape *shape,
                           const __global uint *offsets, const __global uint *order, uint rows) {
    const uint tile = shape->tile, tile_entries = tile * shape->depth;
    FOR_ITEMS (i, rows) {
        const uint length = length_of(offsets, *shape, order[i]);
        counts[i] = length > tile_entries ? (length + tile_entries - 1) / tile_entries * tile
                                          : 1u << rank_of(*shape, length);
    }
}

/* `found` starts as a copy of the shape. */
__kernel void find_teams(__global rf_shape *found, const __global rf_shape *shape,
                         const __global uint *offsets, const __global uint *order,
                         const __global uint *starts, uint rows) {
    FOR_ITEMS (i, rows) {
        const bool is_last = i + 1 == rows;
        const uint rank = rank_of(*shape, length_of(offsets, *shape, order[i]));
        const uint next = is_last ? 0 : rank_of(*shape, length_of(offsets, *shape, order[i + 1]));
        for (uint ended = next; ended < rank; ended++) {
            if (1u << ended < shape->tile) {
                found->pieces.in_teams[ended] = starts[i + 1];
            } else {
                found->pieces.of_giants = starts[i + 1];
                found->giants = i + 1;
            }
        }
        if (is_last)
            found->pieces.count = starts[rows];
    }
}

__kernel void assign_pieces(__global uint *owners, const __global uint *starts,
                            const __global uint *order, uint pieces, uint rows) {
    FOR_ITEMS (piece, pieces)
        owners[piece] = order[count_below(starts, 0, rows, piece + 1) - 1];
}

/* The kernels that read the partition take these buffers first. */
#define PARTITION                                                                                 \
    const __global rf_shape *shape_at, const __global uint *offsets, const __global uint *owners, \
        const __global uint *giant_starts
#define PIECE(index) piece_at(*shape_at, offsets, owners, giant_starts, index)

/* Its entries are so many of its row's, `stride` apart. */
typedef struct Piece {
    uint row, first, stride, steps;
} Piece;

INLINE Piece piece_at(rf_shape shape, const __global uint *offsets, const __global uint *owners,
                      const __global uint *giant_starts, uint index) {
    Piece piece = {0, 0, 1, 0};
    if (index >= shape.pieces.count)
        return piece;
    piece.row = in_order(owners, index);
    uint length = length_of(offsets, shape, piece.row);
    piece.stride = min(1u << rank_of(shape, length), shape.tile);
    const uint member = index % piece.stride;
    if (index < shape.pieces.of_giants) {
        const uint giant = count_below(giant_starts, 0, shape.giants, index + 1) - 1;
        piece.first = (index - member - giant_starts[giant]) * shape.depth;
        length = min(length - piece.first, shape.tile * shape.depth);
    }
    piece.first += member;
    piece.steps = (length + piece.stride - 1 - member) / piece.stride;
    return piece;
}

/* In the CSR arrays: the first entry of that line of a step's block. */
INLINE uint entry_of(const __global uint *offsets, uint block, Piece piece, uint step, uint line) {
    return offsets[piece.row * block + line] + (piece.first + step * piece.stride) * block;
}

/* A slice has two words: its greatest column, and the complement of its least. */
__kernel void bound_slices(PARTITION, __global uint *bounds, const __global uint *columns,
                           uint pieces) {
    const uint block = shape_at->block;
    FOR_ITEMS (index, pieces) {
        const Piece piece = PIECE(index);
        uint high = 0, low = RF_NONE;
        for (uint step = 0; step < piece.steps; step++) {
            const uint column = columns[entry_of(offsets, block, piece, step, 0)];
            high = max(high, column);
            low = min(low, column);
        }
        atomic_max(&bounds[index / shape_at->height * 2], high / block);
        atomic_max(&bounds[index / shape_at->height * 2 + 1], ~(low / block));
    }
}

/* It leaves sizes in place of the starts. Without `bounds`, any narrow columns count from 0. */
__kernel void size_slices(PARTITION, __global rf_slice *slices, const __global uint *bounds,
                          uint count) {
    const uint height = shape_at->height, width = shape_at->width;
    FOR_ITEMS (s, count) {
        uint steps = shape_at->pieces.even_steps;
        for (uint lane = 0; lane < height && !shape_at->pieces.even_steps; lane++)
            steps = max(steps, (PIECE(s * height + lane).steps + width - 1) / width * width);
        uint base = shape_at->column_coding == RF_NARROW ? 0 : RF_NONE;
        if (bounds && steps > 0)
            base =
                bounds[2 * s] - ~bounds[2 * s + 1] < RF_NARROW_NONE ? ~bounds[2 * s + 1] : RF_NONE;
        const rf_slice slice = {steps, base == RF_NONE ? 2 * steps : steps, base, steps};
        slices[s] = slice;
    }
}

__kernel void weigh_tiles(__global uint *weights, const __global rf_slice *slices, uint tiles,
                          uint slices_each) {
    FOR_ITEMS (tile, tiles)
        weights[tile] = slices[(tile + 1) * slices_each].value_start -
                        slices[tile * slices_each].value_start + RF_SLICE_OVERHEAD * slices_each;
}
