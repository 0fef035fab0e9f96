#include "bench/check.h"

#include "base/error.h"

#include <stdckdint.h>
#include <stdint.h>
#include <sys/mman.h>

constexpr int HUGE_PAGE = 2 << 20;

void check(rafter_status status) {
    if (status)
        GIVE_UP("%s", *rafter_last_error() ? rafter_last_error() : rf_error());
}

void *allocate_plain(size_t bytes) {
    void *memory = calloc(bytes ? bytes : 1, 1);
    if (!memory)
        GIVE_UP("no memory for %zu bytes", bytes);
    return memory;
}

/* Page faults would take longer than filling a large array does. */
void *allocate(size_t count, size_t item_bytes) {
    size_t bytes;
    if (ckd_mul(&bytes, count, item_bytes))
        GIVE_UP("no memory for %zu items of %zu bytes", count, item_bytes);
    char *items = allocate_plain(bytes);
    const size_t skipped = -(uintptr_t)items % HUGE_PAGE;
    if (bytes >= skipped + HUGE_PAGE)
        madvise(items + skipped, bytes - skipped, MADV_HUGEPAGE);
    return items;
}
