/* The device interface: all that Rafter asks of a driver.
 *
 * Work on one queue runs in order, and is asynchronous until `finish` or `event_wait`.
 * A kernel belongs to one thread at a time; every other handle may be shared.
 * Each `destroy` takes null. */
#ifndef RF_BACKEND_H
#define RF_BACKEND_H

#include "base/file.h"

#include <rafter/kernel.h>

/* A back end casts its own handles to these; they are defined nowhere. */
typedef struct rf_device_id rf_device_id;
typedef struct rf_context rf_context;
typedef struct rf_queue rf_queue;
typedef struct rf_memory rf_memory;
typedef struct rf_event rf_event;
typedef struct rf_module rf_module;
typedef struct rf_kernel rf_kernel;
typedef struct rf_graph rf_graph;

typedef struct rf_backend rf_backend;

/* What one compute unit holds at once. Few drivers say, so these are typical for the vendor. */
typedef struct rf_unit {
    int lanes; /* work-items that run in lockstep */
    int items, groups;
    int registers;
    int local_bytes;
    bool has_ptx;        /* kernels may hold NVIDIA's assembly */
    bool has_ampere_ptx; /* with TF32 tensor cores, and asynchronous copies to local memory */
    bool overlaps_launches;
    bool has_known_encoding; /* of instructions, which can then be patched */
} rf_unit;

constexpr int RF_MAX_DEVICES = 32; /* of one back end */

typedef struct rf_device_entry {
    rafter_device_info info;
    rf_unit unit;
    const rf_backend *backend;
    rf_device_id *id;
} rf_device_entry;

/* Host memory that the device copies from and to at full speed. */
typedef struct rf_pinned {
    void *host;
    void *owner;
} rf_pinned;

typedef enum rf_language { RF_OPENCL_C, RF_CUDA_CPP, RF_PTX } rf_language;

/* In CUDA C++ the text may go on with headers: each is this, its name on a line, and its text. */
#define RF_NEXT_HEADER "\x1c"

/* What a module is built from. Every back end takes OpenCL C. */
typedef struct rf_source {
    char *text; /* null where a plan needs no module */
    rf_language language;
    int max_registers; /* per work-item; 0 leaves it to the compiler */
    /* With a user's kernel, and null with Rafter's own: */
    const char *options; /* for the compiler */
    const char *entry;   /* the only kernel that will be asked for */
    bool stops_at_ptx;   /* on CUDA: the module can only be exported */
} rf_source;

constexpr int RF_MAX_ARGUMENTS = RAFTER_MAX_KERNEL_ARGUMENTS;
constexpr int RF_MAX_ARGUMENT_BYTES = 64;

typedef enum rf_placement { RF_SCALAR, RF_VECTOR, RF_LOCAL_ARRAY } rf_placement;

typedef struct rf_argument_facts {
    char type[32]; /* without its star; "" where the driver says nothing of the argument */
    rf_placement placement;
    size_t bytes; /* of a scalar, where the driver does not check that itself; or 0 */
} rf_argument_facts;

/* Of arguments it speaks only for a source's `entry`. */
typedef struct rf_kernel_facts {
    size_t max_group_size;
    size_t argument_count;
    rf_argument_facts arguments[RF_MAX_ARGUMENTS];
} rf_kernel_facts;

typedef struct rf_launch {
    rf_kernel *kernel;
    size_t groups[3], group_size[3]; /* a zero counts as 1 */
    size_t shared_bytes;             /* for the `extern __shared__` of CUDA C++ */
    bool overlaps; /* it may start early, where the unit can, as its kernel waits by overlap.cl */
    size_t argument_count;
    struct {
        size_t bytes;
        bool is_local;                              /* local memory of that size, with no value */
        unsigned char value[RF_MAX_ARGUMENT_BYTES]; /* an `rf_memory *` passes its buffer */
        const void *large_value; /* if not null, in its place: up to 4,000 bytes, on CUDA alone */
    } arguments[RF_MAX_ARGUMENTS];
} rf_launch;

/* c = alpha·a·b + beta·c in f32, row-major, with a of m×k and b of k×n. */
typedef struct rf_gemm {
    size_t m, n, k;
    float alpha, beta;
    rf_memory *a, *b, *c;
} rf_gemm;

