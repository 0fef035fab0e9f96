/* Work is counted in lanes that are occupied, whether or not they have a window to work on. */
#include "host/cascade/cost.h"

#include "host/cascade/census.h"

#include <math.h>

constexpr int WARP = 32;
constexpr int WORD = sizeof(uint32_t);

/* Of one lane: words read or written in the arena or the nearest cache, instructions, and the time
 * that it waits for them, in round trips to global memory. */
typedef struct price {
    double words, instructions, wait;
} price;

static const price PIXEL = {10, 45, 0.3};
static const price WINDOW = {14, 70, 0.3};
static const price COMPILED_NODE = {6.5, 15, 0.02};
static const price TABLE_NODE = {13, 40, 0.15};
static const price SHARED_NODE = {32, 40, 0.25}; /* a team's reads meet in the banks */
static const price REGROUPING = {6, 30, 0.3};

typedef struct tally {
    const rafter_cascade *cascade;
    const rf_census *census;
    const rf_layout *layout;
    const rf_tiling *tiling;
    rf_cost cost;
    double waits;        /* of all tiles */
    double longest_wait; /* of one */
} tally;

/* LBP reads 16 corners, where Haar reads about 9. */
static price for_cascade(const tally *t, price node) {
    const double scale = t->cascade->is_lbp ? 2 : 1;
    return (price){node.words * scale, node.instructions * scale, node.wait};
}

static void charge(tally *t, price each, double lanes) {
    t->cost.local_bytes += WORD * each.words * lanes;
    t->cost.instructions += each.instructions * lanes;
}

static double nodes_of(const tally *t, int stage) {
    return (double)t->cascade->stages.items[stage].node_count;
}

static int stage_count(const tally *t) {
    return (int)t->cascade->stages.count;
}

static int counted_as(int stage) {
    return RF_MIN(stage, RF_CENSUS_STAGES - 1);
}

static double runs_entering(const tally *t, int stage, int width) {
    return t->census->runs[counted_as(stage)][__builtin_ctz((unsigned)width)];
}

static price solo_node(const tally *t, int stage) {
    return for_cascade(t, stage < t->layout->compiled_stages ? COMPILED_NODE : TABLE_NODE);
}

/* Work-groups */

/* One stage in the tiles of one class. Returns how long each of them waits. */
static double scan_crowd(tally *t, int stage, rf_crowd crowd) {
    const rf_layout *layout = t->layout;
    const double group = layout->group;
    const double windows = crowd.windows / crowd.tiles;
    const double nodes = nodes_of(t, stage);
    if (stage == 0 || !layout->local_queue || stage < layout->solo_stages) {
        const double share = windows / WARP;
        const double fullest_bank = fmin(windows, share + sqrt(2 * share) + 0.5);
        const double warps =
            stage > 0 && layout->local_queue
                ? fullest_bank
                : windows * runs_entering(t, stage, WARP) / runs_entering(t, stage, 1);
        const price node = solo_node(t, stage);
        charge(t, node, crowd.tiles * warps * WARP * nodes);
        charge(t, REGROUPING, crowd.tiles * warps * WARP);
        return ceil(warps * WARP / group) * (nodes * node.wait + REGROUPING.wait);
    }
    const double teams = fmin(windows, group);
    const double members = fmax(1, fmin(floor(group / teams), layout->team));
    const double steps = ceil(windows / group) * ceil(nodes / members);
    charge(t, for_cascade(t, SHARED_NODE),
           crowd.tiles * steps * ceil(teams * members / WARP) * WARP);
    charge(t, REGROUPING, crowd.tiles * group);
    return steps * SHARED_NODE.wait + 2 * REGROUPING.wait;
}

/* Returns the wait of a window that passes every stage. */
static double finish(tally *t) {
    const int first = RF_MIN(t->layout->scan_stages, stage_count(t) - 1);
    const double lanes = (double)rf_round_up((size_t)t->layout->finish_group, WARP);
    const rafter_size window = t->cascade->window;
    const double pixel_steps =
        ceil((window.width + 1.0) / t->layout->finish_group) * (window.height + 1);
    charge(t, PIXEL, runs_entering(t, first, 1) * pixel_steps * WARP);
    double wait = pixel_steps * PIXEL.wait;
    for (int stage = first; stage < stage_count(t); stage++) {
        const double steps = ceil(nodes_of(t, stage) / t->layout->finish_group);
        charge(t, for_cascade(t, SHARED_NODE), runs_entering(t, stage, 1) * steps * lanes);
        wait += runs_entering(t, stage, 1) > 0 ? steps * SHARED_NODE.wait + REGROUPING.wait : 0;
    }
    return wait;
}

