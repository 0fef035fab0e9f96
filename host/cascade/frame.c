#include "host/cascade/frame.h"

#include "host/cascade/hits.h"

#include <stdlib.h>

/* Bounds a launch to some tens of milliseconds on a slow GPU, whose display would freeze. */
constexpr int BATCH_WINDOWS_PER_UNIT = 1 << 18;
/* First guesses. A frame that outgrows them gets more room, and runs again. */
constexpr int WINDOWS_PER_SURVIVOR = 32;
constexpr int FIRST_HIT_CAPACITY = 1 << 14;
constexpr int LEAST_EXPECTED_HITS = 2048;
/* Enough to fill a GPU's compute unit with small groups. */
constexpr int FINISH_GROUPS_PER_UNIT = 32;
constexpr int LINK_GROUPS_PER_UNIT = 16;
/* Comparing all pairs of so many takes a small GPU about as long as the host's way. */
constexpr int LINKED_HITS_PER_UNIT = 256;
constexpr int WORD = sizeof(uint32_t);

rafter_status rf_frame_init(rf_frame *frame, const rf_scanner *scanner, bool timed) {
    *frame = (rf_frame){.scanner = scanner, .expected_hits = LEAST_EXPECTED_HITS};
    RF_TRY(rf_kernels_create(scanner, &frame->kernels));
    return scanner->device->backend->queue_create(scanner->device->context, timed, &frame->queue);
}

static void forget_launches(rf_frame *frame) {
    rf_recording_destroy(frame->launches);
    frame->launches = nullptr;
}

void rf_frame_release(rf_frame *frame) {
    if (!frame->scanner)
        return;
    rafter_device *device = frame->scanner->device;
    device->backend->queue_destroy(frame->queue);
    forget_launches(frame);
    rf_kernels_release(frame->scanner, &frame->kernels);
    rf_upload_release(device, &frame->upload);
    rf_workspace *workspaces[] = {&frame->levels,    &frame->taps,   &frame->failures,
                                  &frame->survivors, &frame->arenas, &frame->results};
    for (size_t i = 0; i < RF_COUNT(workspaces); i++)
        rf_workspace_release(device, workspaces[i]);
    rf_host_workspace_release(device, &frame->readback);
    rf_pyramid_release(&frame->pyramid);
    free(frame->schedule.steps.items);
}

/* Preparing a job */

static size_t counter_bytes(const rf_frame *frame) {
    return rf_round_up(frame->schedule.counter_count * WORD, sizeof(rf_hit));
}

/* In words. */
static uint32_t first_hit(const rf_frame *frame) {
    return (uint32_t)(counter_bytes(frame) / WORD);
}

static size_t hit_capacity(const rf_frame *frame) {
    return (frame->results.bytes - counter_bytes(frame)) / sizeof(rf_hit);
}

static size_t survivor_capacity(const rf_frame *frame) {
    return frame->survivors.bytes / sizeof(rf_survivor);
}

static size_t persistent_groups(const rf_scanner *scanner) {
    return (size_t)scanner->device->info.compute_units * (size_t)scanner->layout.groups_per_unit;
}

