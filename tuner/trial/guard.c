#include "tuner/trial/guard.h"

#include <stdlib.h>

enum { ZONE_BYTES = 64 << 10 };

typedef struct guarded {
    rf_memory *whole, *part;
    size_t bytes;
} guarded;

static rafter_device *device;
static const rf_backend *real;
static RF_ARRAY(guarded) buffers;
static bool one_was_damaged;

static rafter_status fill_and_slice(guarded *buffer, size_t all_bytes) {
    RF_TRY(real->fill(device->queue, buffer->whole, RF_POISON, all_bytes / sizeof(uint32_t)));
    RF_TRY(real->finish(device->queue));
    RF_TRY(RF_RESERVE(buffers, buffers.count + 1));
    return real->memory_slice(buffer->whole, ZONE_BYTES, buffer->bytes, &buffer->part);
}

static rafter_status create(rf_context *context, size_t bytes, rf_memory **memory) {
    guarded buffer = {.bytes = bytes};
    const size_t all_bytes = rf_round_up(bytes, sizeof(uint32_t)) + 2 * ZONE_BYTES;
    RF_TRY(real->memory_create(context, all_bytes, &buffer.whole));
    const rafter_status status = fill_and_slice(&buffer, all_bytes);
    if (status)
        real->memory_destroy(buffer.whole);
    else
        buffers.items[buffers.count++] = buffer;
    *memory = buffer.part;
    return status;
}

static guarded *find(const rf_memory *memory) {
    guarded *buffer = buffers.items;
    while (buffer->part != memory)
        buffer++;
    return buffer;
}

rafter_status rf_check_guard(const rf_memory *memory) {
    static unsigned char before[ZONE_BYTES];
    static unsigned char after[ZONE_BYTES];
    const guarded *buffer = find(memory);
    RF_TRY(real->read(device->queue, buffer->whole, 0, before, ZONE_BYTES));
    RF_TRY(real->read(device->queue, buffer->whole, ZONE_BYTES + buffer->bytes, after, ZONE_BYTES));
    RF_TRY(real->finish(device->queue));
    for (size_t i = 0; i < ZONE_BYTES; i++) {
        if (after[i] != rf_poison_at(buffer->bytes + i))
            return RF_FAIL(RAFTER_ERROR_ARGUMENT, "it wrote to byte %zu of a buffer of %zu",
                           buffer->bytes + i, buffer->bytes);
        if (before[i] != rf_poison_at(i))
            return RF_FAIL(RAFTER_ERROR_ARGUMENT, "it wrote %zu bytes before the start of a buffer",
                           ZONE_BYTES - i);
    }
    return RAFTER_OK;
}

rafter_status rf_check_guards(void) {
    for (size_t i = 0; i < buffers.count; i++)
        RF_TRY(rf_check_guard(buffers.items[i].part));
    return one_was_damaged ? RF_FAIL(RAFTER_ERROR_ARGUMENT, "it wrote outside a buffer")
                           : RAFTER_OK;
}

/* It may be cleaning up after a failure, whose message it keeps. */
static void destroy(rf_memory *memory) {
    if (!memory)
        return;
    char message[RF_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s", rf_error());
    one_was_damaged |= rf_check_guard(memory) == RAFTER_ERROR_ARGUMENT;
    rf_set_error("%s", message);
    guarded *buffer = find(memory);
    real->memory_destroy(buffer->part);
    real->memory_destroy(buffer->whole);
    *buffer = buffers.items[--buffers.count];
}

void rf_guard_buffers(rafter_device *to_guard) {
    static rf_backend guarding;
    device = to_guard;
    real = device->backend;
    guarding = *real;
    guarding.memory_create = create;
    guarding.memory_destroy = destroy;
    device->backend = &guarding;
}
