/* Tuning a detector: the caller's images as the tuner's workload. */
#include "host/cascade/frame.h"
#include "host/cascade/reference.h"
#include "tuner/search.h"

#include <math.h>
#include <stdlib.h>

/* A whole cascade rejects nearly everything, mistakes included, so the early stages are also
 * checked on their own. That is done on a crop of awkward size, where they leave thousands of
 * boxes. */
enum { CROP_CHECKS = 3, CROP_MARGIN_X = 173, CROP_MARGIN_Y = 131 };

typedef struct check {
    rafter_image image;
    rafter_detect_options options;
    size_t stage_count;
    rf_box_list expected;
} check;

typedef struct workload {
    const rafter_cascade *cascade;
    check *checks; /* the crops, then the whole images */
    size_t check_count;
    rf_frame frame;
    rf_box_list boxes;
} workload;

static rafter_status run_check(workload *w, const check *c) {
    RF_TRY(rf_frame_start(&w->frame, &c->image, &c->options, c->stage_count));
    return rf_frame_wait(&w->frame, &w->boxes);
}

static bool same_boxes(const rf_box_list *found, const rf_box_list *expected) {
    for (size_t i = 0; found->count == expected->count && i < found->count; i++) {
        const rafter_box *a = &found->items[i];
        const rafter_box *b = &expected->items[i];
        /* Weights are equal too, unless scores.c had to round a leaf. */
        if (a->x != b->x || a->y != b->y || a->width != b->width || a->height != b->height ||
            !(fabs(a->weight - b->weight) <= 1e-8))
            return false;
    }
    return found->count == expected->count;
}

static rafter_status prepare(void *context) {
    workload *w = context;
    for (check *c = w->checks; c < w->checks + w->check_count; c++)
        RF_TRY(
            rf_reference_detect(w->cascade, c->stage_count, &c->image, &c->options, &c->expected));
    return RAFTER_OK;
}

static rafter_status begin(void *context, void *plan) {
    workload *w = context;
    RF_TRY(rf_frame_init(&w->frame, plan));
    for (const check *c = w->checks; c < w->checks + w->check_count; c++) {
        RF_TRY(run_check(w, c));
        if (!same_boxes(&w->boxes, &c->expected))
            return RF_FAIL(RAFTER_ERROR_DEVICE,
                           "after %zu stages, its %zu boxes are not the reference's %zu",
                           c->stage_count, w->boxes.count, c->expected.count);
    }
    return RAFTER_OK;
}

static rafter_status run(void *context) {
    workload *w = context;
    for (size_t i = CROP_CHECKS; i < w->check_count; i++)
        RF_TRY(run_check(w, &w->checks[i]));
    return RAFTER_OK;
}

static void end(void *context) {
    rf_frame_release(&((workload *)context)->frame);
}

static rafter_image middle_of(const rafter_image *image, rafter_size window) {
    rafter_image crop = *image;
    crop.width = RF_MIN(image->width, window.width + CROP_MARGIN_X);
    crop.height = RF_MIN(image->height, window.height + CROP_MARGIN_Y);
    crop.stride = rf_image_stride(image);
    crop.pixels = (const char *)image->pixels +
                  (size_t)(image->height - crop.height) / 2 * crop.stride +
                  (size_t)(image->width - crop.width) / 2 * rf_image_band(image).channels;
    return crop;
}

static void make_checks(workload *w, const rafter_image *images,
                        const rafter_detect_options *options) {
    const rafter_cascade *cascade = w->cascade;
    const size_t all = cascade->stages.count;
    const size_t depths[CROP_CHECKS] = {RF_MIN(2, all), rf_divide_up(all, 4), rf_divide_up(all, 2)};
    for (size_t i = 0; i < w->check_count; i++) {
        check *c = &w->checks[i];
        if (i < CROP_CHECKS)
            *c = (check){
                middle_of(images, cascade->window), rafter_detect_defaults(), depths[i], {0}};
        else
            *c = (check){
                images[i - CROP_CHECKS], options ? *options : rafter_detect_defaults(), all, {0}};
    }
}

rafter_status rafter_detector_tune(rafter_device *device, const rafter_cascade *cascade,
                                   const rafter_image *images, size_t image_count,
                                   const rafter_detect_options *detect_options,
                                   const rafter_tune_options *tune_options,
                                   rafter_tune_report *report) {
    RF_REQUIRE(device);
    RF_REQUIRE(cascade);
    RF_REQUIRE(images);
    RF_REQUIRE(report);
    RF_TRY(rf_refuse_after_fork());
    RF_TRY(rafter_detect_check(detect_options));
    if (image_count == 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "tuning needs at least one image");
    for (size_t i = 0; i < image_count; i++) {
        RF_TRY(rf_check_image(device, &images[i]));
        if (!images[i].pixels)
            return RF_FAIL(RAFTER_ERROR_ARGUMENT, "images to tune on must be in host memory");
        if (images[i].width < cascade->window.width || images[i].height < cascade->window.height)
            return RF_FAIL(RAFTER_ERROR_ARGUMENT, "a %dx%d image is too small to tune on",
                           images[i].width, images[i].height);
    }

    workload w = {.cascade = cascade, .check_count = CROP_CHECKS + image_count};
    w.checks = calloc(w.check_count, sizeof *w.checks);
    if (!w.checks)
        return RF_OUT_OF_MEMORY();
    const rf_problem problem = rf_detect_problem(device, cascade);
    make_checks(&w, images, detect_options);
    const rafter_status status =
        rf_search(&problem, &(rf_workload){&w, prepare, begin, run, end}, tune_options, report);
    for (size_t i = 0; i < w.check_count; i++)
        free(w.checks[i].expected.items);
    free(w.checks);
    free(w.boxes.items);
    return status;
}
