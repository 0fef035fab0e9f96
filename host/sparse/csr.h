/* The one form that every matrix is first brought into: checked CSR with 32-bit indices. */
#ifndef RF_CSR_H
#define RF_CSR_H

#include "host/sparse/workshop.h"

#include <rafter/matrix.h>

/* Repeated entries stay apart, so that each can be given a new value. The arrays may be the
 * caller's own. */
typedef struct rf_csr {
    uint32_t rows, columns, entries;
    rafter_arithmetic type;
    rf_memory *offsets, *indices;
    rf_memory *values; /* in the caller's order; null if all are 1 */
    rf_memory *order;  /* each entry's place in that; null if it is its own */
} rf_csr;

/* All that can be told without reading its arrays. */
rafter_status rf_check_matrix(const rafter_device *device, const rafter_matrix *matrix,
                              size_t vectors);
rafter_status rf_check_array(const rafter_device *device, const char *name, rafter_array array,
                             size_t count, size_t item_bytes);

/* The array in the device's memory, after all work that its own queue holds. */
rf_memory *rf_import_array(rf_workshop *shop, rafter_array array, size_t bytes);

/* Of a matrix that passed rf_check_matrix. */
rafter_status rf_csr_import(rf_workshop *shop, const rafter_matrix *matrix, bool transpose,
                            rf_csr *csr);
void rf_csr_release(rf_workshop *shop, rf_csr *csr);

/* Writes its values in the order of its entries. */
void rf_csr_gather_values(rf_workshop *shop, const rf_csr *csr, rf_memory *to);

static inline uint32_t rf_real_words(rafter_arithmetic type) {
    return (uint32_t)rf_real_bytes(type) / RF_WORD;
}

static inline size_t rf_csr_value_bytes(const rf_csr *csr) {
    return csr->entries * rf_real_bytes(csr->type);
}

static inline size_t rf_csr_bytes(const rf_csr *csr) {
    return ((size_t)csr->rows + 1 + csr->entries) * RF_WORD + rf_csr_value_bytes(csr);
}

#endif
