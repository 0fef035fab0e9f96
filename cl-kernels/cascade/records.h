/* The records that the host and the detector's kernels exchange. Both compile this file. */
#ifndef RF_CASCADE_RECORDS_H
#define RF_CASCADE_RECORDS_H

#ifndef RF_KERNEL
#include <math.h>
#include <stdint.h>
#define RF_SHARED static inline
#define RF_NEAREST_INTEGER lrintf
#else
#define RF_SHARED INLINE
#define RF_NEAREST_INTEGER rint
#endif

/* One scale: the image resized so that its boxes shrink to the cascade's window. */
typedef struct rf_level {
    uint32_t width, height; /* in pixels */
    uint32_t columns, rows; /* of windows */
    uint32_t step;          /* pixels from one window to the next: 1 or 2 */
    float scale;
    uint32_t first_tile, tiles_across;
    uint32_t first_tap;  /* of `width` taps across, then `height` taps down */
    uint32_t first_word; /* in the map of first-stage failures, where each row starts a new word */
} rf_level;

/* What one launch is to do. Counters are indices into the result buffer's words. */
typedef struct rf_batch {
    uint32_t image_width;
    uint32_t level_count;
    uint32_t first_tile, end_tile;
    uint32_t first_word;   /* of the batch's part of the failure map */
    uint32_t scan_stages;  /* windows that pass this many go to the global queue */
    uint32_t total_stages; /* and those that pass this many are hits */
    uint32_t tile_counter;
    uint32_t queue_counter, queue_capacity;
    uint32_t first_hit, hit_capacity; /* the hits' own counter is word 0 */
} rf_batch;

/* An entry of the global queue. */
typedef struct rf_survivor {
    uint32_t level;
    uint32_t column, row;
    float normaliser;
} rf_survivor;

/* A window that passed every stage, with its last Score. */
typedef struct rf_hit {
    uint32_t level;
    uint32_t position; /* row << 16 | column */
    uint32_t score_high, score_low;
    uint32_t parent; /* an earlier hit of its group, or itself */
} rf_hit;

/* From a level's pixels to the image's. */
RF_SHARED int rf_scaled(uint32_t length, float scale) {
    return (int)RF_NEAREST_INTEGER((float)length * scale);
}

/* Two boxes link when each edge is within the smaller one's reach: OpenCV's 0.2 of its mean side.
 */
RF_SHARED int rf_reach(int width, int height) {
    return (width + height) / 10;
}

/* Rows of the caller's pixels, to be made grey. */
typedef struct rf_band {
    uint32_t width, first_row, rows;
    uint32_t channels;
    uint32_t weights[3]; /* of a pixel's first three bytes, in 1/32768 */
} rf_band;

#endif
