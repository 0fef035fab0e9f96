/* Links the hits that belong to one group, which would keep the host busy for longer than a GPU's
 * whole scan. It compares all pairs, so the host's link.c takes over where hits are too many. */

#define OTHERS 8 /* that a work-item compares its hit with in one turn */

typedef struct {
    int left, top, right, bottom, reach;
} Box;

INLINE Box box_of(__global const rf_level *levels, __global const rf_hit *hit) {
    __global const rf_level *level = levels + hit->level;
    const int x = rf_scaled((hit->position & 0xffff) * level->step, level->scale);
    const int y = rf_scaled((hit->position >> 16) * level->step, level->scale);
    const int width = rf_scaled(WINDOW_WIDTH, level->scale);
    const int height = rf_scaled(WINDOW_HEIGHT, level->scale);
    const Box box = {x, y, x + width, y + height, rf_reach(width, height)};
    return box;
}

INLINE bool are_linked(Box a, Box b) {
    return max(max(abs(a.left - b.left), abs(a.top - b.top)),
               max(abs(a.right - b.right), abs(a.bottom - b.bottom))) <=
           (uint)min(a.reach, b.reach);
}

/* Hangs the later hit under the earlier, and then what it hung under before. */
INLINE void unite(__global rf_hit *hits, uint a, uint b) {
    while (a != b) {
        const uint later = max(a, b);
        a = min(a, b);
        b = atomic_min(&hits[later].parent, a);
        b = b == later ? a : b;
    }
}

__kernel void link_hits(__global const rf_level *restrict levels, __global uint *results,
                        uint first_hit, uint limit) {
    __local Box others[OTHERS];
    __global rf_hit *hits = (__global rf_hit *)(results + first_hit);
    const uint count = results[0] <= limit ? results[0] : 0;
    const uint group = get_local_size(0);
    const uint blocks = (count + group - 1) / group;

    for (uint turn = get_group_id(0); turn < blocks * ((count + OTHERS - 1) / OTHERS);
         turn += get_num_groups(0)) {
        const uint first_own = turn % blocks * group;
        const uint first_other = turn / blocks * OTHERS;
        const uint own = first_own + get_local_id(0);
        if (first_other >= first_own + group)
            continue;
        const Box box = box_of(levels, hits + min(own, count - 1));
        for (uint i = get_local_id(0); i < OTHERS; i += group)
            others[i] = box_of(levels, hits + min(first_other + i, count - 1));
        group_barrier(CLK_LOCAL_MEM_FENCE);
        uint links = 0;
#pragma unroll
        for (uint i = 0; i < OTHERS; i++)
            links |= (uint)(first_other + i < own && own < count && are_linked(box, others[i]))
                     << i;
        for (; links; links &= links - 1)
            unite(hits, own, first_other + 31 - clz(links & -links));
        group_barrier(CLK_LOCAL_MEM_FENCE);
    }
}
