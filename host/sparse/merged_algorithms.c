/* The algorithms on the merged format. */
#include "host/sparse/algorithms.h"

#include <math.h>

/* All start with these parameters. */
enum { COLUMNS, VALUES, DEPTH, WINDOW, OWN };

#define CODINGS(name, ...)                                                       \
    {                                                                            \
        name, RF_COUNT(((const char *[]){__VA_ARGS__})), (const int[]){0, 1, 2}, \
            (const char *const[]) {                                              \
            __VA_ARGS__                                                          \
        }                                                                        \
    }
#define FORMAT_PARAMETERS(...)                                                 \
    [COLUMNS] = CODINGS("columns", __VA_ARGS__),                               \
    [VALUES] = CODINGS("values", "plain", "dictionary", "uniform"),            \
    [DEPTH] = RF_PARAMETER("depth", 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024), \
    [WINDOW] = RF_PARAMETER("window", 0, 256, 1024, 4096, 65536, 1048576)
#define BLOCKS RF_PARAMETER("block", 1, 2, 3, 4, RF_MAX_BLOCK)
#define GROUPS RF_PARAMETER("group", 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)
#define WIDTHS RF_PARAMETER("width", 1, 2, 4)
#define BATCHES RF_PARAMETER("batch", 1, 2, 4, 8)

#define REGISTER_CAPS RF_PARAMETER("registers", 0, 40, 48, 64, 96, 128)

enum { WARP = 32, LARGEST_GROUP = 1024 };

static rf_scheme format_scheme(rf_method method, const int *values) {
    rf_scheme scheme = RF_NEUTRAL_SCHEME;
    scheme.method = method;
    scheme.savings.columns = values[COLUMNS];
    scheme.savings.values = values[VALUES];
    scheme.depth = values[DEPTH];
    scheme.window = values[WINDOW];
    return scheme;
}

static bool suits_gpu(const rf_problem *problem) {
    return !rf_is_cpu(problem->device) &&
           ((const rf_sparse_job *)problem->subject)->repays_conversion;
}

static bool suits_cpu(const rf_problem *problem) {
    return rf_is_cpu(problem->device) &&
           ((const rf_sparse_job *)problem->subject)->repays_conversion;
}

/* The slots of slices whose rows lie in their own order, for each entry. */
static double natural_padding(const rf_sparse_job *job) {
    return (double)job->census.survey.bundle_steps * RF_BUNDLE / RF_MAX(job->matrix.entries, 1);
}

static double resident_items(const rafter_device *device) {
    return (double)device->info.compute_units * device->unit.items;
}

static int power_from(double least, int most) {
    return rf_power_within(2 * ceil(least) - 1, most);
}

/* Savings */

static int best_value_coding(const rf_sparse_job *job) {
    const uint32_t distinct = job->census.values.count;
    return distinct == 0 ? RF_PLAIN : distinct == 1 ? RF_UNIFORM : RF_DICTIONARY;
}

void rf_fit_value_coding(const rf_sparse_job *job, rf_configuration *configuration) {
    configuration->values[VALUES] = best_value_coding(job);
}

#define HOT_COUNTS 0, 256, 4096, 8192, 11264, 15360, 19456, 23552, 31744, 39936, RF_MAX_HOT

/* A fifth of a unit's fast memory is left as its cache, which loads under way need. */
static int best_hot(const rf_problem *problem) {
    static const int counts[] = {HOT_COUNTS};
    const rf_sparse_job *job = problem->subject;
    const size_t real_bytes = rf_real_bytes(job->matrix.type);
    const size_t room = problem->device->info.local_bytes * 6 / 7 / real_bytes - LARGEST_GROUP;
    size_t i = RF_COUNT(counts) - 1;
    while (i > 0 && (size_t)counts[i] > RF_MIN(room, job->matrix.columns))
        i--;
    return job->census.hot_shares[counts[i] / RF_HOT_STEP] > 0.25 ? counts[i] : 0;
}

