/* CSR by merge path (Merrill and Garland, 2016). The path takes a step for each entry and for each
 * end of a row. Every group gets a tile of it, and every work-item DEPTH steps. */

#define PATH_TILE (GROUP * DEPTH)

/* The rows that end within the first `steps` of a path. `ends` counts the entries before each. */
#define ROWS_WITHIN(found, steps, ends, row_count)           \
    uint found = 0;                                          \
    for (uint high = min(steps, row_count); found < high;) { \
        const uint middle = found + (high - found) / 2;      \
        if (ends[middle] + middle < (steps))                 \
            found = middle + 1;                              \
        else                                                 \
            high = middle;                                   \
    }

/* Once, at planning. */
KERNEL_FOR(GROUP)
void cut_path(__global uint *tile_rows, READ(uint, offsets), uint tiles, uint rows) {
    const uint tile = get_global_id(0);
    if (tile > tiles)
        return;
    const __global uint *ends = offsets + 1;
    ROWS_WITHIN(found, tile * PATH_TILE, ends, rows)
    tile_rows[tile] = found;
}

KERNEL_FOR(GROUP) void multiply(PRODUCT) {
    __local real terms[PATH_TILE], carries[GROUP];
    __local uint ends[PATH_TILE + 1], carry_rows[GROUP];
    const uint tile = get_group_id(0), item = get_local_id(0);
    const uint first_row = tile_rows[tile], row_count = tile_rows[tile + 1] - first_row;
    const uint first = tile * PATH_TILE - first_row;
    const uint count = min(PATH_TILE - row_count, offsets[rows] - first);
    await_earlier_launches();

    UNROLLED (turn, DEPTH) {
        const uint i = turn * GROUP + item;
        if (i < count)
            terms[i] = ((const __global real *)values)[first + i] * x[columns[first + i]];
    }
    for (uint i = item; i <= row_count; i += GROUP)
        ends[i] = i < row_count ? offsets[first_row + i + 1] - first : RF_NONE;
    group_barrier(CLK_LOCAL_MEM_FENCE);

    /* The first row that a work-item ends may have begun with earlier ones. */
    ROWS_WITHIN(own_row, item * DEPTH, ends, row_count)
    uint row = own_row, entry = item * DEPTH - own_row;
    real sum = 0, head = 0;
    for (uint step = 0; step < DEPTH; step++) {
        if (entry < ends[row]) {
            sum += entry < count ? terms[entry] : 0;
            entry++;
        } else {
            if (row == own_row)
                head = sum;
            else
                UPDATE(y[first_row + row], sum);
            sum = 0;
            row++;
        }
    }

    /* A prefix sum of what is left over, within each row. */
    carry_rows[item] = row;
    carries[item] = sum;
    group_barrier(CLK_LOCAL_MEM_FENCE);
    for (uint distance = 1; distance < GROUP; distance *= 2) {
        if (item >= distance && carry_rows[item - distance] == row)
            sum += carries[item - distance];
        group_barrier(CLK_LOCAL_MEM_FENCE);
        carries[item] = sum;
        group_barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (row > own_row)
        UPDATE(y[first_row + own_row], head + (item > 0 ? carries[item - 1] : 0));
    if (item == GROUP - 1)
        partials[tile] = sum;
}

/* The last tile that leaves a row unfinished adds what all of them carry. */
KERNEL_FOR(GROUP) void add_partials(PRODUCT) {
    const uint last = get_global_id(0);
    await_earlier_launches();

    if (last + 1 >= tiles)
        return;
    const uint row = tile_rows[last + 1];
    if (row == tile_rows[last + 2] || offsets[row] + row == (last + 1) * PATH_TILE)
        return;
    LongSum total = {0, 0};
    for (uint tile = (offsets[row] + row) / PATH_TILE; tile <= last; tile++)
        total = add_to(total, partials[tile]);
    y[row] += alpha * total.sum;
}
