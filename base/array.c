#include "base/array.h"

#include <stdlib.h>
#include <string.h>

rafter_status rf_reserve(void *items_pointer, size_t *capacity, size_t wanted, size_t item_bytes) {
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    if (items && wanted <= *capacity)
        return RAFTER_OK;
    const size_t grown = RF_MAX(wanted, *capacity + *capacity / 2 + 4);
    items = reallocarray(items, grown, item_bytes);
    if (!items)
        return RF_OUT_OF_MEMORY();
    memcpy(items_pointer, &items, sizeof items);
    *capacity = grown;
    return RAFTER_OK;
}
