/* Where a matrix is prepared: the kernels of cl-kernels/sparse/prepare/, and all of a plan's
 * memory.
 *
 * After a failure every call does nothing, gives null or reads zeros, until rf_workshop_finish
 * reports it. So a sequence of steps needs no checks, and leaks nothing. */
#ifndef RF_WORKSHOP_H
#define RF_WORKSHOP_H

#include "platforms/device.h"

constexpr int RF_WORD = sizeof(uint32_t);

typedef struct rf_allocation {
    rf_memory *memory;
    size_t bytes;
    int holders;
} rf_allocation;

typedef struct rf_named_kernel {
    const char *name;
    rf_kernel *kernel;
    size_t group_size;
} rf_named_kernel;

typedef struct rf_workshop {
    rafter_device *device;
    rf_queue *queue;
    rf_module *module;
    uint32_t chunk, digit_bits; /* of sort.cl */
    RF_ARRAY(rf_named_kernel) kernels;
    RF_ARRAY(rf_allocation) allocations;
    size_t held_bytes, peak_bytes;
    rafter_status status;
} rf_workshop;

/* The caller frees source->text. */
rafter_status rf_workshop_source(const rafter_device *device, rf_source *source);

/* The caller closes it, on failure too. That frees all memory that is left. */
rafter_status rf_workshop_open(rf_workshop *shop, rafter_device *device);
void rf_workshop_close(rf_workshop *shop);

/* Keeps the first failure. */
void rf_workshop_note(rf_workshop *shop, rafter_status status);

/* Reports the failure, if there was one, and forgets it. `finish` first waits for all steps. */
rafter_status rf_workshop_flush(rf_workshop *shop);
rafter_status rf_workshop_finish(rf_workshop *shop);

rf_memory *rf_allocate(rf_workshop *shop, size_t bytes);
rf_memory *rf_allocate_zeros(rf_workshop *shop, size_t bytes);
rf_memory *rf_upload(rf_workshop *shop, const void *data, size_t bytes);
rf_memory *rf_duplicate(rf_workshop *shop, rf_memory *memory, size_t bytes);
void rf_download(rf_workshop *shop, rf_memory *memory, size_t offset, void *data, size_t bytes);

/* These three take null, and memory that is not the workshop's, which they leave alone. */
rf_memory *rf_share(rf_workshop *shop, rf_memory *memory);
void rf_release(rf_workshop *shop, rf_memory *memory);
size_t rf_allocated_bytes(const rf_workshop *shop, const rf_memory *memory);

/* Queues a kernel. The first of its numbers is the count of its items. */
void rf_step(rf_workshop *shop, const char *kernel, rf_memory *const *buffers, size_t buffer_count,
             const uint32_t *numbers, size_t number_count);

#define RF_LIST(type, ...) (type[]){__VA_ARGS__}, RF_COUNT(((type[]){__VA_ARGS__}))
#define RF_BUFFERS(...) RF_LIST(rf_memory *, __VA_ARGS__)
#define RF_NUMBERS(...) RF_LIST(uint32_t, __VA_ARGS__)

#endif