rf_savings rf_best_savings(const rf_problem *problem) {
    const rf_sparse_job *job = problem->subject;
    const rf_csr *matrix = &job->matrix;
    const rf_matrix_census *census = &job->census;
    rf_savings savings = {.values = best_value_coding(job),
                          .block = 31 - __builtin_clz(census->blocks)};
    const bool is_narrow = matrix->columns / (uint32_t)savings.block <= RF_NARROW_NONE;
    const bool is_near = job->vectors == 1 && census->survey.far_entries <= matrix->entries / 2;
    if (savings.block == 1 && census->patterns.count &&
        matrix->rows / census->patterns.count >= 8 && natural_padding(job) < 1.25 &&
        (census->survey.longest <= 8 || matrix->rows * 4.0 >= resident_items(problem->device) ||
         rf_is_cpu(problem->device)))
        savings.columns = RF_PATTERNS;
    else if (is_narrow || (is_near && rf_group_limit(problem) > 1) ||
             (is_near && rf_is_cpu(problem->device)))
        savings.columns = RF_NARROW;
    else if (savings.block == 1)
        savings.hot = best_hot(problem);
    return savings;
}

/* A work-item for each piece */

enum { BLOCK = OWN, GROUP, WIDTH, BATCH, AHEAD, REGISTERS, OVERLAP, EVEN, STREAM, PERSISTENT, HOT };

static const rf_parameter merged_parameters[] = {
    FORMAT_PARAMETERS("wide", "narrow", "patterns"),
    [BLOCK] = BLOCKS,
    [GROUP] = GROUPS,
    [WIDTH] = WIDTHS,
    [BATCH] = BATCHES,
    [AHEAD] = RF_PARAMETER("ahead", 0, 1),
    [REGISTERS] = REGISTER_CAPS,
    [OVERLAP] = RF_OVERLAP,
    [EVEN] = RF_PARAMETER("even", 0, 1),
    [STREAM] = RF_PARAMETER("stream", 0, 1),
    [PERSISTENT] = RF_PARAMETER("persistent", 0, 1, 2, 4, 8),
    [HOT] = RF_PARAMETER("hot", HOT_COUNTS),
};

static rf_scheme merged_scheme(const int *values) {
    rf_scheme scheme = format_scheme(RF_BY_MERGED, values);
    scheme.savings.block = values[BLOCK];
    scheme.savings.hot = values[HOT];
    scheme.group = scheme.tile = values[GROUP];
    scheme.height = RF_MIN(values[GROUP], WARP);
    scheme.width = values[WIDTH];
    scheme.batch = values[BATCH];
    scheme.ahead = values[AHEAD];
    scheme.registers = values[REGISTERS];
    scheme.overlap = values[OVERLAP];
    scheme.even = values[EVEN];
    scheme.stream = values[STREAM];
    scheme.persistent = values[PERSISTENT];
    return scheme;
}

/* Even slices spare a trip to memory, which is worth more padding the smaller the job is. */
static bool should_be_even(const rf_problem *problem, rf_scheme scheme, double work_per_step) {
    const double uneven = rf_outline_of(problem->subject, &scheme).steps;
    scheme.even = true;
    scheme.window = 0;
    const double extra = rf_outline_of(problem->subject, &scheme).steps - 1.015 * uneven;
    return extra * work_per_step < resident_items(problem->device) / 2 &&
           !rf_object_to_scheme(problem, scheme);
}