/* The scan and `finish` take the same arguments. */
static rf_launch make_launch(const rf_frame *frame, rf_batch batch, bool finishes) {
    const rf_scanner *scanner = frame->scanner;
    const rf_layout *layout = &scanner->layout;
    batch.image_width = (uint32_t)frame->job.image.width;
    batch.total_stages = (uint32_t)frame->job.stage_count;
    batch.scan_stages = RF_MIN((uint32_t)layout->scan_stages, batch.total_stages);
    batch.queue_capacity = (uint32_t)RF_MIN(survivor_capacity(frame), UINT32_MAX);
    batch.first_hit = first_hit(frame);
    batch.hit_capacity = (uint32_t)RF_MIN(hit_capacity(frame), UINT32_MAX);

    const size_t tiles = batch.end_tile - batch.first_tile;
    const size_t persistent = persistent_groups(scanner);
    const size_t finishers =
        layout->arena_is_local && !layout->by_vectors
            ? (size_t)scanner->device->info.compute_units * FINISH_GROUPS_PER_UNIT
            : persistent;
    rf_launch launch = {.kernel = finishes ? frame->kernels.finish : frame->kernels.scan,
                        .groups = {finishes     ? finishers
                                   : persistent ? RF_MIN(persistent, tiles)
                                                : tiles},
                        .group_size = {(size_t)(finishes ? layout->finish_group : layout->group)}};
    RF_PASS(&launch, frame->upload.grey.memory);
    RF_PASS(&launch, frame->levels.memory);
    RF_PASS(&launch, frame->taps.memory);
    RF_PASS(&launch, scanner->model);
    RF_PASS(&launch, frame->failures.memory);
    RF_PASS(&launch, frame->survivors.memory);
    RF_PASS(&launch, frame->results.memory);
    RF_PASS(&launch, batch);
    if (layout->arena_is_local)
        rf_pass_local(&launch,
                      WORD * (size_t)(finishes ? layout->finish_words : layout->arena_words));
    else
        RF_PASS(&launch, frame->arenas.memory);
    return launch;
}

/* Makes room for at least so many survivors in a batch and hits in all, and records the launches.
 */
static rafter_status record(rf_frame *frame, size_t survivors, size_t hits) {
    rafter_device *device = frame->scanner->device;
    forget_launches(frame);
    RF_TRY(rf_workspace_fit(device, &frame->survivors, survivors * sizeof(rf_survivor)));
    RF_TRY(rf_workspace_fit(device, &frame->results, counter_bytes(frame) + hits * sizeof(rf_hit)));
    /* More hits are read back than were written, which checkers of memory would object to. */
    RF_TRY(
        device->backend->fill(frame->queue, frame->results.memory, 0, frame->results.bytes / WORD));
    RF_TRY(rf_host_workspace_fit(device, &frame->readback, frame->results.bytes));

    const rf_schedule *schedule = &frame->schedule;
    rf_launch *launches = calloc(2 * schedule->steps.count + 1, sizeof *launches);
    if (!launches)
        return RF_OUT_OF_MEMORY();
    size_t count = 0;
    for (size_t i = 0; i < schedule->steps.count; i++) {
        const rf_step *step = &schedule->steps.items[i];
        launches[count++] = make_launch(frame, step->batch, false);
        if (step->ends_batch)
            launches[count++] = make_launch(frame, step->batch, true);
    }
    const rafter_status status = rf_recording_create(device, launches, count, &frame->launches);
    free(launches);
    return status;
}

static rafter_status send(rf_frame *frame, rf_workspace *to, const void *data, size_t bytes) {
    rafter_device *device = frame->scanner->device;
    RF_TRY(rf_workspace_fit(device, to, bytes));
    return bytes ? device->backend->write(frame->queue, to->memory, 0, data, bytes) : RAFTER_OK;
}

static rafter_status prepare(rf_frame *frame) {
    const rf_scanner *scanner = frame->scanner;
    rafter_device *device = scanner->device;
    rf_pyramid *pyramid = &frame->pyramid;
    RF_TRY(rf_pyramid_make(pyramid, scanner->window, frame->job.image, &frame->job.options));
    RF_TRY(rf_schedule_make(&frame->schedule, pyramid, &scanner->layout,
                            (size_t)device->info.compute_units * BATCH_WINDOWS_PER_UNIT));
    RF_TRY(send(frame, &frame->levels, pyramid->levels.items,
                pyramid->levels.count * sizeof(rf_level)));
    RF_TRY(send(frame, &frame->taps, pyramid->taps.items, pyramid->taps.count * WORD));
    RF_TRY(rf_workspace_fit(device, &frame->upload.grey,
                            (size_t)frame->job.image.width * (size_t)frame->job.image.height));
    RF_TRY(rf_workspace_fit(device, &frame->failures, frame->schedule.most_words * WORD));
    if (!scanner->layout.arena_is_local)
        RF_TRY(rf_workspace_fit(device, &frame->arenas,
                                persistent_groups(scanner) * (size_t)scanner->layout.arena_words *
                                    WORD));
    return record(frame, frame->schedule.most_windows / WINDOWS_PER_SURVIVOR, FIRST_HIT_CAPACITY);
}

