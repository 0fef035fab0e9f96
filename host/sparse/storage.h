/* A matrix as a product's kernels read it: CSR, or the merged format of docs/architecture.md. */
#ifndef RF_SPARSE_STORAGE_H
#define RF_SPARSE_STORAGE_H

#include "host/sparse/scheme.h"

typedef enum rf_part {
    /* What follows from the values: */
    RF_PART_VALUES,
    RF_PART_DICTIONARY,
    /* What follows from the structure alone: */
    RF_PART_COLUMNS,
    RF_PART_SLICES,
    RF_PART_OWNERS, /* each piece's row */
    RF_PART_PATTERNS,
    RF_PART_GIANT_STARTS,
    RF_PART_HOT_COLUMNS,
    RF_PART_SCHEDULE, /* where each group's tiles start in this array, and then those */
    RF_PART_TILE_ROWS,
    /* What the merged format only needs to place new values: */
    RF_PART_OFFSETS,
    RF_PART_ORDER,
    RF_PART_SHAPE,
    RF_PART_COUNT
} rf_part;

typedef struct rf_storage {
    rf_memory *parts[RF_PART_COUNT]; /* null where it has none */
    rf_shape shape;
    uint32_t tiles;
    uint32_t groups;      /* that the tiles are dealt out to */
    uint32_t slice_steps; /* of all slices */
    double busiest;       /* the entries of a work-item, over their mean */
} rf_storage;

/* Each makes the structure, and leaves the values to rf_store_values. */
void rf_store_csr(const rf_sparse_job *job, const rf_scheme *scheme, rf_storage *storage);
void rf_store_merged(const rf_sparse_job *job, const rf_scheme *scheme, rf_storage *storage);

/* The job's values: in the place of those that it has, if any. */
void rf_store_values(const rf_sparse_job *job, const rf_scheme *scheme, rf_storage *storage);

/* The same structure, without values. */
rf_storage rf_storage_share(rf_workshop *shop, const rf_storage *storage);
void rf_storage_release(rf_workshop *shop, rf_storage *storage);

/* The buffers that the kernels of partition.cl and pack.cl take first. */
#define RF_PARTITION(storage)                                           \
    (storage)->parts[RF_PART_SHAPE], (storage)->parts[RF_PART_OFFSETS], \
        (storage)->parts[RF_PART_OWNERS], (storage)->parts[RF_PART_GIANT_STARTS]

/* With those that fill the last tile. */
static inline uint32_t rf_stored_pieces(const rf_storage *storage) {
    return storage->tiles * storage->shape.tile;
}

static inline size_t rf_stored_slots(const rf_storage *storage) {
    const rf_shape *shape = &storage->shape;
    return (size_t)storage->slice_steps * shape->height * shape->block * shape->block;
}

/* Shares an array of the job's matrix, or copies it if it is the caller's. */
rf_memory *rf_keep(rf_workshop *shop, rf_memory *memory, size_t bytes);

#endif
