/* Depths in a cascade are counted in nodes, not stages, so that a tuning carries over from one
 * cascade to another. docs/tuning.md says what each parameter does. */
#include "host/cascade/algorithms.h"

#include "host/cascade/cost.h"
#include "host/cascade/order.h"

static int stages_within(const rf_problem *problem, int nodes) {
    return (int)rf_stages_within(problem->subject, (size_t)nodes);
}

static bool is_lbp(const rf_problem *problem) {
    return ((const rafter_cascade *)problem->subject)->is_lbp;
}

static bool suits(const rf_problem *problem, const rf_algorithm *algorithm) {
    return rf_is_cpu(problem->device) == (algorithm == &rf_vectors_algorithm);
}

static rf_cost cost(const rf_problem *problem, const rf_configuration *configuration) {
    const rf_layout layout = rf_layout_for(problem, configuration);
    return rf_scan_cost(problem, &layout);
}

/* Work-groups that share a tile */

enum {
    GLOBAL_QUEUE,
    PERSISTENT,
    UBER,
    SOLO,
    ROWS,
    GROUP,
    REGISTERS,
    TEAM,
    FINISH,
    LOCAL_QUEUE,
    COMPILED,
    SPAN
};

static const rf_parameter group_parameters[] = {
    [GLOBAL_QUEUE] =
        RF_PARAMETER("global_queue", 0, 32, 64, 128, 256, 384, 512, 768, 1024, 1536, 2048),
    [PERSISTENT] = RF_PARAMETER("persistent", 0, 2, 3, 4, 5, 6, 8, 12, 16),
    [UBER] = RF_SWITCH("uber"),
    [SOLO] =
        RF_PARAMETER("solo", 0, 16, 32, 64, 100, 150, 200, 260, 330, 420, RF_MAX_COMPILED_NODES),
    [ROWS] = RF_PARAMETER("rows", 4, 8, 12, 16, 20, 24, 30, 32, 40, 48),
    [GROUP] = RF_PARAMETER("group", 1, 32, 64, 128, 192, 256, 384, 512),
    [REGISTERS] = RF_PARAMETER("registers", 0, 40, 48, 56, 64, 96),
    [TEAM] = RF_PARAMETER("team", 1, 8, 16, 32, 64),
    [FINISH] = RF_PARAMETER("finish", 1, 32, 64, 128),
    [LOCAL_QUEUE] = RF_SWITCH("local_queue"),
    [COMPILED] = RF_SWITCH("compiled"),
    [SPAN] = RF_PARAMETER("span", 64, 128),
};

static rf_layout group_layout(const rf_problem *problem, const int *values) {
    const int all = stages_within(problem, INT_MAX);
    const int scanned = values[GLOBAL_QUEUE] ? stages_within(problem, values[GLOBAL_QUEUE]) : all;
    const int solo = stages_within(problem, values[SOLO]);
    rf_layout layout = {
        .lanes = 1,
        .block = 1,
        .group = values[GROUP],
        .team = values[TEAM],
        .finish_group = values[FINISH],
        .span = values[SPAN],
        .rows = values[ROWS],
        .rows_at_once = values[REGISTERS] > 0 && values[REGISTERS] <= 48 ? 4 : 8,
        .compiled_stages = values[COMPILED] ? solo : 0,
        .solo_stages = solo,
        .scan_stages = RF_MAX(scanned, 1),
        .groups_per_unit = values[PERSISTENT],
        .max_registers = values[REGISTERS],
        .local_queue = values[LOCAL_QUEUE],
        .all_scales_at_once = values[UBER],
    };
    rf_layout_complete(&layout, problem->subject, &problem->device->info);
    return layout;
}

/* The most rows, up to 32, that fit in local memory; 0 if none do. */
static int rows_that_fit(const rf_problem *problem, const int *values) {
    int trial[RF_COUNT(group_parameters)];
    memcpy(trial, values, sizeof trial);
    const rf_parameter *rows = &group_parameters[ROWS];
    for (size_t i = rows->count; i-- > 0;) {
        trial[ROWS] = rows->values[i];
        if (trial[ROWS] <= 32 && group_layout(problem, trial).arena_is_local)
            return trial[ROWS];
    }
    return 0;
}

