/* The layout of DLPack 1's records, as far as a consumer needs it. */
#ifndef RF_DLPACK_H
#define RF_DLPACK_H

#include <stdint.h>

constexpr int DL_CPU = 1;
constexpr int DL_CUDA = 2;
constexpr int DL_CUDA_HOST = 3;
constexpr int DL_CUDA_MANAGED = 13;
enum { DL_INT, DL_UINT, DL_FLOAT, DL_OPAQUE, DL_BFLOAT, DL_COMPLEX, DL_BOOL };
constexpr int DL_MAJOR_VERSION = 1;
constexpr int DL_READ_ONLY = 1;

/* A capsule named "dltensor" starts with one. */
typedef struct dl_tensor {
    char *data;
    int32_t device_type, device_id;
    int32_t rank;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    const int64_t *shape;
    const int64_t *strides; /* in elements; null for a dense array in C's order */
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_managed_tensor {
    uint32_t major, minor;
    void *manager;
    void (*deleter)(struct dl_managed_tensor *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_managed_tensor;

/* In the capsule of a type's __dlpack_c_exchange_api__. Its calls give 0, or raise. */
typedef struct dl_exchange {
    uint32_t major, minor;
    const struct dl_exchange *older;
    void *allocate;
    int (*export_tensor)(void *object, dl_managed_tensor **tensor);
    void *import_tensor, *borrow_tensor;
    int (*current_stream)(int32_t device_type, int32_t device_id, void **stream);
} dl_exchange;

#endif
