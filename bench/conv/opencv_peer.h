/* OpenCV's filter2D and sepFilter2D for C. They use one core, unless they are given bands of rows.
 */
#ifndef BENCH_CONV_OPENCV_PEER_H
#define BENCH_CONV_OPENCV_PEER_H

#include <rafter/filter.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum opencv_split {
    OPENCV_WHOLE,
    OPENCV_BANDS,          /* parts of one image, for which OpenCV never uses its DFT */
    OPENCV_SEPARATE_BANDS, /* overlapping images of their own, for which it may */
    OPENCV_SPLIT_COUNT
} opencv_split;

/* Rows have no gaps, the anchor is the centre, and the border is the default one. */
typedef struct opencv_filtering {
    const rafter_filtering *filtering;
    const float *factor; /* if not null, the kernel is its outer product with itself */
    const void *input;
    void *output;
    opencv_split split;
    int cores;
} opencv_filtering;

/* Takes an opencv_filtering. */
void opencv_filter(void *context);

#ifdef __cplusplus
}
#endif

#endif
