#include "host/sparse/sort.h"

void rf_scan(rf_workshop *shop, rf_memory *records, uint32_t count, uint32_t stride,
             uint32_t field) {
    const uint32_t chunks = (uint32_t)rf_divide_up(count, shop->chunk);
    rf_memory *starts = nullptr;
    if (chunks > 1) {
        starts = rf_allocate(shop, (size_t)chunks * RF_WORD);
        rf_step(shop, "sum_chunks", RF_BUFFERS(starts, records),
                RF_NUMBERS(chunks, count, stride, field));
        rf_scan(shop, starts, chunks, 1, 0);
    }
    rf_step(shop, "scan_chunks", RF_BUFFERS(starts, records),
            RF_NUMBERS(chunks, count, stride, field));
    rf_release(shop, starts);
}

rf_memory *rf_sort(rf_workshop *shop, rf_memory *keys, rf_memory *order, uint32_t count,
                   uint32_t greatest) {
    const uint32_t chunks = (uint32_t)rf_divide_up(count, shop->chunk);
    const uint32_t counters = chunks << shop->digit_bits;
    rf_memory *starts = rf_allocate(shop, (size_t)counters * RF_WORD);
    rf_memory *spare = nullptr;
    for (uint32_t shift = 0; shift == 0 || (uint64_t)greatest >> shift; shift += shop->digit_bits) {
        rf_memory *sorted = spare ? spare : rf_allocate(shop, (size_t)count * RF_WORD);
        rf_step(shop, "count_digits", RF_BUFFERS(starts, keys, order),
                RF_NUMBERS(chunks, count, shift));
        rf_scan(shop, starts, counters, 1, 0);
        rf_step(shop, "place_by_digit", RF_BUFFERS(sorted, starts, keys, order),
                RF_NUMBERS(chunks, count, shift));
        spare = order;
        order = sorted;
    }
    rf_release(shop, spare);
    rf_release(shop, starts);
    return order;
}
