#include "host/sparse/workshop.h"

#include "platforms/program.h"

#include <stdlib.h>

constexpr int GPU_GROUP = 256;
constexpr int CPU_GROUPS_PER_UNIT = 8;

static uint32_t chunk_for(const rafter_device *device) {
    return rf_is_cpu(device) ? 16384 : 32;
}

/* A GPU's work-item has no room for many counters. */
static uint32_t digit_bits_for(const rafter_device *device) {
    return rf_is_cpu(device) ? 8 : 4;
}

rafter_status rf_workshop_source(const rafter_device *device, rf_source *source) {
    static const char *const files[] = {"prelude.cl",
                                        "sparse/records.h",
                                        "sparse/prepare/items.cl",
                                        "sparse/prepare/sort.cl",
                                        "sparse/prepare/import.cl",
                                        "sparse/prepare/census.cl",
                                        "sparse/prepare/distinct.cl",
                                        "sparse/prepare/partition.cl",
                                        "sparse/prepare/pack.cl"};
    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    fprintf(draft.out, "#define BY_RANGES %d\n#define CHUNK %uu\n#define DIGIT_BITS %u\n",
            rf_is_cpu(device), chunk_for(device), digit_bits_for(device));
    for (size_t i = 0; i < RF_COUNT(files); i++)
        rf_include_kernel(draft.out, files[i]);
    RF_TRY(rf_draft_close(&draft));
    *source = (rf_source){.text = draft.text};
    return RAFTER_OK;
}

rafter_status rf_workshop_open(rf_workshop *shop, rafter_device *device) {
    *shop = (rf_workshop){.device = rf_device_retain(device),
                          .queue = device->queue,
                          .chunk = chunk_for(device),
                          .digit_bits = digit_bits_for(device)};
    rf_source source;
    RF_TRY(rf_workshop_source(device, &source));
    const rafter_status status = rf_program_obtain(device, &source, &shop->module);
    free(source.text);
    return status;
}

void rf_workshop_close(rf_workshop *shop) {
    if (!shop->device)
        return;
    for (size_t i = 0; i < shop->allocations.count; i++)
        rf_memory_destroy(shop->device, shop->allocations.items[i].memory);
    for (size_t i = 0; i < shop->kernels.count; i++)
        shop->device->backend->kernel_destroy(shop->kernels.items[i].kernel);
    shop->device->backend->module_destroy(shop->module);
    free(shop->allocations.items);
    free(shop->kernels.items);
    rafter_device_close(shop->device);
}

/* Failures */

void rf_workshop_note(rf_workshop *shop, rafter_status status) {
    if (!shop->status)
        shop->status = status;
}

#define ATTEMPT(shop, call) ((shop)->status = (shop)->status ? (shop)->status : (call))

rafter_status rf_workshop_flush(rf_workshop *shop) {
    const rafter_status status = ATTEMPT(shop, shop->device->backend->flush(shop->queue));
    shop->status = RAFTER_OK;
    return status;
}

/* Also after a failure, no step goes on reading the caller's arrays. */
rafter_status rf_workshop_finish(rf_workshop *shop) {
    rf_workshop_note(shop, shop->device->backend->finish(shop->queue));
    return rf_workshop_flush(shop);
}

/* Memory */

rf_memory *rf_allocate(rf_workshop *shop, size_t bytes) {
    rf_memory *memory = nullptr;
    ATTEMPT(shop, RF_RESERVE(shop->allocations, shop->allocations.count + 1));
    if (ATTEMPT(shop, rf_memory_create(shop->device, bytes, &memory)))
        return nullptr;
    shop->allocations.items[shop->allocations.count++] = (rf_allocation){memory, bytes, 1};
    shop->held_bytes += bytes;
    shop->peak_bytes = RF_MAX(shop->peak_bytes, shop->held_bytes);
    return memory;
}

rf_memory *rf_allocate_zeros(rf_workshop *shop, size_t bytes) {
    rf_memory *memory = rf_allocate(shop, bytes);
    if (bytes > 0)
        ATTEMPT(shop, shop->device->backend->fill(shop->queue, memory, 0, bytes / RF_WORD));
    return memory;
}

