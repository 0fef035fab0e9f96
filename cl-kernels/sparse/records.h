/* What the host and the sparse kernels share. docs/architecture.md draws the merged format. */
#ifndef RF_SPARSE_RECORDS_H
#define RF_SPARSE_RECORDS_H

#ifndef RF_KERNEL
#include <stdint.h>
#endif

#define RF_NONE 0xffffffffU

/* Of an array of indices: the complements of the first places, so that 0 means none. */
typedef struct rf_faults {
    uint32_t outside, fall;
} rf_faults;

#define RF_BUNDLE 32 /* neighbouring rows, which the census takes as they would lie in a slice */
#define RF_LENGTH_CLASSES 32

typedef struct rf_row_survey {
    uint32_t longest;
    uint32_t bundle_steps; /* the sum of each bundle's longest row */
    uint32_t far_entries;  /* in bundles whose columns are too far apart for 16 bits */
    /* Class c holds the rows of up to 2^c entries that are in no lower class. */
    uint32_t rows[RF_LENGTH_CLASSES], entries[RF_LENGTH_CLASSES];
} rf_row_survey;

#define RF_MAX_DISTINCT 255 /* one code of a byte is kept for padding */
#define RF_DISTINCT_SLOTS 1024

/* A hash table of the distinct values, or rows' patterns. Each is known by an item that has it. */
typedef struct rf_distinct {
    uint32_t count;                    /* past RF_MAX_DISTINCT, the rest is incomplete */
    uint32_t slots[RF_DISTINCT_SLOTS]; /* an item plus 1, or 0 */
    uint32_t codes[RF_DISTINCT_SLOTS];
    uint32_t items[RF_MAX_DISTINCT]; /* by code */
} rf_distinct;

/* How columns and values are stored. */
#define RF_WIDE 0
#define RF_NARROW 1
#define RF_PATTERNS 2
#define RF_PLAIN 0
#define RF_DICTIONARY 1
#define RF_UNIFORM 2

/* Padding is RF_NONE among wide columns, and these among narrow ones and in a pattern. */
#define RF_NARROW_NONE 0xffffU
#define RF_PATTERN_END 0x80000000U
#define RF_HOT 0x80000000U /* added to a place in local memory, where a wide column would stand */

#define RF_MAX_TILE_BITS 10
#define RF_PLAIN_TERMS 128 /* the most of a plain sum that keeps the promised accuracy */

/* A piece is the part of a row that one work-item multiplies. A long row's pieces are a team of 2,
 * 4, 8 or more, which take its entries in turn. A giant row has several teams, of a tile each. */
typedef struct rf_pieces {
    uint32_t count;
    uint32_t of_giants;                  /* they come first, and then ever smaller teams: */
    uint32_t in_teams[RF_MAX_TILE_BITS]; /* [i]: in teams of more than 2^i */
    uint32_t even_steps;                 /* of every slice, or 0 */
    uint32_t pattern_steps;              /* between two patterns in their table */
} rf_pieces;

/* Neighbouring pieces, stored interleaved. Starts count steps: of values, and of 16-bit columns. */
typedef struct __attribute__((aligned(16))) rf_slice {
    uint32_t value_start, column_start;
    uint32_t base; /* of its narrow columns; RF_NONE where they are wide */
    uint32_t steps;
} rf_slice;

#define RF_SLICE_OVERHEAD 2 /* steps that take as long as starting a slice and storing its sums */

typedef struct rf_shape {
    rf_pieces pieces;
    uint32_t giants;
    uint32_t block;        /* rows, columns and lengths count dense blocks of this side */
    uint32_t tile, height; /* pieces in a work-group, and in a slice */
    uint32_t depth;        /* the most steps of a piece */
    uint32_t width;        /* a piece's steps that lie together, for one load */
    uint32_t column_coding;
} rf_shape;

#endif