static void estimate_groups(const rf_problem *problem, rf_configuration *configuration) {
    int *values = configuration->values;
    const rafter_device_info *device = &problem->device->info;
    values[SPAN] = 64;
    values[GROUP] = 256;
    while (values[GROUP] > 1 && values[GROUP] > rf_group_limit(problem))
        values[GROUP] = values[GROUP] > 32 ? values[GROUP] / 2 : 1;
    values[TEAM] = RF_MIN(32, values[GROUP]);
    values[FINISH] = RF_MIN(64, values[GROUP]);
    values[UBER] = values[LOCAL_QUEUE] = values[COMPILED] = 1;
    values[GLOBAL_QUEUE] = is_lbp(problem) ? 128 : 1024;
    values[SOLO] = is_lbp(problem) ? 32 : 200;
    values[REGISTERS] = device->limits_registers ? 64 : 0;
    const int rows = rows_that_fit(problem, values);
    values[ROWS] = rows ? rows : 32;
    values[PERSISTENT] = rows ? 0 : 2;
}

static const char *object_to_groups(const rf_problem *problem,
                                    const rf_configuration *configuration) {
    const int *values = configuration->values;
    const rafter_device_info *device = &problem->device->info;
    if (RF_MAX(values[GROUP], values[FINISH]) > rf_group_limit(problem))
        return "the group is larger than the device allows";
    if (values[GROUP] == 1 && rf_group_limit(problem) >= 32)
        return "groups of 1 are only for devices that have no others";
    if (values[TEAM] > values[GROUP])
        return "a team cannot be larger than the group";
    if (values[REGISTERS] && !device->limits_registers)
        return "the device's compiler takes no cap on registers";
    if (group_layout(problem, values).arena_is_local)
        return nullptr;
    if (rows_that_fit(problem, values))
        return "the tile does not fit in local memory";
    return values[PERSISTENT] ? nullptr : "tiles in global memory need persistent groups";
}

const rf_algorithm rf_groups_algorithm = {
    .name = "groups",
    .parameters = group_parameters,
    .parameter_count = RF_COUNT(group_parameters),
    .suits = suits,
    .estimate = estimate_groups,
    .objection = object_to_groups,
    .cost = cost,
};

/* Single work-items with explicit vectors */

enum { LANES, BLOCK, TILE_SPAN, TILE_ROWS, COMPILED_NODES };

static const rf_parameter vector_parameters[] = {
    [LANES] = RF_PARAMETER("lanes", 1, 4, 8, 16),
    [BLOCK] = RF_PARAMETER("block", 1, 2, 3, 4, 6, 8),
    [TILE_SPAN] = RF_PARAMETER("span", 64, 128, 256, 512),
    [TILE_ROWS] = RF_PARAMETER("rows", 8, 16, 32, 48, 64, 96, 128),
    [COMPILED_NODES] = RF_PARAMETER("compiled", 0, 16, 32, 64, 100, 150),
};

static rf_layout vector_layout(const rf_problem *problem, const int *values) {
    rf_layout layout = {
        .by_vectors = true,
        .lanes = values[LANES],
        .block = values[BLOCK],
        .group = 1,
        .team = 1,
        .finish_group = 1,
        .span = values[TILE_SPAN],
        .rows = values[TILE_ROWS],
        .rows_at_once = 1,
        .compiled_stages = stages_within(problem, values[COMPILED_NODES]),
        .scan_stages = stages_within(problem, INT_MAX),
        .groups_per_unit = 1,
        .all_scales_at_once = true,
    };
    rf_layout_complete(&layout, problem->subject, &problem->device->info);
    return layout;
}

static void estimate_vectors(const rf_problem *problem, rf_configuration *configuration) {
    int *values = configuration->values;
    const int native = problem->device->info.vector_lanes;
    values[LANES] = native >= 16 ? 16 : native >= 8 ? 8 : rf_is_cpu(problem->device) ? 4 : 1;
    values[BLOCK] = is_lbp(problem) ? 2 : 4;
    values[TILE_SPAN] = 256;
    values[TILE_ROWS] = 48;
    values[COMPILED_NODES] = 16;
}

/* A run numbers its first window in 16 bits. */
static const char *object_to_vectors(const rf_problem *problem,
                                     const rf_configuration *configuration) {
    const int *values = configuration->values;
    if (values[LANES] > 1 && problem->device->backend->language != RF_OPENCL_C)
        return "vectors of windows need OpenCL";
    return values[TILE_SPAN] * values[TILE_ROWS] > 1 << 15 ? "a tile has too many windows"
                                                           : nullptr;
}

const rf_algorithm rf_vectors_algorithm = {
    .name = "vectors",
    .parameters = vector_parameters,
    .parameter_count = RF_COUNT(vector_parameters),
    .suits = suits,
    .estimate = estimate_vectors,
    .objection = object_to_vectors,
    .cost = cost,
};

rf_layout rf_layout_for(const rf_problem *problem, const rf_configuration *configuration) {
    return configuration->algorithm == &rf_groups_algorithm
               ? group_layout(problem, configuration->values)
               : vector_layout(problem, configuration->values);
}