/* Running it */

static rafter_status read_results(const rf_frame *frame, rf_queue *queue, size_t hits) {
    return frame->scanner->device->backend->read(
        queue, frame->results.memory, 0, frame->readback.pinned.host,
        counter_bytes(frame) + RF_MIN(hits, hit_capacity(frame)) * sizeof(rf_hit));
}

static rafter_status clear_counters(const rf_frame *frame, rf_queue *queue) {
    return frame->scanner->device->backend->fill(queue, frame->results.memory, 0,
                                                 frame->schedule.counter_count);
}

/* The most hits that the device links itself. */
static uint32_t link_limit(const rf_frame *frame) {
    const size_t units = (size_t)frame->scanner->device->info.compute_units;
    return frame->kernels.link_hits && frame->job.options.min_neighbors > 0
               ? (uint32_t)RF_MIN(units * LINKED_HITS_PER_UNIT,
                                  RF_MIN(hit_capacity(frame), UINT16_MAX))
               : 0;
}

static rafter_status link_hits(const rf_frame *frame, rf_queue *queue) {
    const rafter_device *device = frame->scanner->device;
    const uint32_t first = first_hit(frame);
    const uint32_t limit = link_limit(frame);
    if (limit == 0)
        return RAFTER_OK;
    rf_launch launch = {.kernel = frame->kernels.link_hits,
                        .groups = {(size_t)device->info.compute_units * LINK_GROUPS_PER_UNIT},
                        .group_size = {frame->kernels.link_group}};
    RF_PASS(&launch, frame->levels.memory);
    RF_PASS(&launch, frame->results.memory);
    RF_PASS(&launch, first);
    RF_PASS(&launch, limit);
    return device->backend->launch(queue, &launch);
}

static rafter_status launch_all(const rf_frame *frame, rf_queue *queue) {
    RF_TRY(rf_replay(frame->launches, queue));
    RF_TRY(link_hits(frame, queue));
    RF_TRY(read_results(frame, queue, frame->expected_hits));
    return frame->scanner->device->backend->flush(queue);
}

rafter_status rf_frame_repeat(rf_frame *frame) {
    RF_TRY(clear_counters(frame, frame->queue));
    return rf_replay(frame->launches, frame->queue);
}

static bool same_size(rafter_size a, rafter_size b) {
    return a.width == b.width && a.height == b.height;
}

static bool same_launches(const rf_job *a, const rf_job *b) {
    return same_size(a->image, b->image) && a->stage_count == b->stage_count &&
           a->options.scale_factor == b->options.scale_factor &&
           same_size(a->options.min_size, b->options.min_size) &&
           same_size(a->options.max_size, b->options.max_size);
}

static rafter_status start(rf_frame *frame, const rafter_image *image) {
    if (!frame->launches)
        RF_TRY(prepare(frame));
    RF_TRY(clear_counters(frame, frame->queue));
    RF_TRY(rf_upload_image(frame->scanner->device, frame->queue, &frame->kernels, &frame->upload,
                           image));
    return launch_all(frame, frame->queue);
}

/* After a failure the queue is left idle and nothing counts as prepared. */
static rafter_status settle(rf_frame *frame, rafter_status status) {
    if (status) {
        (void)frame->scanner->device->backend->finish(frame->queue);
        forget_launches(frame);
    }
    return status;
}

rafter_status rf_frame_start(rf_frame *frame, const rafter_image *image,
                             const rafter_detect_options *options, size_t stage_count) {
    const rf_job job = {{image->width, image->height}, *options, stage_count};
    if (!same_launches(&job, &frame->job))
        forget_launches(frame);
    frame->job = job;
    return settle(frame, start(frame, image));
}

static size_t count_hits(const rf_frame *frame) {
    return *(const uint32_t *)frame->readback.pinned.host;
}

