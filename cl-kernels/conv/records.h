/* What the host and the kernels of convolutions share. */
#ifndef RF_CONV_RECORDS_H
#define RF_CONV_RECORDS_H

#ifndef RF_KERNEL
#include <stdint.h>
#endif

/* A plain f32 sum of so many terms stays within 1e-5 even where all round the same way. Longer ones
 * are added up in parts. */
#define RF_PLAIN_SUM_TERMS 256

/* Exact in binary, as are their powers. */
#define RF_WINOGRAD_INNER_POINT 0.625f
#define RF_WINOGRAD_OUTER_POINT 1.5f

/* The head of a list of lists.cl: its first pair of entries in the stage, and their count. */
#define RF_LIST_HEAD(start, count) ((start) << 12 | (count))
#define RF_LIST_START(head) ((head) >> 12)
#define RF_LIST_COUNT(head) ((head) & 0xfff)

/* Sizes that a filter takes at run time, so that one build serves all images. Widths and pitches
 * count samples. */
typedef struct rf_extent {
    int width, height, out_width, out_height;
    uint32_t pitch, out_pitch;
    uint32_t planes;
    uint32_t first_inner, end_inner; /* the tiles of a row whose windows lie inside it */
    uint32_t edge_groups;            /* which take the other columns, and come first */
    float delta;
} rf_extent;

#endif
