#include "bench/check.h"

#include "base/error.h"

#include <stdint.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void check(rafter_status status) {
    if (status)
        GIVE_UP("%s", *rafter_last_error() ? rafter_last_error() : rf_error());
}

void *allocate(size_t count, size_t item_bytes) {
    char *items = calloc(count ? count : 1, item_bytes);
    if (!items)
        GIVE_UP("no memory for %zu items of %zu bytes", count, item_bytes);
    /* Page faults would take longer than filling a large array does. */
    const size_t bytes = count * item_bytes, skipped = -(uintptr_t)items % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        madvise(items + skipped, bytes - skipped, MADV_HUGEPAGE);
    return items;
}