static void estimate_merged_with(const rf_problem *problem, rf_savings savings, int *values) {
    const rf_sparse_job *job = problem->subject;
    const rafter_device *device = problem->device;
    const double block = savings.block;
    const double longest = job->census.survey.longest / block;
    const double steps_each = job->matrix.entries / (block * block) / resident_items(device);
    const bool is_large =
        job->matrix.entries * (double)rf_real_words(job->matrix.type) > 32 * resident_items(device);
    const bool has_tail = longest > 16 * rf_mean_length(&job->matrix);
    const int deepest = rf_power_within(RF_PLAIN_TERMS / block, RF_PLAIN_TERMS);
    const int largest = rf_power_within(rf_group_limit(problem), LARGEST_GROUP);
    values[COLUMNS] = savings.columns;
    values[VALUES] = savings.values;
    values[BLOCK] = savings.block;
    values[HOT] = savings.hot;
    values[PERSISTENT] = savings.hot > 0;
    values[DEPTH] =
        job->matrix.entries > 32 * resident_items(device) || savings.columns == RF_PATTERNS
            ? deepest
            : power_from(fmax(8, 2 * block * steps_each), deepest);
    values[GROUP] = RF_MIN(savings.hot                                  ? LARGEST_GROUP
                           : is_large && savings.columns != RF_PATTERNS ? 256
                                                                        : 128,
                           largest);
    if (longest > values[DEPTH] * values[GROUP] && longest <= values[DEPTH] * RF_MIN(largest, 512))
        values[GROUP] = power_from(longest / values[DEPTH], largest);
    values[WINDOW] = savings.columns == RF_PATTERNS || steps_each < 2 || natural_padding(job) < 1.01
                         ? 0
                     : has_tail ? 1048576
                                : 1024;
    values[WIDTH] = savings.block > 1                ? 1
                    : savings.values != RF_PLAIN     ? 4
                    : savings.columns == RF_PATTERNS ? 1
                                                     : 2;
    const int words = savings.block * savings.block * (int)rf_real_words(job->matrix.type);
    values[BATCH] = rf_power_within(40.0 / words, 8) / values[WIDTH];
    values[REGISTERS] =
        device->info.limits_registers && steps_each < 4 && savings.block == 1 ? 64 : 0;
    values[AHEAD] = !is_large;
    values[OVERLAP] = device->unit.overlaps_launches;
    values[STREAM] = is_large && device->unit.has_ptx;
    values[EVEN] = 0;
    values[EVEN] = should_be_even(problem, merged_scheme(values), block * block);
    if (values[EVEN])
        values[WINDOW] = 0;
}

static void estimate_merged(const rf_problem *problem, int *values) {
    estimate_merged_with(problem, rf_best_savings(problem), values);
}

static const char *object_to_merged(const rf_problem *problem, const int *values) {
    return rf_object_to_scheme(problem, merged_scheme(values));
}

static rf_cost cost_of_merged(const rf_problem *problem, const int *values) {
    return rf_scheme_cost(problem, merged_scheme(values));
}

const rf_sparse_algorithm rf_merged = {{"merged", merged_parameters, RF_COUNT(merged_parameters),
                                        suits_gpu, estimate_merged, object_to_merged,
                                        cost_of_merged},
                                       merged_scheme};

/* A lane of a vector for each piece */

enum { LANES = BLOCK + 1, RUN };

static const rf_parameter vectors_parameters[] = {
    FORMAT_PARAMETERS("wide", "narrow", "patterns"),
    [BLOCK] = BLOCKS,
    [LANES] = RF_PARAMETER("lanes", 8, 16),
    [RUN] = RF_RUNS,
};

static rf_scheme vectors_scheme(const int *values) {
    rf_scheme scheme = format_scheme(RF_BY_VECTORS, values);
    scheme.savings.block = values[BLOCK];
    scheme.tile = scheme.height = values[LANES];
    scheme.run = values[RUN];
    return scheme;
}

static void estimate_vectors_with(const rf_problem *problem, rf_savings savings, int *values) {
    const rf_sparse_job *job = problem->subject;
    const rf_csr *matrix = &job->matrix;
    values[COLUMNS] = savings.columns;
    values[VALUES] = savings.values;
    values[BLOCK] = savings.block;
    values[DEPTH] = rf_power_within((double)RF_PLAIN_TERMS / savings.block, RF_PLAIN_TERMS);
    values[WINDOW] = savings.columns != RF_PATTERNS && natural_padding(job) > 1.1 ? 1024 : 0;
    values[LANES] = problem->device->info.vector_lanes >= 16 ? 16 : 8;
    values[RUN] =
        rf_cpu_run(problem, (double)matrix->rows / savings.block / values[LANES], matrix->entries);
}

static void estimate_vectors(const rf_problem *problem, int *values) {
    estimate_vectors_with(problem, rf_best_savings(problem), values);
}

static const char *object_to_vectors(const rf_problem *problem, const int *values) {
    return rf_object_to_scheme(problem, vectors_scheme(values));
}

static rf_cost cost_of_vectors(const rf_problem *problem, const int *values) {
    return rf_scheme_cost(problem, vectors_scheme(values));
}

