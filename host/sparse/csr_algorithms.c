/* The algorithms that need no conversion. */
#include "host/sparse/algorithms.h"

#include <math.h>

enum { USUAL_GROUP = 256, CPU_GROUPS_PER_UNIT = 16, LEAST_CPU_SHARE = 32768 /* of terms */ };

static int usual_group(const rf_problem *problem) {
    return rf_is_cpu(problem->device) ? 1 : rf_power_within(rf_group_limit(problem), USUAL_GROUP);
}

static bool always(const rf_problem *problem) {
    (void)problem;
    return true;
}

/* A team for each row */

enum { GROUP, OVERLAP, TEAM, RUN, SPREAD, REPEAT };

#define GROUPS RF_PARAMETER("group", 1, 2, 4, 8, 16, 32, 64, 128, 256, 512)

static const rf_parameter rows_parameters[] = {
    [GROUP] = GROUPS,
    [OVERLAP] = RF_OVERLAP,
    [TEAM] = RF_PARAMETER("team", 1, 2, 4, 8, 16, 32, 64, 128, 256),
    [RUN] = RF_RUNS,
};

static rf_scheme rows_scheme(const int *values) {
    rf_scheme scheme = RF_NEUTRAL_SCHEME;
    scheme.method = RF_BY_ROWS;
    scheme.group = values[GROUP];
    scheme.overlap = values[OVERLAP];
    scheme.team = values[TEAM];
    scheme.run = values[RUN];
    return scheme;
}

int rf_cpu_run(const rf_problem *problem, double items, double terms) {
    const double groups =
        fmin(problem->device->info.compute_units * CPU_GROUPS_PER_UNIT, terms / LEAST_CPU_SHARE);
    int run = 1;
    while (run < RF_LONGEST_RUN && run * 2 * groups < items)
        run *= 4;
    return run;
}

static void estimate_rows(const rf_problem *problem, int *values) {
    const rf_csr *matrix = &((const rf_sparse_job *)problem->subject)->matrix;
    values[GROUP] = usual_group(problem);
    values[OVERLAP] = problem->device->unit.overlaps_launches;
    values[TEAM] = rf_power_within(rf_mean_length(matrix) / 2, RF_MIN(values[GROUP], 32));
    values[RUN] =
        rf_is_cpu(problem->device) ? rf_cpu_run(problem, matrix->rows, matrix->entries) : 1;
}

static const char *object_to_rows(const rf_problem *problem, const int *values) {
    return rf_object_to_scheme(problem, rows_scheme(values));
}

static rf_cost cost_of_rows(const rf_problem *problem, const int *values) {
    return rf_scheme_cost(problem, rows_scheme(values));
}

const rf_sparse_algorithm rf_rows = {{"rows", rows_parameters, RF_COUNT(rows_parameters), always,
                                      estimate_rows, object_to_rows, cost_of_rows},
                                     rows_scheme};

/* The same, times a dense matrix */

static const rf_parameter dense_rows_parameters[] = {
    [GROUP] = GROUPS,
    [OVERLAP] = RF_OVERLAP,
    [TEAM] = RF_PARAMETER("team", 1, 2, 4, 8, 16, 32),
    [RUN] = RF_RUNS,
    [SPREAD] = RF_PARAMETER("spread", 1, 2, 4, 8, 16),
    [REPEAT] = RF_PARAMETER("repeat", 1, 2, 4, 8),
};

static rf_scheme dense_rows_scheme(const int *values) {
    rf_scheme scheme = rows_scheme(values);
    scheme.method = RF_BY_DENSE_ROWS;
    scheme.spread = values[SPREAD];
    scheme.repeat = values[REPEAT];
    return scheme;
}

int rf_widest_spread(const rf_sparse_job *job) {
    const rafter_device *device = job->shop->device;
    const int words = rf_is_cpu(device) ? device->info.vector_lanes : RF_WIDEST_LOAD / RF_WORD;
    const uint32_t lowest_bit = job->vectors & -job->vectors;
    return rf_power_within(RF_MIN(lowest_bit, words / rf_real_words(job->matrix.type)), 16);
}

static void estimate_dense_rows(const rf_problem *problem, int *values) {
    const rf_sparse_job *job = problem->subject;
    const bool is_cpu = rf_is_cpu(problem->device);
    values[GROUP] = usual_group(problem);
    values[OVERLAP] = problem->device->unit.overlaps_launches;
    values[SPREAD] = rf_widest_spread(job);
    const double spreads = (double)job->vectors / values[SPREAD];
    values[TEAM] = rf_power_within(2 * spreads - 1, RF_MIN(values[GROUP], 32));
    values[REPEAT] = is_cpu ? rf_power_within(2 * spreads - 1, 4) : 1;
    values[RUN] = is_cpu ? rf_cpu_run(problem, job->matrix.rows * ceil(spreads / values[REPEAT]),
                                      job->matrix.entries * spreads)
                         : 1;
}

static const char *object_to_dense_rows(const rf_problem *problem, const int *values) {
    return rf_object_to_scheme(problem, dense_rows_scheme(values));
}

static rf_cost cost_of_dense_rows(const rf_problem *problem, const int *values) {
    return rf_scheme_cost(problem, dense_rows_scheme(values));
}

const rf_sparse_algorithm rf_dense_rows = {
    {"rows", dense_rows_parameters, RF_COUNT(dense_rows_parameters), always, estimate_dense_rows,
     object_to_dense_rows, cost_of_dense_rows},
    dense_rows_scheme};

/* Merge path */

enum { DEPTH = OVERLAP + 1, UNEVEN = 8 /* times the mean length */ };

static const rf_parameter path_parameters[] = {
    [GROUP] = GROUPS,
    [OVERLAP] = RF_OVERLAP,
    [DEPTH] = RF_PARAMETER("depth", 3, 5, 7, 11, 15), /* odd, to spread over the
                                                       banks */
};

static rf_scheme path_scheme(const int *values) {
    rf_scheme scheme = RF_NEUTRAL_SCHEME;
    scheme.method = RF_BY_PATH;
    scheme.group = values[GROUP];
    scheme.overlap = values[OVERLAP];
    scheme.depth = values[DEPTH];
    return scheme;
}

static bool path_suits(const rf_problem *problem) {
    const rf_sparse_job *job = problem->subject;
    return !rf_is_cpu(problem->device) &&
           job->census.survey.longest > UNEVEN * fmin(rf_mean_length(&job->matrix) + 1, 128);
}

static void estimate_path(const rf_problem *problem, int *values) {
    values[GROUP] = RF_MIN(usual_group(problem), 128);
    values[OVERLAP] = problem->device->unit.overlaps_launches;
    values[DEPTH] = 7;
}

static const char *object_to_path(const rf_problem *problem, const int *values) {
    return rf_object_to_scheme(problem, path_scheme(values));
}

static rf_cost cost_of_path(const rf_problem *problem, const int *values) {
    return rf_scheme_cost(problem, path_scheme(values));
}

const rf_sparse_algorithm rf_merge_path = {{"merge-path", path_parameters,
                                            RF_COUNT(path_parameters), path_suits, estimate_path,
                                            object_to_path, cost_of_path},
                                           path_scheme};
