/* One image on its way through a scanner: a queue, its memory and its launches. */
#ifndef RF_FRAME_H
#define RF_FRAME_H

#include "host/cascade/group.h"
#include "host/cascade/image.h"
#include "host/cascade/schedule.h"
#include "platforms/recording.h"

/* What decides a frame's launches. */
typedef struct rf_job {
    rafter_size image;
    rafter_detect_options options;
    size_t stage_count; /* the cascade's; fewer only to verify the early stages on their own */
} rf_job;

typedef struct rf_frame {
    const rf_scanner *scanner;
    rf_queue *queue;
    rf_kernels kernels;
    rf_upload upload;

    rf_job job;
    rf_pyramid pyramid;
    rf_schedule schedule;
    rf_recording *launches; /* null while no job is prepared */
    rf_workspace levels, taps, failures, survivors, arenas;
    rf_workspace results; /* counters, then hits */
    rf_host_workspace readback;
    size_t expected_hits; /* are read back along with the counters */
} rf_frame;

/* The caller releases the frame, on failure too. */
rafter_status rf_frame_init(rf_frame *frame, const rf_scanner *scanner, bool timed);
void rf_frame_release(rf_frame *frame);

/* The image and the options have been checked. */
rafter_status rf_frame_start(rf_frame *frame, const rafter_image *image,
                             const rafter_detect_options *options, size_t stage_count);

/* Gives the boxes in order, and not yet clipped: the raw ones if `grouper` is null. */
rafter_status rf_frame_wait(rf_frame *frame, rf_grouper *grouper, rf_box_list *boxes);

/* Puts a whole frame on the queue of the image's buffer, which is being captured. The frame must be
 * prepared for that job, and its memory then belongs to the graph: it is never started again. */
rafter_status rf_frame_capture(rf_frame *frame, const rafter_image *image,
                               const rafter_detect_options *options);

/* After the graph has run. A scene too crowded for the frame's memory is run again in `spare`,
 * which starts zeroed. */
rafter_status rf_frame_collect_captured(rf_frame *frame, rf_frame *spare, rf_grouper *grouper,
                                        rf_box_list *boxes);

/* Queues the kernels of the latest image again, to time them. Their result is not fetched. */
rafter_status rf_frame_repeat(rf_frame *frame);

#endif