const rf_sparse_algorithm rf_merged_vectors = {
    {"vectors", vectors_parameters, RF_COUNT(vectors_parameters), suits_cpu, estimate_vectors,
     object_to_vectors, cost_of_vectors},
    vectors_scheme};

/* A team for each piece, along the columns of a dense matrix */

enum { TEAM = OWN, SPREAD = EVEN + 1, REPEAT };

static const rf_parameter dense_parameters[] = {
    FORMAT_PARAMETERS("wide", "narrow"),
    [TEAM] = RF_PARAMETER("team", 1, 2, 4, 8, 16, 32),
    [GROUP] = GROUPS,
    [WIDTH] = WIDTHS,
    [BATCH] = BATCHES,
    [AHEAD] = RF_PARAMETER("ahead", 0, 1),
    [REGISTERS] = REGISTER_CAPS,
    [OVERLAP] = RF_OVERLAP,
    [EVEN] = RF_PARAMETER("even", 0, 1),
    [SPREAD] = RF_PARAMETER("spread", 1, 2, 4),
    [REPEAT] = RF_PARAMETER("repeat", 1, 2, 4),
};

static rf_scheme dense_scheme(const int *values) {
    rf_scheme scheme = format_scheme(RF_BY_DENSE, values);
    scheme.group = values[GROUP];
    scheme.team = values[TEAM];
    scheme.tile = RF_MAX(scheme.group / scheme.team, 1);
    scheme.height = RF_MIN(scheme.tile, WARP / scheme.team);
    scheme.width = values[WIDTH];
    scheme.batch = values[BATCH];
    scheme.ahead = values[AHEAD];
    scheme.registers = values[REGISTERS];
    scheme.overlap = values[OVERLAP];
    scheme.even = values[EVEN];
    scheme.spread = values[SPREAD];
    scheme.repeat = values[REPEAT];
    return scheme;
}

static void estimate_dense_with(const rf_problem *problem, rf_savings savings, int *values) {
    const rf_sparse_job *job = problem->subject;
    values[COLUMNS] = savings.columns;
    values[VALUES] = savings.values;
    values[SPREAD] = RF_MIN(rf_widest_spread(job), 4);
    const double spreads = (double)job->vectors / values[SPREAD];
    const double steps_each = job->matrix.entries * spreads / resident_items(problem->device);
    values[GROUP] = rf_power_within(rf_group_limit(problem), steps_each > 32 ? 512 : 128);
    values[TEAM] = rf_power_within(spreads, RF_MIN(values[GROUP], 8));
    values[REPEAT] = 1;
    values[DEPTH] = power_from(fmax(8, 2 * steps_each), 1024);
    values[WINDOW] = 4096;
    values[WIDTH] = 4;
    values[BATCH] = 2;
    values[AHEAD] = 1;
    values[REGISTERS] = problem->device->info.limits_registers ? 64 : 0;
    values[OVERLAP] = problem->device->unit.overlaps_launches;
    values[EVEN] = 0;
}

static void estimate_dense(const rf_problem *problem, int *values) {
    estimate_dense_with(problem, rf_best_savings(problem), values);
}

static const char *object_to_dense(const rf_problem *problem, const int *values) {
    return rf_object_to_scheme(problem, dense_scheme(values));
}

static rf_cost cost_of_dense(const rf_problem *problem, const int *values) {
    return rf_scheme_cost(problem, dense_scheme(values));
}

const rf_sparse_algorithm rf_dense = {{"dense", dense_parameters, RF_COUNT(dense_parameters),
                                       suits_gpu, estimate_dense, object_to_dense, cost_of_dense},
                                      dense_scheme};

rf_configuration rf_estimate_with(const rf_problem *problem, rf_savings savings) {
    rf_configuration configuration = {&rf_merged.algorithm, {0}};
    if (((const rf_sparse_job *)problem->subject)->vectors > 1) {
        configuration.algorithm = &rf_dense.algorithm;
        estimate_dense_with(problem, savings, configuration.values);
    } else if (rf_is_cpu(problem->device)) {
        configuration.algorithm = &rf_merged_vectors.algorithm;
        estimate_vectors_with(problem, savings, configuration.values);
    } else {
        estimate_merged_with(problem, savings, configuration.values);
    }
    return configuration;
}
