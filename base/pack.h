/* Blocks of bytes one after another, for another process of the same build. */
#ifndef RF_PACK_H
#define RF_PACK_H

#include "base/array.h"

#include <stdio.h>
#include <string.h>

/* Each block is aligned for any scalar, and a NUL follows it. */
static inline void rf_pack(FILE *out, const void *data, size_t bytes) {
    fwrite(&bytes, sizeof bytes, 1, out);
    if (bytes > 0)
        fwrite(data, 1, bytes, out);
    fwrite(&(size_t){}, 1, sizeof bytes - bytes % sizeof bytes, out);
}

/* The next block, in place. `bytes` may be null. */
static inline const void *rf_unpack(const char **next, size_t *bytes) {
    size_t size;
    memcpy(&size, *next, sizeof size);
    const char *block = *next + sizeof size;
    *next = block + rf_round_up(size + 1, sizeof size);
    if (bytes)
        *bytes = size;
    return block;
}

#define RF_PACK_ARRAY(out, array) rf_pack(out, (array).items, (array).count * sizeof *(array).items)

/* The array then borrows its items, which it must not change or free. */
#define RF_UNPACK_ARRAY(next, array)                          \
    ((array).items = (void *)rf_unpack(next, &(array).count), \
     (array).count /= sizeof *(array).items)

#endif
