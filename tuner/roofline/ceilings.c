#include "tuner/roofline/ceilings.h"

#include <stdlib.h>

constexpr int FIRST = RF_UNCOALESCED_BANDWIDTH;

#define MEMORY RAFTER_MEMORY_BOUND
#define COMPUTE RAFTER_COMPUTE_BOUND
#define THRESHOLD RAFTER_THRESHOLD_CHAIN
#define TRADE_OFF RAFTER_TRADE_OFF_CHAIN

static const rafter_ceiling ceilings[FIRST + RAFTER_CEILING_COUNT] = {
    [RF_UNCOALESCED_BANDWIDTH] =
        {"coalescing", "uncoalesced",
         "let neighbouring work-items touch neighbouring words, through local memory if need be",
         MEMORY, THRESHOLD, 0, 0},
    [RF_NARROW_BANDWIDTH] = {"vector width", "scalar accesses",
                             "load and store vectors of 16 bytes or more", MEMORY, THRESHOLD, 0, 0},
    [RF_STARVED_BANDWIDTH] =
        {"loads in flight", "few loads in flight",
         "keep more loads in flight: more work-items, or several loads before the first is used",
         MEMORY, THRESHOLD, 0, 0},
    [RF_CONFLICTED_BANDWIDTH] =
        {"conflict-free banks", "bank conflicts",
         "pad local arrays, so that neighbouring work-items use different banks", MEMORY, THRESHOLD,
         0, 0},
    [RF_ONE_WORD_BANDWIDTH] = {"work per item", "one word per item",
                               "give each work-item several elements", MEMORY, TRADE_OFF, 0, 0},
    [RF_CROWDED_BANDWIDTH] = {"occupancy", "low occupancy",
                              "fit more work-items on a compute unit: fewer registers, less local "
                              "memory or other groups",
                              MEMORY, TRADE_OFF, 0, 0},
    [RF_UNFUSED_RATE] = {"FMA", "no FMA",
                         "spend fewer instructions: fuse multiplications with additions, and share "
                         "index work among results",
                         COMPUTE, THRESHOLD, 0, 0},
    [RF_DIVERGENT_RATE] =
        {"uniform branches", "divergent branches",
         "keep neighbouring work-items on the same path, or regroup those that still have work",
         COMPUTE, THRESHOLD, 0, 0},
    [RF_STARVED_RATE] =
        {"arithmetic in flight", "one chain, few items",
         "keep more independent arithmetic in flight: more work-items, or several accumulators",
         COMPUTE, THRESHOLD, 0, 0},
    [RF_SCALAR_RATE] = {"vector arithmetic", "scalar arithmetic",
                        "compute on vectors of the device's native width", COMPUTE, THRESHOLD, 0,
                        0},
    [RF_LOCAL_OPERAND_RATE] = {"reuse in registers", "no reuse in registers",
                               "use each loaded value for several results, held in registers",
                               COMPUTE, TRADE_OFF, 0, 0},
    [RF_CACHED_OPERAND_RATE] =
        {"reuse in local memory", "no reuse in local memory",
         "let each group fetch a larger tile once, and share it through local memory", COMPUTE,
         TRADE_OFF, 0, 0},
};

/* Noise can lift a ceiling that costs this device nothing above its roof. */
rafter_ceiling rf_ceiling(const rf_roofline *roofline, rf_figure figure) {
    rafter_ceiling ceiling = ceilings[figure];
    const double roof = roofline->of[ceiling.roof == MEMORY ? RF_GLOBAL_BANDWIDTH : RF_F32_RATE];
    ceiling.height = RF_MIN(roofline->of[figure], roof);
    ceiling.share_of_roof = ceiling.height / roof;
    return ceiling;
}

static int in_order(const void *one, const void *other, void *roofline) {
    const rafter_ceiling a = rf_ceiling(roofline, *(const rf_figure *)one);
    const rafter_ceiling b = rf_ceiling(roofline, *(const rf_figure *)other);
    if (a.roof != b.roof || a.chain != b.chain)
        return (int)(2 * a.roof + a.chain) - (int)(2 * b.roof + b.chain);
    return (a.height > b.height) - (a.height < b.height);
}

void rf_roofline_publish(const rf_roofline *roofline, rafter_roofline *published,
                         rf_figure figures[RAFTER_CEILING_COUNT]) {
    const double *of = roofline->of;
    *published = (rafter_roofline){.global_bandwidth = of[RF_GLOBAL_BANDWIDTH],
                                   .read_bandwidth = of[RF_READ_BANDWIDTH],
                                   .cache_bandwidth = of[RF_CACHE_BANDWIDTH],
                                   .cache_bytes = of[RF_CACHE_BYTES],
                                   .local_bandwidth = of[RF_LOCAL_BANDWIDTH],
                                   .rates = {of[RF_F32_RATE], of[RF_F64_RATE], of[RF_INTEGER_RATE]},
                                   .launch_seconds = of[RF_LAUNCH_SECONDS]};
    rf_figure order[RAFTER_CEILING_COUNT];
    for (int i = 0; i < RAFTER_CEILING_COUNT; i++)
        order[i] = (rf_figure)(FIRST + i);
    qsort_r(order, RAFTER_CEILING_COUNT, sizeof *order, in_order, (void *)roofline);
    for (int i = 0; i < RAFTER_CEILING_COUNT; i++)
        published->ceilings[i] = rf_ceiling(roofline, order[i]);
    if (figures)
        memcpy(figures, order, sizeof order);
}

rafter_status rafter_device_roofline(rafter_device *device, bool measure_again,
                                     rafter_roofline *roofline) {
    RF_REQUIRE(device);
    RF_REQUIRE(roofline);
    rf_roofline figures;
    RF_TRY(rf_roofline_obtain(device, measure_again, &figures));
    rf_roofline_publish(&figures, roofline, nullptr);
    return RAFTER_OK;
}
