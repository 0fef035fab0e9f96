/* Opening and closing devices. */
#include "platforms/device.h"

#include <stdlib.h>

rafter_status rf_device_start(const rf_device_entry *entry, rafter_device **device) {
    *device = malloc(sizeof **device);
    if (!*device)
        return RF_OUT_OF_MEMORY();
    **device =
        (rafter_device){entry->info, entry->unit, .references = 1, .backend = entry->backend};
    return RAFTER_OK;
}

rafter_status rf_device_keep_unless(rafter_status status, rafter_device **device) {
    if (status) {
        rafter_device_close(*device);
        *device = nullptr;
    }
    return status;
}

rafter_status rf_device_open_context(const char *spec, rf_language preferred,
                                     rafter_device **device) {
    RF_TRY(rf_refuse_after_fork());
    size_t index;
    RF_TRY(rf_device_find(spec, preferred, &index));
    const rf_device_entry *entry = rf_device_entry_at(index);
    RF_TRY(rf_device_start(entry, device));
    return rf_device_keep_unless(entry->backend->context_create(entry, &(*device)->context),
                                 device);
}

rafter_status rf_device_open(const char *spec, rf_language preferred, rafter_device **device) {
    RF_TRY(rf_device_open_context(spec, preferred, device));
    rafter_device *opened = *device;
    return rf_device_keep_unless(
        opened->backend->queue_create(opened->context, false, &opened->queue), device);
}

rafter_status rafter_device_open(const char *spec, rafter_device **device) {
    RF_REQUIRE(device);
    *device = nullptr;
    return rf_device_open(spec, RF_CUDA_CPP, device);
}

rafter_device *rf_device_retain(rafter_device *device) {
    device->references++;
    return device;
}

void rafter_device_close(rafter_device *device) {
    if (!device || rf_forked() || --device->references > 0)
        return;
    device->backend->queue_destroy(device->queue);
    device->backend->context_destroy(device->context);
    free(device);
}

const rafter_device_info *rafter_device_describe(const rafter_device *device) {
    return &device->info;
}

rafter_status rf_expect_backend(const rafter_device *device, const char *name) {
    if (strcmp(device->info.backend, name) != 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s is open through %s, where %s is needed",
                       device->info.name, device->info.backend, name);
    return rf_refuse_after_fork();
}

rafter_status rf_expect_same_context(const rafter_device *planned, const rafter_device *given) {
    const rafter_device_info *ours = &planned->info;
    const rafter_device_info *theirs = &given->info;
    if (ours->backend == theirs->backend &&
        planned->backend->same_context(planned->context, given->context))
        return RAFTER_OK;
    return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                   "the plan needs memory of its own context on %s:%d (%s), not of one on %s:%d",
                   ours->backend, ours->ordinal, ours->name, theirs->backend, theirs->ordinal);
}

rafter_status rf_check_real_type(const rafter_device *device, const char *subject,
                                 rafter_arithmetic type) {
    if (type != RAFTER_F32 && type != RAFTER_F64)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s are of RAFTER_F32 or RAFTER_F64", subject);
    if (type == RAFTER_F64 && !device->info.has_f64)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s has no f64", device->info.name);
    return RAFTER_OK;
}
