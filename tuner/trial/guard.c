#include "tuner/trial/guard.h"

#include "base/random.h"

#include <stdlib.h>

constexpr int WORD = sizeof(uint32_t);
constexpr int ZONE_BYTES = 64 << 10;
constexpr int ZONE_WORDS = ZONE_BYTES / WORD;

typedef struct guarded {
    rf_memory *whole, *part;
    size_t bytes;
    uint64_t seed;
} guarded;

static rafter_device *device;
static const rf_backend *real;
static RF_ARRAY(guarded) buffers;
static rafter_outcome of_those_gone;

/* A kernel that runs past its end reads one zone and writes what it makes of that into another, or
 * back. So no two words are alike, and each is a signalling NaN, which any arithmetic changes. */
static const unsigned char *zones_of(const guarded *buffer) {
    static uint32_t words[2 * ZONE_WORDS + 1];
    uint64_t random = buffer->seed;
    for (size_t i = 0; i < RF_COUNT(words); i++)
        words[i] = ((uint32_t)rf_random(&random) & 0x803fffff) | 0x7f800001;
    return (const unsigned char *)words;
}

/* Its words are aligned as the buffer's are. */
static const unsigned char *zone_after(const guarded *buffer, const unsigned char *zones) {
    return zones + ZONE_BYTES + buffer->bytes % WORD;
}

static rafter_status fill_and_slice(guarded *buffer, size_t all_bytes) {
    const unsigned char *zones = zones_of(buffer);
    RF_TRY(real->fill(device->queue, buffer->whole, RF_POISON, all_bytes / WORD));
    RF_TRY(real->write(device->queue, buffer->whole, 0, zones, ZONE_BYTES));
    RF_TRY(real->write(device->queue, buffer->whole, ZONE_BYTES + buffer->bytes,
                       zone_after(buffer, zones), ZONE_BYTES));
    RF_TRY(real->finish(device->queue));
    RF_TRY(RF_RESERVE(buffers, buffers.count + 1));
    return real->memory_slice(buffer->whole, ZONE_BYTES, buffer->bytes, &buffer->part);
}

static rafter_status create(rf_context *context, size_t bytes, rf_memory **memory) {
    static uint64_t random;
    guarded buffer = {.bytes = bytes, .seed = rf_random(&random)};
    const size_t all_bytes = rf_round_up(bytes, WORD) + 2 * ZONE_BYTES;
    RF_TRY(real->memory_create(context, all_bytes, &buffer.whole));
    const rafter_status status = fill_and_slice(&buffer, all_bytes);
    if (status)
        real->memory_destroy(context, buffer.whole);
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

rafter_status rf_check_guard(const rf_memory *memory, rafter_outcome *outcome) {
    static unsigned char before[ZONE_BYTES];
    static unsigned char after[ZONE_BYTES];
    const guarded *buffer = find(memory);
    RF_TRY(real->read(device->queue, buffer->whole, 0, before, ZONE_BYTES));
    RF_TRY(real->read(device->queue, buffer->whole, ZONE_BYTES + buffer->bytes, after, ZONE_BYTES));
    RF_TRY(real->finish(device->queue));
    const unsigned char *zones = zones_of(buffer);
    const unsigned char *zone = zone_after(buffer, zones);
    if (memcmp(before, zones, ZONE_BYTES) == 0 && memcmp(after, zone, ZONE_BYTES) == 0)
        return RAFTER_OK;
    *outcome = RAFTER_TRIAL_OUT_OF_BOUNDS;
    size_t i = 0;
    while (before[i] == zones[i] && after[i] == zone[i])
        i++;
    return before[i] == zones[i]
               ? RF_FAIL(RAFTER_ERROR_DEVICE, "it wrote to byte %zu of a buffer of %zu",
                         buffer->bytes + i, buffer->bytes)
               : RF_FAIL(RAFTER_ERROR_DEVICE, "it wrote %zu bytes before the start of a buffer",
                         ZONE_BYTES - i);
}

rafter_status rf_check_guards(rafter_outcome *outcome) {
    for (size_t i = 0; i < buffers.count; i++)
        RF_TRY(rf_check_guard(buffers.items[i].part, outcome));
    if (of_those_gone == RAFTER_TRIAL_GOOD)
        return RAFTER_OK;
    *outcome = of_those_gone;
    return RF_FAIL(RAFTER_ERROR_DEVICE, "it wrote outside a buffer");
}

/* It may be cleaning up after a failure, whose message it keeps. */
static void destroy(rf_context *context, rf_memory *memory) {
    if (!memory)
        return;
    char message[RF_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s", rf_error());
    (void)rf_check_guard(memory, &of_those_gone);
    rf_set_error("%s", message);
    guarded *buffer = find(memory);
    real->view_destroy(buffer->part);
    real->memory_destroy(context, buffer->whole);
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
