#include "host/cascade/workload.h"

#include "base/hash.h"
#include "base/pack.h"
#include "host/cascade/frame.h"
#include "platforms/stopwatch.h"

#include <math.h>
#include <stdlib.h>

/* The task: the cascade, the options, and each image with its boxes */

static rafter_status pack_image(rf_detect_sample *sample, FILE *out, const rafter_image *given,
                                const rafter_detect_options *options) {
    rafter_image image = {given->width, given->height, .format = given->format};
    const size_t bytes = (size_t)image.height * rf_image_stride(&image);
    unsigned char *pixels = calloc(bytes, 1);
    if (!pixels)
        return RF_OUT_OF_MEMORY();
    rf_gather_rows(given, 0, (size_t)image.height, pixels);
    image.pixels = pixels;
    rf_box_list boxes = {};
    const rafter_status status =
        rf_census_add(&sample->census, sample->problem.subject, &image, options, &boxes);
    rf_pack(out, &image, sizeof image);
    rf_pack(out, pixels, bytes);
    RF_PACK_ARRAY(out, boxes);
    free(boxes.items);
    free(pixels);
    sample->task.worker_bytes += 4 * bytes;
    return status;
}

rafter_status rf_detect_sample_make(rf_detect_sample *sample, rafter_device *device,
                                    const rafter_cascade *cascade, const rafter_image *images,
                                    size_t image_count, const rafter_detect_options *options,
                                    const volatile sig_atomic_t *stop) {
    *sample = (rf_detect_sample){rf_detect_problem(device, cascade),
                                 {.window = cascade->window, .survey.stop = stop},
                                 {.workload = rf_detect_workload.name}};
    sample->problem.sample = &sample->census;
    const rafter_detect_options chosen = options ? *options : rafter_detect_defaults();
    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    rf_pack(draft.out, cascade, sizeof *cascade);
    RF_PACK_ARRAY(draft.out, cascade->stages);
    RF_PACK_ARRAY(draft.out, cascade->trees);
    RF_PACK_ARRAY(draft.out, cascade->nodes);
    rf_pack(draft.out, &chosen, sizeof chosen);
    rf_pack(draft.out, &image_count, sizeof image_count);
    rafter_status status = RAFTER_OK;
    for (size_t i = 0; !status && i < image_count; i++)
        status = pack_image(sample, draft.out, &images[i], &chosen);
    RF_TRY(rf_draft_close(&draft));
    sample->task.data = draft.text;
    sample->task.bytes = draft.length;
    sample->task.identity =
        rf_hash(0, sample->census.survey.depths.items, sample->census.survey.depths.count);
    return status;
}

void rf_detect_sample_release(rf_detect_sample *sample) {
    rf_census_release(&sample->census);
    free((void *)sample->task.data);
}

/* The worker */

typedef struct check {
    rafter_image image;
    rafter_detect_options options;
    size_t stage_count;
    rf_box_list expected;
    rf_frame frame; /* of a whole image */
} check;

constexpr int CROPS = 4;

typedef struct workload {
    rafter_cascade cascade;
    check crops[CROPS];
    check *images;
    size_t image_count, frame_count;
    rf_box_list boxes;
} workload;

/* The middle of the first image, so much larger than the window as that allows. */
static rafter_status make_crop(const workload *w, int more_columns, int more_rows,
                               size_t stage_count, check *crop) {
    const rafter_image *whole = &w->images[0].image;
    *crop = (check){.image = *whole,
                    .options = rafter_detect_defaults(),
                    .stage_count = RF_MIN(stage_count, w->cascade.stages.count)};
    rafter_image *image = &crop->image;
    image->width = RF_MIN(whole->width, w->cascade.window.width + more_columns);
    image->height = RF_MIN(whole->height, w->cascade.window.height + more_rows);
    image->stride = rf_image_stride(whole);
    image->pixels = (const char *)whole->pixels +
                    (size_t)(whole->height - image->height) / 2 * image->stride +
                    (size_t)(whole->width - image->width) / 2 * rf_image_band(whole).channels;
    return rf_reference_detect(&w->cascade, crop->stage_count, image, &crop->options,
                               &crop->expected, nullptr);
}