static void count_groups(tally *t, const rafter_device_info *device) {
    const rf_layout *layout = t->layout;
    const rf_tiling *tiling = t->tiling;
    const double columns = layout->span + t->cascade->window.width;
    const double windows = (double)t->census->survey.depths.count;
    charge(t, PIXEL, tiling->table_rows * ceil(columns / WARP) * WARP);
    charge(t, WINDOW, windows);
    t->waits = tiling->table_rows * ceil(columns / layout->group) * PIXEL.wait +
               windows / layout->group * WINDOW.wait;
    t->longest_wait = t->waits / tiling->tiles;
    for (int stage = 0; stage < layout->scan_stages; stage++) {
        double longest = 0;
        for (int k = 0; k < RF_CROWD_CLASSES; k++) {
            const rf_crowd crowd = tiling->crowds[counted_as(stage)][k];
            const double wait = crowd.tiles > 0 ? scan_crowd(t, stage, crowd) : 0;
            t->waits += crowd.tiles * wait;
            longest = fmax(longest, wait);
        }
        t->longest_wait += longest;
    }

    rf_cost *cost = &t->cost;
    cost->launches =
        (double)(layout->all_scales_at_once ? t->census->images : t->census->levels.count);
    cost->groups = tiling->tiles;
    if (layout->groups_per_unit)
        cost->groups =
            fmin(cost->groups, cost->launches * layout->groups_per_unit * device->compute_units);
    cost->round_trips = t->waits / cost->groups;
    cost->serial_round_trips =
        (double)t->census->images * finish(t) + cost->launches * t->longest_wait / 2;
    cost->registers = layout->max_registers ? layout->max_registers : 80;
    cost->group_local_bytes = layout->arena_is_local ? WORD * layout->arena_words + 1024 : 0;
}

/* Vectors: an instruction takes a whole native vector, however few lanes it uses. */

static void count_vectors(tally *t, const rafter_device_info *device) {
    const rf_layout *layout = t->layout;
    const double lanes = RF_MAX(layout->lanes, device->vector_lanes);
    const double table_pixels = t->tiling->table_rows * (layout->span + t->cascade->window.width);
    charge(t, PIXEL, table_pixels * (lanes / layout->lanes + 1) / 2);
    charge(t, WINDOW, (double)t->census->survey.depths.count * lanes / layout->lanes);
    for (int stage = 0; stage < stage_count(t); stage++) {
        const double runs = runs_entering(t, stage, layout->lanes);
        const double block = stage == 0 ? 1 : layout->block;
        charge(t, for_cascade(t, COMPILED_NODE), runs * lanes * nodes_of(t, stage));
        if (stage >= layout->compiled_stages)
            charge(t, TABLE_NODE, runs * lanes * nodes_of(t, stage) * (0.2 + 0.4 / block));
        charge(t, REGROUPING, runs * lanes);
    }
    t->cost.launches = (double)t->census->images;
    t->cost.groups = t->cost.launches * device->compute_units;
}

/* The least arithmetic: an addition for each corner of each node that a window meets, a product
 * for each rectangle, and the comparison and the sum. */
static double least_operations(const tally *t) {
    double nodes = 0;
    for (int stage = 0; stage < stage_count(t); stage++)
        nodes += runs_entering(t, stage, 1) * (double)t->cascade->stages.items[stage].tree_count;
    return nodes * (t->cascade->is_lbp ? 40 : 12);
}

rf_cost rf_scan_cost(const rf_problem *problem, const rf_layout *layout) {
    const rf_census *census = problem->sample;
    tally t = {.cascade = problem->subject,
               .census = census,
               .layout = layout,
               .tiling = rf_census_tiling(census, layout->span, layout->rows),
               .cost = {.bytes = census->pixels,
                        .arithmetic = RAFTER_INTEGER,
                        .mostly_reads = true,
                        .group_size = layout->group}};
    t.cost.operations = least_operations(&t);
    if (layout->by_vectors)
        count_vectors(&t, &problem->device->info);
    else
        count_groups(&t, &problem->device->info);
    return t.cost;
}
