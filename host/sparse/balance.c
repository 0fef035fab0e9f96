#include "host/sparse/balance.h"

#include <stdlib.h>

constexpr int MOST_EXCHANGES = 256;
static const double CLOSE_ENOUGH = 1.002;

typedef struct load {
    uint64_t weight;
    uint32_t index; /* of an item, or of a bin */
} load;

static bool is_lighter(load a, load b) {
    return a.weight != b.weight ? a.weight < b.weight : a.index < b.index;
}

static int from_heaviest(const void *a, const void *b) {
    const load *one = a;
    const load *other = b;
    if (one->weight != other->weight)
        return one->weight > other->weight ? -1 : 1;
    return one->index < other->index ? -1 : 1;
}

/* Of a heap whose top, the lightest, has gained weight. */
static void sink(load *heap, uint32_t count) {
    const load top = heap[0];
    uint32_t at = 0;
    for (uint32_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && is_lighter(heap[child + 1], heap[child]);
        if (!is_lighter(heap[child], top))
            break;
        heap[at] = heap[child];
    }
    heap[at] = top;
}

typedef struct partition {
    load *items, *bins; /* the items from the heaviest */
    uint32_t count, bin_count;
    uint32_t *bin_of;
} partition;

/* The first item from `i` on that lies in the bin. */
static uint32_t next_in(const partition *p, const load *bin, uint32_t i) {
    while (i < p->count && p->bin_of[p->items[i].index] != bin->index)
        i++;
    return i;
}

/* Swaps the pair whose difference is nearest to half of the gap. False if none narrows it. */
static bool exchange(partition *p, load *heavy, load *light) {
    const int64_t gap = (int64_t)(heavy->weight - light->weight);
    int64_t least_gap = gap;
    load given = {};
    load taken = {};
    uint32_t i = next_in(p, heavy, 0);
    uint32_t j = next_in(p, light, 0);
    while (i < p->count && j < p->count) {
        const int64_t left = gap - 2 * (int64_t)(p->items[i].weight - p->items[j].weight);
        if (llabs(left) < least_gap) {
            least_gap = llabs(left);
            given = p->items[i];
            taken = p->items[j];
        }
        if (left < 0)
            i = next_in(p, heavy, i + 1);
        else
            j = next_in(p, light, j + 1);
    }
    if (least_gap == gap)
        return false;
    p->bin_of[given.index] = light->index;
    p->bin_of[taken.index] = heavy->index;
    heavy->weight -= given.weight - taken.weight;
    light->weight += given.weight - taken.weight;
    return true;
}

static void refine(partition *p) {
    for (int round = 0; round < MOST_EXCHANGES; round++) {
        load *heavy = p->bins;
        load *light = p->bins;
        for (load *bin = p->bins; bin < p->bins + p->bin_count; bin++) {
            heavy = is_lighter(*heavy, *bin) ? bin : heavy;
            light = is_lighter(*bin, *light) ? bin : light;
        }
        if ((double)heavy->weight <= CLOSE_ENOUGH * (double)light->weight ||
            !exchange(p, heavy, light))
            return;
    }
}

rafter_status rf_balance(const uint32_t *weights, uint32_t count, uint32_t bin_count,
                         uint32_t *bin_of) {
    load *loads = calloc((size_t)count + bin_count, sizeof *loads);
    if (!loads)
        return RF_OUT_OF_MEMORY();
    partition p = {loads, loads + count, count, bin_count, bin_of};
    for (uint32_t i = 0; i < count; i++)
        p.items[i] = (load){weights[i], i};
    for (uint32_t b = 0; b < bin_count; b++)
        p.bins[b].index = b;
    qsort(p.items, count, sizeof *p.items, from_heaviest);
    for (const load *item = p.items; item < p.items + count; item++) {
        bin_of[item->index] = p.bins[0].index;
        p.bins[0].weight += item->weight;
        sink(p.bins, bin_count);
    }
    refine(&p);
    free(loads);
    return RAFTER_OK;
}
