#include "tuner/roofline/demand.h"

#include <math.h>

constexpr int MAX_ITEM_REGISTERS = 255;
constexpr int USUAL_REGISTERS = 32;

static double known_or(double value, double otherwise) {
    return value > 0 ? value : otherwise;
}

rf_roofs rf_roofs_over(const rf_roofline *roofline, const rf_cost *cost) {
    const double *of = roofline->of;
    rf_roofs roofs = {.fits_in_cache = cost->bytes <= of[RF_CACHE_BYTES],
                      .bandwidth = of[RF_GLOBAL_BANDWIDTH],
                      .rate = known_or(of[RF_F32_RATE + (int)cost->arithmetic], of[RF_F32_RATE])};
    if (roofs.fits_in_cache || cost->mostly_reads)
        roofs.bandwidth =
            fmax(roofs.bandwidth, of[roofs.fits_in_cache ? RF_CACHE_BANDWIDTH : RF_READ_BANDWIDTH]);
    const double to_move = cost->bytes / roofs.bandwidth;
    const double to_compute = cost->operations / roofs.rate;
    roofs.bound = to_compute > to_move ? RAFTER_COMPUTE_BOUND : RAFTER_MEMORY_BOUND;
    roofs.seconds = fmax(to_move, to_compute);
    return roofs;
}

/* Data that nearly fits in the cache may be served by any level of it. */
double rf_floor(const rf_roofline *roofline, const rf_cost *cost) {
    if (cost->is_assumed)
        return 0;
    const rf_roofs roofs = rf_roofs_over(roofline, cost);
    const double *of = roofline->of;
    const double bandwidth = cost->bytes <= 2 * of[RF_CACHE_BYTES]
                                 ? fmax(of[RF_LOCAL_BANDWIDTH], roofs.bandwidth)
                                 : roofs.bandwidth;
    return fmax(cost->bytes / bandwidth, cost->operations / roofs.rate);
}

bool rf_beats_floor(const rf_roofline *roofline, const rf_cost *cost, double seconds) {
    return seconds * 1.1 < rf_floor(roofline, cost);
}

bool rf_is_impossible(const rf_roofline *roofline, const rf_cost *cost, double seconds) {
    return !(seconds * 50 > cost->groups * roofline->of[RF_GROUP_SECONDS]) || isinf(seconds);
}

/* Of a CPU, which one group fills. */
static bool is_core(const rf_roofline *roofline) {
    return roofline->of[RF_UNIT_LANES] == 1;
}

static double lanes_of_group(const rf_roofline *roofline, const rf_cost *cost) {
    const double lanes = roofline->of[RF_UNIT_LANES];
    return ceil(known_or(cost->group_size, 1) / lanes) * lanes;
}

static double resident_groups(const rf_roofline *roofline, const rf_cost *cost) {
    const double *of = roofline->of;
    const double lanes = lanes_of_group(roofline, cost);
    const double registers = fmin(known_or(cost->registers, USUAL_REGISTERS), MAX_ITEM_REGISTERS);
    double groups = fmin(of[RF_UNIT_GROUPS], of[RF_UNIT_ITEMS] / lanes);
    groups = fmin(groups, of[RF_UNIT_REGISTERS] / (registers * lanes));
    groups = fmin(groups, of[RF_UNIT_LOCAL_BYTES] / known_or(cost->group_local_bytes, 1));
    const double offered = ceil(cost->groups / known_or(cost->launches, 1) / of[RF_UNITS]);
    return fmax(1, floor(fmin(groups, offered)));
}

double rf_occupancy(const rf_roofline *roofline, const rf_cost *cost) {
    const double groups = resident_groups(roofline, cost);
    return is_core(roofline)
               ? 1
               : groups * lanes_of_group(roofline, cost) / roofline->of[RF_UNIT_ITEMS];
}

/* The uncoalesced ceiling is that of accesses which use one word in eight. */
static double cache_seconds(const rf_roofline *roofline, const rf_cost *cost) {
    const double scatter = fmax(0, fmin(1, (1 / known_or(cost->coalescing, 1) - 1) / 7));
    return known_or(cost->cache_bytes, cost->bytes) *
           ((1 - scatter) / roofline->of[RF_CACHE_BANDWIDTH] +
            scatter / roofline->of[RF_UNCOALESCED_BANDWIDTH]);
}

rf_demand rf_demand_of(const rf_roofline *roofline, const rf_cost *cost) {
    const double *of = roofline->of;
    const rf_roofs roofs = rf_roofs_over(roofline, cost);
    const double launches = known_or(cost->launches, 1);
    const double groups_per_unit = known_or(cost->groups, 1) / launches / of[RF_UNITS];
    const double resident = resident_groups(roofline, cost);
    const double lanes = lanes_of_group(roofline, cost);

    /* A unit's own pipelines lose time to idle lanes, to the unit with the most groups, and to
     * having too few sets of lanes to switch among. */
    const double lane_use = known_or(cost->lane_use, 1) * known_or(cost->group_size, 1) / lanes;
    const double imbalance = ceil(groups_per_unit) / groups_per_unit;
    const double starvation =
        is_core(roofline) ? 1 : 1 + 2 * of[RF_UNIT_LANES] / (resident * lanes);
    const double slowdown = imbalance * starvation / lane_use;
    const double spills =
        is_core(roofline)
            ? 1
            : fmax(1, cost->registers / fmin(MAX_ITEM_REGISTERS, of[RF_UNIT_REGISTERS] / lanes));
    const double instructions =
        fmax(cost->instructions / of[RF_F32_RATE], cost->operations / 2 / roofs.rate);
    const double waves = launches * ceil(groups_per_unit / resident);
    const double steps = waves * known_or(cost->round_trips, 1);
    rf_demand demand = {{
        [RF_MEMORY] = cost->bytes / roofs.bandwidth,
        [RF_CACHE] = cache_seconds(roofline, cost),
        [RF_LOCAL] = slowdown * cost->local_bytes * known_or(cost->bank_conflicts, 1) /
                     of[RF_LOCAL_BANDWIDTH],
        [RF_ISSUE] = slowdown * spills * 2 * instructions,
        [RF_LATENCY] = steps * of[RF_ROUND_TRIP_SECONDS],
        [RF_DISPATCH] = fmax(cost->groups * of[RF_GROUP_SECONDS], launches * of[RF_LAUNCH_SECONDS]),
    }};

    /* Only other groups can work while one waits for memory, and in a launch's first and last step
     * there are none. */
    double *seconds = demand.seconds;
    const double working = fmax(seconds[RF_ISSUE], seconds[RF_LOCAL]);
    const double waiting = fmax(fmax(seconds[RF_MEMORY], seconds[RF_CACHE]), seconds[RF_LATENCY]);
    seconds[RF_SERIAL] = fmin(working, waiting) / (2 * (resident + 1)) +
                         working * launches / (2 * steps) +
                         (2 * launches + cost->serial_round_trips) * of[RF_ROUND_TRIP_SECONDS];
    return demand;
}
