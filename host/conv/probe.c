#include "host/conv/probe.h"

#include "host/conv/reference.h"
#include "platforms/program.h"

#include <stdlib.h>

constexpr int COMPARING_GROUP = 256;

static size_t tile_slots(const rf_passes *p) {
    return (size_t)p->scheme.pixels * p->scheme.across;
}

/* That the tiles of the first image read or write. */
static size_t images_touched(const rf_passes *p) {
    const rf_spans *spans = &p->blocking.spans;
    const size_t images = (size_t)p->blocking.layer.images;
    return 2 + rf_divide_up(tile_slots(p), spans->slots / images) +
           rf_divide_up(spans->span, spans->places / images);
}

static rf_launch first_image_of(const rf_passes *p, rf_memory *x, rf_memory *y) {
    const rf_blocking *b = &p->blocking;
    rf_conv_pass pass = p->all.items[0];
    rf_bind_pass(&pass, x, y);
    pass.launch.overlaps = false;
    pass.launch.groups[0] = b->groups / rf_divide_up(b->spans.slots, tile_slots(p)) *
                            rf_divide_up(b->spans.slots / b->layer.images, tile_slots(p));
    return pass.launch;
}

static rafter_status make_memories(rf_probe *probe, const rf_conv_job *job) {
    rafter_device *device = probe->device;
    const size_t bytes[] = {rf_input_bytes(job), rf_output_bytes(job), rf_output_bytes(job),
                            sizeof(uint32_t)};
    for (int i = 0; i < RF_PROBE_MEMORIES; i++) {
        RF_TRY(rf_memory_create(device, bytes[i], &probe->memories[i]));
        probe->held_bytes += (double)bytes[i];
    }
    void *x = malloc(bytes[RF_PROBE_X]);
    if (!x)
        return RF_OUT_OF_MEMORY();
    rf_write_trial_input(job, x);
    rafter_status status =
        device->backend->write(device->queue, probe->memories[RF_PROBE_X], 0, x, bytes[RF_PROBE_X]);
    if (!status)
        status = device->backend->finish(device->queue);
    free(x);
    return status;
}

rafter_status rf_probe_make(rf_probe *probe, const rf_conv_job *job, const rf_passes *own,
                            const rf_passes *twin, rf_module *twin_module) {
    rf_memory **memories = probe->memories;
    rf_conv_job few = *job;
    few.layer.images =
        (int)RF_MIN((size_t)job->layer.images, RF_MAX(images_touched(own), images_touched(twin)));
    probe->device = own->device;
    probe->outputs = rf_output_bytes(job) / sizeof(float) / job->layer.images;
    RF_TRY(make_memories(probe, &few));
    probe->patched = first_image_of(own, memories[RF_PROBE_X], memories[RF_PROBE_Y]);
    probe->twin = first_image_of(twin, memories[RF_PROBE_X], memories[RF_PROBE_TWIN_Y]);
    rf_launch *comparison = &probe->comparison;
    *comparison = (rf_launch){.groups = {(size_t)probe->device->info.compute_units},
                              .group_size = {COMPARING_GROUP}};
    for (int i = RF_PROBE_Y; i <= RF_PROBE_VERDICT; i++)
        RF_PASS(comparison, memories[i]);
    RF_PASS(comparison, (uint32_t){(uint32_t)probe->outputs});
    return rf_kernel_for_group(probe->device, twin_module, "compare", COMPARING_GROUP,
                               &comparison->kernel, nullptr);
}

void rf_probe_release(rf_probe *probe) {
    if (!probe->device)
        return;
    probe->device->backend->kernel_destroy(probe->comparison.kernel);
    for (int i = 0; i < RF_PROBE_MEMORIES; i++)
        rf_memory_destroy(probe->device, probe->memories[i]);
}

rafter_status rf_probe_check(rf_probe *probe, rf_queue *queue, rf_kernel *patched) {
    const rf_backend *backend = probe->device->backend;
    const uint32_t unlikely = 0x7f7fdead;
    uint32_t differs = 1;
    probe->patched.kernel = patched;
    RF_TRY(backend->fill(queue, probe->memories[RF_PROBE_Y], unlikely, probe->outputs));
    RF_TRY(backend->fill(queue, probe->memories[RF_PROBE_VERDICT], 0, 1));
    RF_TRY(backend->launch(queue, &probe->patched));
    RF_TRY(backend->launch(queue, &probe->twin));
    RF_TRY(backend->launch(queue, &probe->comparison));
    RF_TRY(backend->read(queue, probe->memories[RF_PROBE_VERDICT], 0, &differs, sizeof differs));
    RF_TRY(backend->finish(queue));
    return differs
               ? RF_FAIL(RAFTER_ERROR_DEVICE, "the patched kernel differs from the portable one")
               : RAFTER_OK;
}
