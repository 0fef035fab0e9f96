#ifndef RF_HASH_H
#define RF_HASH_H

#include <stddef.h>
#include <stdint.h>

/* FNV-1a, going on from an earlier hash or from 0. Stored keys depend on it. */
static inline uint64_t rf_hash(uint64_t hash, const void *data, size_t bytes) {
    hash ^= 0xcbf29ce484222325U;
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3U;
    return hash;
}

#endif