static size_t most_survivors(const rf_frame *frame) {
    const uint32_t *counters = frame->readback.pinned.host;
    size_t most = 0;
    for (size_t i = 0; i < frame->schedule.steps.count; i++)
        most = RF_MAX(most, counters[frame->schedule.steps.items[i].batch.queue_counter]);
    return most;
}

static bool has_overflowed(const rf_frame *frame) {
    return most_survivors(frame) > survivor_capacity(frame) ||
           count_hits(frame) > hit_capacity(frame);
}

static size_t with_margin(size_t count) {
    return count + count / 4;
}

static rafter_status make_boxes(const rf_frame *frame, rf_grouper *grouper, rf_box_list *boxes) {
    const rf_scanner *scanner = frame->scanner;
    const size_t hits = count_hits(frame);
    if (hits > frame->expected_hits) {
        RF_TRY(read_results(frame, frame->queue, hits));
        RF_TRY(scanner->device->backend->finish(frame->queue));
    }
    rf_hit *found = (rf_hit *)frame->readback.pinned.host + counter_bytes(frame) / sizeof(rf_hit);
    const int min_neighbors = grouper ? frame->job.options.min_neighbors : 0;
    RF_TRY(rf_boxes_from_hits(found, hits, min_neighbors <= 0, &frame->pyramid, &scanner->scores,
                              frame->job.stage_count - 1, boxes));
    if (min_neighbors <= 0)
        return RAFTER_OK;
    if (hits > link_limit(frame))
        RF_TRY(rf_link_hits(&grouper->linker, boxes->items, found, hits));
    return rf_group_boxes(grouper, boxes, found, min_neighbors);
}

static rafter_status collect(rf_frame *frame, rf_grouper *grouper, rf_box_list *boxes) {
    const rf_backend *backend = frame->scanner->device->backend;
    RF_TRY(backend->finish(frame->queue));
    while (has_overflowed(frame)) {
        RF_TRY(record(frame, with_margin(most_survivors(frame)),
                      RF_MAX(with_margin(count_hits(frame)), hit_capacity(frame))));
        RF_TRY(clear_counters(frame, frame->queue));
        RF_TRY(launch_all(frame, frame->queue));
        RF_TRY(backend->finish(frame->queue));
    }
    RF_TRY(make_boxes(frame, grouper, boxes));
    frame->expected_hits = RF_MAX(with_margin(count_hits(frame)), LEAST_EXPECTED_HITS);
    return RAFTER_OK;
}

rafter_status rf_frame_wait(rf_frame *frame, rf_grouper *grouper, rf_box_list *boxes) {
    return settle(frame, collect(frame, grouper, boxes));
}

/* In the caller's graph */

rafter_status rf_frame_capture(rf_frame *frame, const rafter_image *image,
                               const rafter_detect_options *options) {
    const rf_job job = {{image->width, image->height}, *options, frame->scanner->stage_count};
    if (!frame->launches || !same_launches(&job, &frame->job))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "nothing can be allocated while a stream is captured: first detect once, "
                       "on an image of this size and with these options");
    frame->job = job;
    rf_queue *queue = image->buffer->device->queue;
    RF_TRY(clear_counters(frame, queue));
    RF_TRY(rf_take_from_buffer(&frame->kernels, &frame->upload, image));
    return launch_all(frame, queue);
}

rafter_status rf_frame_collect_captured(rf_frame *frame, rf_frame *spare, rf_grouper *grouper,
                                        rf_box_list *boxes) {
    if (!has_overflowed(frame))
        return make_boxes(frame, grouper, boxes);
    if (!spare->queue) {
        rf_frame_release(spare);
        RF_TRY(rf_frame_init(spare, frame->scanner, false));
    }
    const rf_job *job = &frame->job;
    const rafter_buffer grey = {frame->scanner->device, frame->upload.grey.memory,
                                frame->upload.grey.bytes, .is_view = true};
    const rafter_image image = {job->image.width, job->image.height, .buffer = &grey};
    RF_TRY(rf_frame_start(spare, &image, &job->options, job->stage_count));
    return rf_frame_wait(spare, grouper, boxes);
}
