/* The public detector and its detections. */
#include "host/cascade/frame.h"
#include "tuner/planner.h"

#include <math.h>
#include <stdlib.h>

static const double LEAST_SCALE_FACTOR = 1.001;

struct rafter_detector {
    rf_planned planned;
    atomic_int references;
};

struct rafter_detection {
    rafter_detector *detector;
    rf_frame frame;
    rf_grouper grouper;
    rf_box_list boxes;
    bool in_flight;
    rafter_device *captured_on; /* the handle whose stream it was captured on, or null */
    rf_frame spare;             /* from then on */
};

rafter_detect_options rafter_detect_defaults(void) {
    return (rafter_detect_options){.scale_factor = 1.1, .min_neighbors = 3};
}

rafter_status rafter_detect_check(const rafter_detect_options *options) {
    if (!options)
        return RAFTER_OK;
    if (!(options->scale_factor > 1) || isinf(options->scale_factor))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the scale factor must be a number greater than 1");
    if (options->scale_factor < LEAST_SCALE_FACTOR)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "the scale factor is under the limit of 1.001");
    if (RF_MIN(options->min_size.width, options->min_size.height) < 0 ||
        RF_MIN(options->max_size.width, options->max_size.height) < 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "a box's size limit cannot be negative");
    return RAFTER_OK;
}

rafter_status rafter_detector_plan(rafter_device *device, const rafter_cascade *cascade,
                                   const rafter_plan_options *options, rafter_detector **detector) {
    RF_REQUIRE(detector);
    *detector = nullptr;
    RF_REQUIRE(device);
    RF_REQUIRE(cascade);
    rafter_detector *made = calloc(1, sizeof *made);
    if (!made)
        return RF_OUT_OF_MEMORY();
    made->references = 1;
    const rf_problem problem = rf_detect_problem(device, cascade);
    const rafter_status status = rf_plan(&problem, options, &made->planned);
    if (status)
        free(made);
    else
        *detector = made;
    return status;
}

void rafter_detector_destroy(rafter_detector *detector) {
    if (!detector || rf_forked() || --detector->references > 0)
        return;
    rf_planned_release(&detector->planned);
    free(detector);
}

const rafter_choice *rafter_detector_choice(const rafter_detector *detector) {
    return &detector->planned.choice;
}

rafter_status rafter_detection_create(rafter_detector *detector, rafter_detection **detection) {
    RF_REQUIRE(detection);
    *detection = nullptr;
    RF_REQUIRE(detector);
    RF_TRY(rf_refuse_after_fork());
    rafter_detection *made = calloc(1, sizeof *made);
    if (!made)
        return RF_OUT_OF_MEMORY();
    made->detector = detector;
    detector->references++;
    const rafter_status status = rf_frame_init(&made->frame, detector->planned.plan, false);
    if (status)
        rafter_detection_destroy(made);
    else
        *detection = made;
    return status;
}

static void release_boxes(rafter_detection *detection) {
    rf_grouper_release(&detection->grouper);
    free(detection->boxes.items);
    detection->boxes = (rf_box_list){};
}

void rafter_detection_destroy(rafter_detection *detection) {
    if (!detection || rf_forked())
        return;
    rf_frame_release(&detection->frame);
    rf_frame_release(&detection->spare);
    rafter_device_close(detection->captured_on);
    release_boxes(detection);
    rafter_detector_destroy(detection->detector);
    free(detection);
}

static bool is_being_captured(const rafter_image *image) {
    const rafter_device *owner = image && image->buffer ? image->buffer->device : nullptr;
    return owner && owner->backend->is_capturing(owner->queue);
}

static rafter_status capture(rafter_detection *detection, const rafter_image *image,
                             const rafter_detect_options *options) {
    RF_TRY(rf_frame_capture(&detection->frame, image, options));
    detection->captured_on = rf_device_retain(image->buffer->device);
    return RAFTER_OK;
}

static rafter_status wait_for_graph(rafter_detection *detection) {
    const rafter_device *device = detection->captured_on;
    if (device->backend->is_capturing(device->queue))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "boxes can be waited for only once the capture has ended");
    RF_TRY(device->backend->finish(device->queue));
    return rf_frame_collect_captured(&detection->frame, &detection->spare, &detection->grouper,
                                     &detection->boxes);
}

rafter_status rafter_detect_start(rafter_detection *detection, const rafter_image *image,
                                  const rafter_detect_options *options) {
    RF_REQUIRE(detection);
    RF_REQUIRE(image);
    RF_TRY(rf_refuse_after_fork());
    if (detection->in_flight)
        return RF_FAIL(
            RAFTER_ERROR_ARGUMENT,
            "this detection already has an image in flight; wait for it, or use another");
    if (detection->captured_on)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "this detection belongs to a CUDA graph; use another");
    rf_frame *frame = &detection->frame;
    RF_TRY(rafter_detect_check(options));
    RF_TRY(rf_check_image(frame->scanner->device, image));
    const rafter_detect_options chosen = options ? *options : rafter_detect_defaults();
    if (is_being_captured(image))
        return capture(detection, image, &chosen);
    const size_t box_bytes = sizeof(rafter_box);
    if (detection->boxes.capacity > frame->expected_hits &&
        !rf_still_fits(detection->boxes.capacity * box_bytes, frame->expected_hits * box_bytes))
        release_boxes(detection);
    RF_TRY(rf_frame_start(frame, image, &chosen, frame->scanner->stage_count));
    detection->in_flight = true;
    return RAFTER_OK;
}

rafter_status rafter_detect_wait(rafter_detection *detection, rafter_boxes *boxes) {
    RF_REQUIRE(detection);
    RF_REQUIRE(boxes);
    *boxes = (rafter_boxes){};
    RF_TRY(rf_refuse_after_fork());
    if (!detection->in_flight && !detection->captured_on)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "this detection has no image in flight");
    detection->in_flight = false;
    RF_TRY(detection->captured_on
               ? wait_for_graph(detection)
               : rf_frame_wait(&detection->frame, &detection->grouper, &detection->boxes));
    rf_clip_boxes(&detection->boxes, detection->frame.job.image);
    *boxes = (rafter_boxes){detection->boxes.items, detection->boxes.count};
    return RAFTER_OK;
}

rafter_status rafter_detect(rafter_detection *detection, const rafter_image *image,
                            const rafter_detect_options *options, rafter_boxes *boxes) {
    RF_REQUIRE(boxes);
    *boxes = (rafter_boxes){};
    RF_TRY(rf_refuse_after_fork());
    if (is_being_captured(image))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "a call that waits for boxes cannot be captured in a CUDA graph");
    RF_TRY(rafter_detect_start(detection, image, options));
    return rafter_detect_wait(detection, boxes);
}
