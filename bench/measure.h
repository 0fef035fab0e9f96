/* The benchmarks' stopwatch. Any failure ends the program. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <rafter/rafter.h>

/* The median of at least seven calls and half a second, after a warm-up. */
double median_ms(void (*call)(void *context), void *context);

typedef struct timed_detector {
    rafter_detector *detector;
    rafter_detection *detections[3];
    rafter_image image;
    rafter_boxes boxes; /* of the latest frame */
} timed_detector;

timed_detector open_timed(rafter_device *device, const rafter_cascade *cascade,
                          const char *settings);
void close_timed(timed_detector *timed);

/* From pixels to grouped boxes, one frame at a time. */
double frame_ms(timed_detector *timed, rafter_image image);

/* Per frame, with three in flight. */
double stream_ms(timed_detector *timed, rafter_image image);

#endif
