/* Viola-Jones detection, with the results of OpenCV 4's CPU detectMultiScale.
 *
 * A detector is a cascade planned for a device. It never changes, so threads may share it.
 * A detection holds one frame in flight and its result, and belongs to one thread at a time.
 * To keep several frames in flight, use several detections. */
#ifndef RAFTER_DETECT_H
#define RAFTER_DETECT_H

#include <rafter/cascade.h>
#include <rafter/device.h>
#include <rafter/roofline.h>

typedef struct rafter_detector rafter_detector;
typedef struct rafter_detection rafter_detection;

enum { RAFTER_MAX_IMAGE_SIDE = 65535, RAFTER_MAX_IMAGE_PIXELS = 1 << 28 };

/* 8 bits a channel, in memory order. Alpha is ignored. */
typedef enum rafter_pixel_format {
    RAFTER_GREY,
    RAFTER_RGB,
    RAFTER_BGR,
    RAFTER_RGBA,
    RAFTER_BGRA
} rafter_pixel_format;

/* Bytes from one to the next, each of either sign or 0: for planes, and mirrored or sliced views.
 */
typedef struct rafter_layout {
    ptrdiff_t row, pixel, channel;
} rafter_layout;

typedef struct rafter_image {
    int width, height;
    rafter_pixel_format format;
    size_t stride;               /* bytes from one row to the next; 0 for rows without gaps */
    const void *pixels;          /* in host memory, or NULL for: */
    const rafter_buffer *buffer; /* in the detector's context, */
    size_t offset;               /* starting at this byte */
    const rafter_layout *layout; /* if not NULL, in place of `stride` */
} rafter_image;

typedef struct rafter_detect_options {
    double scale_factor;  /* from one window size to the next; over 1 */
    int min_neighbors;    /* a group needs more raw boxes than this; 0 gives the raw boxes */
    rafter_size min_size; /* of a box, inclusive */
    rafter_size max_size; /* a zero on either side means the image's size */
} rafter_detect_options;

typedef struct rafter_box {
    int x, y, width, height;
    int neighbors; /* raw boxes in its group */
    double weight; /* the last stage's sum; the largest in its group */
} rafter_box;

/* Raw boxes are ordered by scale, then row, then column; groups, by their first raw box. */
typedef struct rafter_boxes {
    const rafter_box *items;
    size_t count;
} rafter_boxes;

/* A scale factor of 1.1, 3 neighbours and every size. NULL options stand for these. */
RAFTER_API rafter_detect_options rafter_detect_defaults(void);

/* Checks options as rafter_detect would, without an image or a device. */
RAFTER_API rafter_status rafter_detect_check(const rafter_detect_options *options);

/* Builds the kernels, or loads them from the cache, for images of every size.
 * The cascade may be destroyed afterwards. */
RAFTER_API rafter_status rafter_detector_plan(rafter_device *device, const rafter_cascade *cascade,
                                              const rafter_plan_options *options,
                                              rafter_detector **detector);

/* Detections keep their detector alive, so they may be destroyed before or after this. */
RAFTER_API void rafter_detector_destroy(rafter_detector *detector);

RAFTER_API const rafter_choice *rafter_detector_choice(const rafter_detector *detector);

RAFTER_API rafter_status rafter_detection_create(rafter_detector *detector,
                                                 rafter_detection **detection);
RAFTER_API void rafter_detection_destroy(rafter_detection *detection);

/* Queues an image. The caller may overwrite its pixels, or its buffer, once this returns.
 *
 * While the buffer's stream is being captured, the work goes into that CUDA graph. The detection
 * must have just run an image of this size with these options, and from then on serves the graph
 * alone: call rafter_detect_wait after each launch on that stream. */
RAFTER_API rafter_status rafter_detect_start(rafter_detection *detection, const rafter_image *image,
                                             const rafter_detect_options *options);

/* Waits for the queued image. The boxes last until the detection is next started or destroyed. */
RAFTER_API rafter_status rafter_detect_wait(rafter_detection *detection, rafter_boxes *boxes);

/* rafter_detect_start, then rafter_detect_wait. */
RAFTER_API rafter_status rafter_detect(rafter_detection *detection, const rafter_image *image,
                                       const rafter_detect_options *options, rafter_boxes *boxes);

/* Searches for the configuration that is fastest over these images, which must be in host memory,
 * and stores it for later plans of this cascade on this device. */
RAFTER_API rafter_status rafter_detector_tune(rafter_device *device, const rafter_cascade *cascade,
                                              const rafter_image *images, size_t image_count,
                                              const rafter_detect_options *detect_options,
                                              const rafter_tune_options *tune_options,
                                              rafter_tune_report *report);

/* Verifies and times the configuration that a plan would take, on these images in host memory, and
 * places it under the device's roofline. */
RAFTER_API rafter_status rafter_detector_explain(rafter_device *device,
                                                 const rafter_cascade *cascade,
                                                 const rafter_image *images, size_t image_count,
                                                 const rafter_detect_options *detect_options,
                                                 const rafter_plan_options *plan_options,
                                                 rafter_explanation *explanation);

#endif
