/* The caller's device memory. */
#include "platforms/device.h"

#include <stdlib.h>

rafter_status rf_memory_create(rafter_device *device, size_t bytes, rf_memory **memory) {
    if (bytes > device->info.max_buffer_bytes)
        return RF_FAIL(RAFTER_ERROR_MEMORY, "a buffer of %zu MB is past the limit of %s, %zu MB",
                       bytes >> 20, device->info.name,
                       (size_t)(device->info.max_buffer_bytes >> 20));
    return device->backend->memory_create(device->context, RF_MAX(bytes, 1), memory);
}

void rf_memory_destroy(const rafter_device *device, rf_memory *memory) {
    device->backend->memory_destroy(device->context, memory);
}

static void release(const rafter_buffer *buffer) {
    if (buffer->is_view)
        buffer->device->backend->view_destroy(buffer->memory);
    else
        rf_memory_destroy(buffer->device, buffer->memory);
}

rafter_status rf_buffer_adopt(rafter_buffer contents, rafter_buffer **buffer) {
    *buffer = malloc(sizeof **buffer);
    if (!*buffer) {
        release(&contents);
        return RF_OUT_OF_MEMORY();
    }
    **buffer = contents;
    rf_device_retain(contents.device);
    return RAFTER_OK;
}

rafter_status rafter_buffer_create(rafter_device *device, size_t bytes, rafter_buffer **buffer) {
    RF_REQUIRE(buffer);
    *buffer = nullptr;
    RF_REQUIRE(device);
    RF_TRY(rf_refuse_after_fork());
    rf_memory *memory;
    RF_TRY(rf_memory_create(device, bytes, &memory));
    return rf_buffer_adopt((rafter_buffer){device, memory, bytes, .is_view = false}, buffer);
}

void rafter_buffer_destroy(rafter_buffer *buffer) {
    if (!buffer || rf_forked())
        return;
    release(buffer);
    rafter_device_close(buffer->device);
    free(buffer);
}

bool rf_buffers_overlap(const rafter_buffer *a, const rafter_buffer *b) {
    if (a->address && b->address)
        return a->address < b->address + b->bytes && b->address < a->address + a->bytes;
    return a->memory == b->memory && a->bytes > 0;
}

static rafter_status check_copy(const rafter_buffer *buffer, size_t offset, size_t bytes) {
    if (offset > buffer->bytes || bytes > buffer->bytes - offset)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%zu bytes at offset %zu leave a buffer of %zu bytes",
                       bytes, offset, buffer->bytes);
    return rf_refuse_after_fork();
}

rafter_status rafter_buffer_write(rafter_buffer *buffer, size_t offset, const void *data,
                                  size_t bytes) {
    RF_REQUIRE(buffer);
    RF_REQUIRE(data);
    RF_TRY(check_copy(buffer, offset, bytes));
    const rafter_device *device = buffer->device;
    if (bytes > 0)
        RF_TRY(device->backend->write(device->queue, buffer->memory, offset, data, bytes));
    return device->backend->finish(device->queue);
}

rafter_status rafter_buffer_read(const rafter_buffer *buffer, size_t offset, void *data,
                                 size_t bytes) {
    RF_REQUIRE(buffer);
    RF_REQUIRE(data);
    RF_TRY(check_copy(buffer, offset, bytes));
    const rafter_device *device = buffer->device;
    if (bytes > 0)
        RF_TRY(device->backend->read(device->queue, buffer->memory, offset, data, bytes));
    return device->backend->finish(device->queue);
}
