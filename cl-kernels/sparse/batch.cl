/* Reading a piece in batches: BATCH loads of WIDTH steps each are under way before any is used.
 * With AHEAD, so is the next batch while one is multiplied. */

#define STEPS (BATCH * WIDTH)

/* Of a power of two of aligned bytes, in as few loads as there can be. */
INLINE void copy_words(uint *words, const __global uchar *from, uint bytes) {
    if (bytes == 1)
        words[0] = *from;
    if (bytes == 2)
        words[0] = *(const __global ushort *)from;
    if (bytes == 4)
        words[0] = *(const __global uint *)from;
    if (bytes == 8)
        vstore2(*(const __global uint2 *)from, 0, words);
    UNROLLED (i, bytes / 16)
        vstore4(((const __global uint4 *)from)[i], i, words);
}

/* The same for the matrix. With STREAM its bytes are the first to leave the caches, which
 * keeps x in them. */
INLINE void fetch(uint *words, const __global uchar *from, uint bytes) {
#if STREAM && HAS_PTX
    if (bytes == 1)
        __asm__ volatile("ld.global.cs.u8 %0, [%1];" : "=r"(words[0]) : "l"(from));
    if (bytes == 2)
        __asm__ volatile("ld.global.cs.u16 %0, [%1];" : "=r"(words[0]) : "l"(from));
    if (bytes == 4)
        __asm__ volatile("ld.global.cs.u32 %0, [%1];" : "=r"(words[0]) : "l"(from));
    if (bytes == 8)
        __asm__ volatile("ld.global.cs.v2.u32 {%0, %1}, [%2];"
                         : "=r"(words[0]), "=r"(words[1])
                         : "l"(from));
    UNROLLED (i, bytes / 16)
        __asm__ volatile("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
                         : "=r"(words[4 * i]), "=r"(words[4 * i + 1]), "=r"(words[4 * i + 2]),
                           "=r"(words[4 * i + 3])
                         : "l"(from + 16 * i));
#else
    copy_words(words, from, bytes);
#endif
}

/* A batch as it is stored. */
typedef struct Packed {
    uint columns[STEPS], values[BATCH][CELLS][WIDTH * REAL_WORDS];
} Packed;

/* Where a work-item reads. Its `columns` are those of its pattern, if it has one. */
typedef struct Reader {
    const __global uchar *columns, *values;
    const __global real *dictionary;
    uint steps, base;
} Reader;

INLINE bool is_narrow(rf_slice slice) {
    return COLUMNS == RF_NARROW && slice.base != RF_NONE;
}

INLINE Reader open_piece(rf_slice slice, uint lane, READ(uchar, columns), READ(uchar, values),
                         READ(real, dictionary)) {
    const uint column_bytes = is_narrow(slice) ? 2 : 4;
    const Reader reader = {columns + (size_t)slice.column_start * (HEIGHT * 2) +
                               lane * WIDTH * column_bytes,
                           values + (size_t)slice.value_start * (HEIGHT * CELLS * VALUE_BYTES) +
                               lane * WIDTH * VALUE_BYTES,
                           dictionary, slice.steps, slice.base};
    return reader;
}

/* Padding has the value 0, and no x must be read for it: that could be a NaN. */
typedef struct Batch {
    bool holds[STEPS];
    uint columns[STEPS];
    real values[STEPS][CELLS];
} Batch;

INLINE real value_in(const uint *words, uint i, bool holds, const __global real *dictionary) {
#if VALUES == RF_UNIFORM
    const real value = dictionary[1];
    return holds ? value : 0;
#elif VALUES == RF_DICTIONARY
    return dictionary[(uchar)(words[0] >> 8 * i)];
#elif REAL_WORDS == 2
    return as_double((uint2)(words[2 * i], words[2 * i + 1]));
#else
    return as_float(words[i]);
#endif
}

/* The first `sure` loads are known to lie within the piece. */
INLINE void fetch_batch(Packed *packed, Reader reader, uint step, uint column_bytes, uint sure) {
    UNROLLED (b, BATCH) {
        UNROLLED (w, WIDTH)
            packed->columns[b * WIDTH + w] = RF_NONE;
        UNROLLED (cell, CELLS)
            UNROLLED (w, WIDTH * REAL_WORDS)
                packed->values[b][cell][w] = 0;
        if (b >= sure && step + b * WIDTH >= reader.steps)
            continue;
        if (COLUMNS != RF_PATTERNS)
            fetch(packed->columns + b * WIDTH,
                  reader.columns + step * (HEIGHT * column_bytes) +
                      b * (WIDTH * HEIGHT * column_bytes),
                  WIDTH * column_bytes);
        UNROLLED (cell, CELLS)
            fetch(packed->values[b][cell],
                  reader.values + step * (CELLS * HEIGHT * VALUE_BYTES) +
                      (b * CELLS + cell) * (WIDTH * HEIGHT * VALUE_BYTES),
                  WIDTH * VALUE_BYTES);
    }
    if (COLUMNS == RF_PATTERNS && (sure || step < reader.steps))
        copy_words(packed->columns, reader.columns + 4 * step, 4 * STEPS);
}

/* Only with VALUES_CHANGE can an earlier launch still be writing the matrix. */
INLINE void start_reading(Packed *packed, Reader reader, uint column_bytes) {
    if (VALUES_CHANGE)
        await_earlier_launches();
    if (AHEAD)
        fetch_batch(packed, reader, 0, column_bytes, 0);
    if (!VALUES_CHANGE)
        await_earlier_launches();
}

INLINE void read_batch(Batch *batch, Packed *packed, Reader reader, uint step, uint column_bytes) {
    if (!AHEAD)
        fetch_batch(packed, reader, step, column_bytes, 1);
    UNROLLED (i, STEPS) {
        const uint w = i % WIDTH;
        const uint code = column_bytes == 2
                              ? (packed->columns[i - w + w / 2] >> w % 2 * 16) & 0xffff
                              : packed->columns[i];
        batch->holds[i] = code != (COLUMNS == RF_PATTERNS ? RF_PATTERN_END
                                   : column_bytes == 2    ? RF_NARROW_NONE
                                                          : RF_NONE);
        batch->columns[i] = COLUMNS == RF_PATTERNS || column_bytes == 2 ? reader.base + code : code;
        UNROLLED (cell, CELLS)
            batch->values[i][cell] =
                value_in(packed->values[i / WIDTH][cell], w, batch->holds[i], reader.dictionary);
    }
    if (AHEAD)
        fetch_batch(packed, reader, step + STEPS, column_bytes, 0);
}