rf_memory *rf_upload(rf_workshop *shop, const void *data, size_t bytes) {
    rf_memory *memory = rf_allocate(shop, bytes);
    if (bytes > 0)
        ATTEMPT(shop, shop->device->backend->write(shop->queue, memory, 0, data, bytes));
    ATTEMPT(shop, shop->device->backend->finish(shop->queue));
    return memory;
}

rf_memory *rf_duplicate(rf_workshop *shop, rf_memory *memory, size_t bytes) {
    rf_memory *copy = rf_allocate(shop, bytes);
    if (bytes > 0)
        ATTEMPT(shop, shop->device->backend->copy(shop->queue, copy, memory, bytes));
    return copy;
}

void rf_download(rf_workshop *shop, rf_memory *memory, size_t offset, void *data, size_t bytes) {
    if (bytes > 0)
        ATTEMPT(shop, shop->device->backend->read(shop->queue, memory, offset, data, bytes));
    if (ATTEMPT(shop, shop->device->backend->finish(shop->queue)))
        memset(data, 0, bytes);
}

static rf_allocation *find(const rf_workshop *shop, const rf_memory *memory) {
    for (size_t i = 0; i < shop->allocations.count; i++)
        if (shop->allocations.items[i].memory == memory)
            return &shop->allocations.items[i];
    return nullptr;
}

rf_memory *rf_share(rf_workshop *shop, rf_memory *memory) {
    rf_allocation *allocation = find(shop, memory);
    if (allocation)
        allocation->holders++;
    return memory;
}

void rf_release(rf_workshop *shop, rf_memory *memory) {
    rf_allocation *allocation = find(shop, memory);
    if (!allocation || --allocation->holders > 0)
        return;
    rf_memory_destroy(shop->device, memory);
    shop->held_bytes -= allocation->bytes;
    *allocation = shop->allocations.items[--shop->allocations.count];
}

size_t rf_allocated_bytes(const rf_workshop *shop, const rf_memory *memory) {
    const rf_allocation *allocation = find(shop, memory);
    return allocation ? allocation->bytes : 0;
}

/* Steps */

static rafter_status find_kernel(rf_workshop *shop, const char *name, rf_named_kernel *found) {
    for (size_t i = 0; i < shop->kernels.count; i++) {
        *found = shop->kernels.items[i];
        if (strcmp(found->name, name) == 0)
            return RAFTER_OK;
    }
    const rafter_device *device = shop->device;
    rf_kernel_facts facts;
    RF_TRY(RF_RESERVE(shop->kernels, shop->kernels.count + 1));
    RF_TRY(device->backend->kernel_create(device->context, shop->module, name, &found->kernel,
                                          &facts));
    found->name = name;
    found->group_size = rf_is_cpu(device) ? 1 : RF_MIN(GPU_GROUP, facts.max_group_size);
    shop->kernels.items[shop->kernels.count++] = *found;
    return RAFTER_OK;
}

void rf_step(rf_workshop *shop, const char *kernel, rf_memory *const *buffers, size_t buffer_count,
             const uint32_t *numbers, size_t number_count) {
    const rafter_device *device = shop->device;
    rf_named_kernel named;
    if (numbers[0] == 0 || ATTEMPT(shop, find_kernel(shop, kernel, &named)))
        return;
    const size_t resident = (size_t)device->info.compute_units *
                            (rf_is_cpu(device) ? CPU_GROUPS_PER_UNIT : device->unit.items);
    rf_launch launch = {named.kernel,
                        .groups = {rf_divide_up(RF_MIN(numbers[0], resident), named.group_size)},
                        .group_size = {named.group_size}};
    for (size_t i = 0; i < buffer_count; i++)
        RF_PASS(&launch, buffers[i]);
    for (size_t i = 0; i < number_count; i++)
        RF_PASS(&launch, numbers[i]);
    shop->status = device->backend->launch(shop->queue, &launch);
}