static rafter_status open_task(rafter_device *device, const char *task, rf_problem *problem,
                               void **context) {
    static workload w;
    w.cascade = *(const rafter_cascade *)rf_unpack(&task, nullptr);
    RF_UNPACK_ARRAY(&task, w.cascade.stages);
    RF_UNPACK_ARRAY(&task, w.cascade.trees);
    RF_UNPACK_ARRAY(&task, w.cascade.nodes);
    const rafter_detect_options *options = rf_unpack(&task, nullptr);
    w.image_count = *(const size_t *)rf_unpack(&task, nullptr);
    w.images = calloc(w.image_count, sizeof *w.images);
    if (!w.images)
        return RF_OUT_OF_MEMORY();
    const size_t all = w.cascade.stages.count;
    for (check *c = w.images; c < w.images + w.image_count; c++) {
        *c = (check){.image = *(const rafter_image *)rf_unpack(&task, nullptr),
                     .options = *options,
                     .stage_count = all};
        c->image.pixels = rf_unpack(&task, nullptr);
        RF_UNPACK_ARRAY(&task, c->expected);
    }
    *problem = rf_detect_problem(device, &w.cascade);
    *context = &w;
    /* A whole cascade rejects nearly everything, mistakes included, so the early stages are also
     * checked on their own: on one window, and on prime numbers of them. */
    RF_TRY(make_crop(&w, 0, 0, 1, &w.crops[0]));
    const size_t depths[CROPS] = {0, 2, rf_divide_up(all, 4), rf_divide_up(all, 2)};
    for (size_t i = 1; i < CROPS; i++)
        RF_TRY(make_crop(&w, 173 - 1, 131 - 1, depths[i], &w.crops[i]));
    return RAFTER_OK;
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

static rafter_status run_check(workload *w, rf_frame *frame, const check *c,
                               rafter_outcome *outcome) {
    RF_TRY(rf_frame_start(frame, &c->image, &c->options, c->stage_count));
    RF_TRY(rf_frame_wait(frame, nullptr, &w->boxes));
    if (same_boxes(&w->boxes, &c->expected))
        return RAFTER_OK;
    *outcome = RAFTER_TRIAL_WRONG;
    return RF_FAIL(RAFTER_ERROR_DEVICE,
                   "on %dx%d pixels, after %zu stages, its %zu boxes are not the reference's %zu",
                   c->image.width, c->image.height, c->stage_count, w->boxes.count,
                   c->expected.count);
}

/* At the finest scale, where windows are two pixels apart, a tile and so many windows each way. */
static rafter_status check_tile(workload *w, rf_frame *frame, int more, rafter_outcome *outcome) {
    const rf_layout *layout = &frame->scanner->layout;
    check crop;
    rafter_status status =
        make_crop(w, layout->span + 2 * more - 1, 2 * (layout->rows + more) - 1, 2, &crop);
    if (!status)
        status = run_check(w, frame, &crop, outcome);
    free(crop.expected.items);
    return status;
}

static rafter_status check_plan(void *context, void *plan, rafter_outcome *outcome) {
    workload *w = context;
    while (w->frame_count < w->image_count)
        RF_TRY(rf_frame_init(&w->images[w->frame_count++].frame, plan, true));
    rf_frame *first = &w->images[0].frame;
    for (size_t i = 0; i < CROPS; i++)
        RF_TRY(run_check(w, first, &w->crops[i], outcome));
    RF_TRY(check_tile(w, first, -1, outcome));
    RF_TRY(check_tile(w, first, 1, outcome));
    for (check *c = w->images; c < w->images + w->image_count; c++)
        RF_TRY(run_check(w, &c->frame, c, outcome));
    return RAFTER_OK;
}

static rafter_status repeat(void *frame) {
    return rf_frame_repeat(frame);
}

static rafter_status time_runs(void *context, size_t runs, double *seconds) {
    workload *w = context;
    *seconds = 0;
    for (check *c = w->images; c < w->images + w->image_count; c++) {
        double own;
        RF_TRY(
            rf_time_work(c->frame.scanner->device, c->frame.queue, repeat, &c->frame, runs, &own));
        *seconds += own;
    }
    return RAFTER_OK;
}

static void end(void *context) {
    workload *w = context;
    while (w->frame_count > 0)
        rf_frame_release(&w->images[--w->frame_count].frame);
}

const rf_workload rf_detect_workload = {"detect", open_task, check_plan, time_runs, end};