struct rf_backend {
    rf_language language; /* its own */

    /* Fills in up to `capacity` devices, and returns how many. */
    size_t (*enumerate)(rf_device_entry *entries, size_t capacity);

    rafter_status (*context_create)(const rf_device_entry *entry, rf_context **context);
    void (*context_destroy)(rf_context *context);
    /* Whether each can use the other's memory, kernels and events. */
    bool (*same_context)(const rf_context *one, const rf_context *other);

    /* Only a `timed` queue's events can be given to `event_elapsed`. */
    rafter_status (*queue_create)(rf_context *context, bool timed, rf_queue **queue);
    void (*queue_destroy)(rf_queue *queue); /* waits for its work */
    rafter_status (*flush)(rf_queue *queue);
    rafter_status (*finish)(rf_queue *queue);
    /* The same, for a queue whose stream the caller may have destroyed by now. */
    rafter_status (*finish_former)(rf_queue *queue);
    /* Whether its work goes into the caller's CUDA graph, and so does not run yet. */
    bool (*is_capturing)(rf_queue *queue);

    rafter_status (*memory_create)(rf_context *context, size_t bytes, rf_memory **memory);
    void (*memory_destroy)(rf_context *context,
                           rf_memory *memory); /* queued work may still use it */
    /* A part of `whole`, which must outlive it. The offset is a multiple of 4096. */
    rafter_status (*memory_slice)(rf_memory *whole, size_t offset, size_t bytes, rf_memory **part);
    void (*view_destroy)(rf_memory *view); /* a slice, or the caller's own memory */
    rafter_status (*pinned_create)(rf_context *context, size_t bytes, rf_pinned *pinned);
    void (*pinned_destroy)(rf_context *context, rf_pinned pinned);

    /* Host memory must stay as it is until the copy is complete. */
    rafter_status (*write)(rf_queue *queue, rf_memory *to, size_t offset, const void *from,
                           size_t bytes);
    rafter_status (*read)(rf_queue *queue, rf_memory *from, size_t offset, void *to, size_t bytes);
    rafter_status (*copy)(rf_queue *queue, rf_memory *to, rf_memory *from, size_t bytes);
    rafter_status (*fill)(rf_queue *queue, rf_memory *memory, uint32_t word, size_t words);

    /* An event marks the end of all that is on its queue when it is recorded. */
    rafter_status (*event_record)(rf_queue *queue, rf_event **event);
    rafter_status (*event_wait)(rf_event *event);
    rafter_status (*queue_after)(rf_queue *queue, rf_event *event);
    rafter_status (*event_elapsed)(rf_event *start, rf_event *end, double *seconds);
    void (*event_destroy)(rf_event *event);

    rafter_status (*module_build)(rf_context *context, const rf_source *source, rf_module **module);
    /* Appends the module's binary to `binary`. */
    rafter_status (*module_export)(rf_module *module, rf_bytes *binary);
    rafter_status (*module_load)(rf_context *context, const rf_source *source, const void *binary,
                                 size_t bytes, rf_module **module);
    void (*module_destroy)(rf_module *module);
    rafter_usage (*module_usage)(const rf_module *module);

    rafter_status (*kernel_create)(rf_context *context, rf_module *module, const char *name,
                                   rf_kernel **kernel, rf_kernel_facts *facts);
    void (*kernel_destroy)(rf_kernel *kernel);
    rafter_status (*launch)(rf_queue *queue, const rf_launch *launch);

    /* For recording.h. All three are null where the driver has no graphs. */
    rafter_status (*graph_create)(rf_context *context, const rf_launch *launches, size_t count,
                                  rf_graph **graph);
    rafter_status (*graph_launch)(rf_queue *queue, rf_graph *graph);
    void (*graph_destroy)(rf_context *context, rf_graph *graph);

    /* RAFTER_ERROR_UNSUPPORTED where no BLAS library is installed. */
    rafter_status (*gemm)(rf_queue *queue, const rf_gemm *product);
};

extern const rf_backend rf_cuda_backend, rf_opencl_backend;

#endif
