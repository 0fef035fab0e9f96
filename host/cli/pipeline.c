/* Each worker takes the next photo or frame all the way, so there are no queues between steps. */
#include "host/cli/pipeline.h"

#include "base/cores.h"
#include "host/cli/cli.h"
#include "host/cli/draw.h"
#include "host/cli/y4m.h"

#include <string.h>
#include <unistd.h>

constexpr int MAX_WORKERS = 64;
constexpr int DETECTIONS = 3;       /* one uploading, one running and one returning */
constexpr int BYTES_PER_PIXEL = 12; /* at worst: a file, its pixels and a turned copy */
/* photos being worked on take at most this part of the machine's memory */
constexpr int MEMORY_SHARE = 4;

typedef struct pipeline {
    const detect_job *job;
    result_printer *printer;

    pthread_mutex_t source_lock; /* held while a frame is awaited, so it guards only these: */
    size_t next_input, next_number;
    y4m video;

    pthread_mutex_t lock;
    pthread_cond_t released;
    rafter_detection *idle[DETECTIONS];
    size_t idle_count;
    size_t pixels_in_use, pixel_budget;
} pipeline;

typedef struct task {
    result *outcome;
    const input *source;
    size_t frame;
    photo picture;
    size_t reserved_pixels;
    rafter_box *boxes;
} task;

/* Fills in all but a file's picture. False when nothing is left. */
static bool take_task(pipeline *p, task *next, rafter_status *status) {
    const input_list *inputs = p->job->inputs;
    bool taken = false;
    pthread_mutex_lock(&p->source_lock);
    while (!taken && p->next_input < inputs->files.count && !ferror(stdout)) {
        *next->outcome = (result){.number = p->next_number, .input = p->next_input};
        next->source = &inputs->files.items[p->next_input];
        next->frame = p->video.frames;
        const bool video = is_video(next->source);
        *status = video ? read_y4m_frame(&p->video, &next->picture) : RAFTER_OK;
        taken = !video || *status || next->picture.pix;
        p->next_input += !video || *status || !taken;
    }
    p->next_number += taken;
    pthread_mutex_unlock(&p->source_lock);
    return taken;
}

static void reserve_pixels(pipeline *p, task *t) {
    t->reserved_pixels = (size_t)t->picture.image.width * (size_t)t->picture.image.height;
    pthread_mutex_lock(&p->lock);
    while (p->pixels_in_use > 0 && p->pixels_in_use + t->reserved_pixels > p->pixel_budget)
        pthread_cond_wait(&p->released, &p->lock);
    p->pixels_in_use += t->reserved_pixels;
    pthread_mutex_unlock(&p->lock);
}

static void release_task(pipeline *p, task *t) {
    release_photo(&t->picture);
    free(t->boxes);
    pthread_mutex_lock(&p->lock);
    p->pixels_in_use -= t->reserved_pixels;
    pthread_cond_broadcast(&p->released);
    pthread_mutex_unlock(&p->lock);
}

/* The boxes are copied, so that the detection is free while they are printed and drawn. */
static rafter_status find_boxes(pipeline *p, task *t, rafter_boxes *boxes) {
    pthread_mutex_lock(&p->lock);
    while (p->idle_count == 0)
        pthread_cond_wait(&p->released, &p->lock);
    rafter_detection *detection = p->idle[--p->idle_count];
    pthread_mutex_unlock(&p->lock);

    rafter_status status =
        from_library(rafter_detect(detection, &t->picture.image, &p->job->options, boxes));
    if (!status && !(t->boxes = calloc(boxes->count + 1, sizeof *t->boxes)))
        status = RF_OUT_OF_MEMORY();
    if (!status)
        boxes->items = memcpy(t->boxes, boxes->items, boxes->count * sizeof *t->boxes);

    pthread_mutex_lock(&p->lock);
    p->idle[p->idle_count++] = detection;
    pthread_cond_broadcast(&p->released);
    pthread_mutex_unlock(&p->lock);
    return status ? RF_FAIL(status, "%s: %s", t->source->path, rf_error()) : RAFTER_OK;
}

static rafter_status run_task(pipeline *p, task *t) {
    const detect_job *job = p->job;
    if (!is_video(t->source)) {
        RF_TRY(open_photo(t->source->path, &t->picture));
        reserve_pixels(p, t);
        RF_TRY(decode_photo(t->source->path, &t->picture));
    }
    rafter_boxes boxes;
    RF_TRY(find_boxes(p, t, &boxes));
    RF_TRY(format_boxes(t->outcome, t->source, t->frame, &t->picture.image, boxes, job->json));
    if (job->draw_folder)
        RF_TRY(draw_boxes(job->draw_folder, job->inputs, t->source, t->frame, &t->picture, boxes));
    return RAFTER_OK;
}

static void *work(void *context) {
    pipeline *p = context;
    for (;;) {
        task t = {.outcome = malloc(sizeof *t.outcome)};
        rafter_status status;
        if (!t.outcome || !take_task(p, &t, &status)) {
            free(t.outcome);
            return nullptr;
        }
        if (!status)
            status = run_task(p, &t);
        if (!status && t.picture.damaged)
            rf_set_error("%s: warning: " DAMAGE_WARNING, t.source->path);
        t.outcome->failed = status != RAFTER_OK;
        t.outcome->message = status || t.picture.damaged ? strdup(rf_error()) : nullptr;
        release_task(p, &t);
        submit_result(p->printer, t.outcome);
    }
}

static size_t count_workers(const detect_job *job) {
    const size_t useful = job->inputs->has_video ? SIZE_MAX : job->inputs->files.count;
    /* One more than the cores, as one is always waiting for the device. */
    return RF_MIN(RF_MIN(rf_core_count() + 1, useful), MAX_WORKERS);
}

rafter_status run_pipeline(const detect_job *job, result_printer *printer) {
    const size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    pipeline p = {.job = job,
                  .printer = printer,
                  .source_lock = PTHREAD_MUTEX_INITIALIZER,
                  .video.stream = stdin,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .released = PTHREAD_COND_INITIALIZER,
                  .pixel_budget = memory / MEMORY_SHARE / BYTES_PER_PIXEL};
    const size_t workers = count_workers(job);
    rafter_status status = RAFTER_OK;
    while (!status && p.idle_count < RF_MIN(workers, DETECTIONS))
        status = from_library(rafter_detection_create(job->detector, &p.idle[p.idle_count++]));

    if (!status) {
        pthread_t threads[MAX_WORKERS];
        size_t started = 0;
        while (started + 1 < workers && pthread_create(&threads[started], nullptr, work, &p) == 0)
            started++;
        work(&p);
        while (started > 0)
            pthread_join(threads[--started], nullptr);
        if (p.next_input < job->inputs->files.count && !ferror(stdout))
            status = RF_OUT_OF_MEMORY();
    }
    while (p.idle_count > 0)
        rafter_detection_destroy(p.idle[--p.idle_count]);
    close_y4m(&p.video);
    return status;
}
