/* The thresholds for GPUs are fitted to searches on an H100: see docs/sparse-benchmarks.md. */
#include "host/sparse/estimates.h"

#include <math.h>

constexpr int USUAL_GROUP = 256;
constexpr int CPU_GROUPS_PER_UNIT = 16;
constexpr int LEAST_CPU_SHARE = 32768; /* of terms */

static int power_from(double least, int most) {
    return rf_power_within(2 * ceil(least) - 1, most);
}

/* Local memory must hold its sums. */
static int group_within(const rf_problem *problem, const rf_scheme *scheme, int wanted) {
    const rf_sparse_job *job = problem->subject;
    const size_t numbers = problem->device->info.local_bytes / rf_real_bytes(job->matrix.type) - 1;
    const double room = (double)numbers / (scheme->savings.block * scheme->spread);
    return rf_power_within(fmin(rf_group_limit(problem), room), wanted);
}

static int register_cap(const rf_problem *problem, int wanted) {
    return problem->device->info.limits_registers ? wanted : 0;
}

/* What each work-item gets of so many terms, if they fill the device once. */
static double share_of(const rf_problem *problem, double terms) {
    return terms / problem->device->info.compute_units / problem->device->unit.items;
}

/* The slots of slices whose rows lie in their own order, for each entry. */
static double natural_padding(const rf_sparse_job *job) {
    return (double)job->census.survey.bundle_steps * RF_BUNDLE / RF_MAX(job->matrix.entries, 1);
}

/* A run of the `items` that gives each core several groups, if the `terms` repay waking it. */
static int cpu_run(const rf_problem *problem, double items, double terms) {
    const double groups =
        fmin(problem->device->info.compute_units * CPU_GROUPS_PER_UNIT, terms / LEAST_CPU_SHARE);
    int run = 1;
    while (run < RF_LONGEST_RUN && run * 2 * groups < items)
        run *= 4;
    return run;
}

/* The most columns of a dense x that one load can take. */
static int widest_spread(const rf_sparse_job *job, int most) {
    const rafter_device *device = job->shop->device;
    const int words = rf_is_cpu(device) ? device->info.vector_lanes : RF_WIDEST_LOAD / RF_WORD;
    const uint32_t lowest_bit = job->vectors & -job->vectors;
    return rf_power_within(RF_MIN(lowest_bit, words / rf_real_words(job->matrix.type)), most);
}

/* Methods */

rf_method rf_merged_method(const rf_problem *problem) {
    const rf_sparse_job *job = problem->subject;
    return job->vectors > 1 ? RF_BY_DENSE : rf_is_cpu(problem->device) ? RF_BY_SIMD : RF_BY_MERGED;
}

bool rf_method_suits(const rf_problem *problem, rf_method method) {
    const rf_sparse_job *job = problem->subject;
    const bool is_cpu = rf_is_cpu(problem->device);
    if (method >= RF_BY_MERGED)
        return job->repays_conversion && is_cpu == (method == RF_BY_SIMD);
    const bool is_uneven =
        job->census.survey.longest > 8 * fmin(rf_mean_length(&job->matrix) + 1, 128);
    return method != RF_BY_PATH || (!is_cpu && is_uneven);
}

/* Savings */

int rf_best_value_coding(const rf_sparse_job *job) {
    const uint32_t distinct = job->census.values.count;
    return distinct == 0 ? RF_PLAIN : distinct == 1 ? RF_UNIFORM : RF_DICTIONARY;
}

/* Rows with patterns stay whole and in order, so long ones must be enough to fill a GPU. */
static bool patterns_pay(const rf_problem *problem) {
    const rf_sparse_job *job = problem->subject;
    const uint32_t patterns = job->census.patterns.count;
    return patterns && job->matrix.rows / patterns >= 8 && natural_padding(job) < 1.25 &&
           (rf_is_cpu(problem->device) || job->census.survey.longest <= 8 ||
            share_of(problem, job->matrix.rows) >= 0.25);
}

static bool narrow_columns_pay(const rf_problem *problem, int block) {
    const rf_sparse_job *job = problem->subject;
    const bool has_slices = rf_is_cpu(problem->device) || rf_group_limit(problem) > 1;
    return job->matrix.columns / (uint32_t)block <= RF_NARROW_NONE ||
           (has_slices && job->vectors == 1 &&
            job->census.survey.far_entries <= job->matrix.entries / 2);
}

/* A seventh of a unit's fast memory is left as its cache, which loads under way need. */
static int best_hot(const rf_problem *problem) {
    static const int counts[] = {RF_HOT_COUNTS};
    const rf_sparse_job *job = problem->subject;
    const double numbers =
        (double)problem->device->info.local_bytes / (double)rf_real_bytes(job->matrix.type);
    const double room = fmin(numbers * 6 / 7 - RF_LARGEST_GROUP, job->matrix.columns);
    size_t i = RF_COUNT(counts) - 1;
    while (i > 0 && counts[i] > room)
        i--;
    return job->census.hot_shares[counts[i] / RF_HOT_STEP] > 0.25 ? counts[i] : 0;
}

rf_savings rf_best_savings(const rf_problem *problem) {
    const rf_sparse_job *job = problem->subject;
    rf_savings savings = {.values = rf_best_value_coding(job),
                          .block = 31 - __builtin_clz(job->census.blocks)};
    if (savings.block == 1 && patterns_pay(problem))
        savings.columns = RF_PATTERNS;
    else if (narrow_columns_pay(problem, savings.block))
        savings.columns = RF_NARROW;
    else if (savings.block == 1)
        savings.hot = best_hot(problem);
    return savings;
}

/* On CSR */

static void estimate_rows(const rf_problem *problem, rf_scheme *scheme) {
    const rf_csr *matrix = &((const rf_sparse_job *)problem->subject)->matrix;
    if (rf_is_cpu(problem->device)) {
        scheme->run = cpu_run(problem, matrix->rows, matrix->entries);
    } else {
        scheme->group = group_within(problem, scheme, USUAL_GROUP);
        scheme->team = rf_power_within(rf_mean_length(matrix) / 2, RF_MIN(scheme->group, RF_WARP));
    }
}

static void estimate_path(const rf_problem *problem, rf_scheme *scheme) {
    scheme->group = rf_is_cpu(problem->device) ? 1 : group_within(problem, scheme, 128);
    scheme->depth = 7;
}

static void estimate_dense_rows(const rf_problem *problem, rf_scheme *scheme) {
    const rf_sparse_job *job = problem->subject;
    scheme->spread = widest_spread(job, 16);
    const double spreads = (double)job->vectors / scheme->spread;
    if (rf_is_cpu(problem->device)) {
        scheme->repeat = power_from(spreads, 4);
        scheme->run = cpu_run(problem, job->matrix.rows * ceil(spreads / scheme->repeat),
                              job->matrix.entries * spreads);
    } else {
        scheme->group = group_within(problem, scheme, USUAL_GROUP);
        scheme->team = power_from(spreads, RF_MIN(scheme->group, RF_WARP));
    }
}

/* The merged format times a vector */

static int deepest(const rf_scheme *scheme) {
    return rf_power_within((double)RF_PLAIN_TERMS / scheme->savings.block, RF_PLAIN_TERMS);
}

/* A giant row costs a second launch, so a tile takes the longest row if a group so large can. */
static void avoid_giants(const rf_problem *problem, rf_scheme *scheme, int largest_group) {
    const rf_sparse_job *job = problem->subject;
    const double items =
        (double)job->census.survey.longest / scheme->savings.block / scheme->depth * scheme->team;
    if (items > scheme->group && items <= group_within(problem, scheme, largest_group))
        scheme->group = power_from(items, largest_group);
}

/* Even slices spare a trip to memory, which is worth some padding unless overlap hides it. */
static bool should_be_even(const rf_problem *problem, rf_scheme scheme) {
    if (scheme.overlap && scheme.ahead && scheme.savings.columns != RF_PATTERNS)
        return false;
    const double cells = scheme.savings.block * scheme.savings.block;
    const double uneven = rf_outline_of(problem->subject, &scheme).steps;
    scheme.even = true;
    scheme.window = 0;
    const double extra = rf_outline_of(problem->subject, &scheme).steps - 1.015 * uneven;
    return share_of(problem, extra * cells) < 0.5 && !rf_object_to_scheme(problem, scheme);
}

/* About eight numbers of x, or forty words of blocks, are under way for each work-item. */
static void choose_loads(const rf_sparse_job *job, rf_scheme *scheme, bool is_large) {
    const rf_savings savings = scheme->savings;
    const int words = (int)rf_real_words(job->matrix.type);
    if (savings.values == RF_DICTIONARY && savings.block == 1)
        scheme->width = 4;
    else if (savings.columns != RF_PATTERNS && savings.block == 1)
        scheme->width = 2;
    scheme->batch =
        rf_power_within(40.0 / (savings.block * savings.block * words), 8) / scheme->width;
    if (is_large && savings.columns == RF_PATTERNS && savings.values == RF_DICTIONARY)
        scheme->batch = power_from(job->census.survey.longest / 4.0, 8 / words);
}

/* Where groups have to be small, several keep a compute unit busy. */
static int groups_with_hot_columns(const rf_problem *problem, const rf_scheme *scheme) {
    const rf_unit *unit = &problem->device->unit;
    const double room = unit->local_bytes / (double)rf_scheme_local_bytes(problem->subject, scheme);
    return rf_power_within(
        fmin(room, (double)RF_MIN(unit->items, RF_LARGEST_GROUP) / scheme->group), 8);
}

static void estimate_merged(const rf_problem *problem, rf_scheme *scheme) {
    const rf_sparse_job *job = problem->subject;
    const rf_savings savings = scheme->savings;
    const bool has_patterns = savings.columns == RF_PATTERNS;
    const double entries_each = share_of(problem, job->matrix.entries);
    const double steps_each = entries_each / (savings.block * savings.block);
    const double mean = rf_mean_length(&job->matrix);
    /* Then bandwidth counts, and not the time that a trip to memory takes. */
    const bool is_large = entries_each * rf_real_words(job->matrix.type) > 32;

    scheme->depth = has_patterns
                        ? deepest(scheme)
                        : power_from(fmax(8, 2 * entries_each / savings.block), deepest(scheme));
    scheme->group = group_within(problem, scheme,
                                 savings.hot ? RF_LARGEST_GROUP
                                 : is_large  ? USUAL_GROUP
                                             : 128);
    avoid_giants(problem, scheme, 512);
    const double padding = natural_padding(job);
    if (!has_patterns && steps_each * padding >= 3 && padding >= (is_large ? 1.01 : 1.2))
        scheme->window = job->census.survey.longest > 16 * mean ? RF_WIDEST_WINDOW : 1024;
    choose_loads(job, scheme, is_large);
    scheme->ahead = !is_large && steps_each < 8;
    scheme->registers = steps_each < 4 && savings.block == 1 ? register_cap(problem, 64) : 0;
    scheme->persistent = savings.hot ? groups_with_hot_columns(problem, scheme) : 0;
    scheme->stream = (is_large || savings.hot) && problem->device->unit.has_ptx;
    scheme->overlap &= !is_large || mean >= 12; /* it slows very many short groups */
    scheme->even = should_be_even(problem, *scheme);
    if (scheme->even)
        scheme->window = 0;
}

static void estimate_simd(const rf_problem *problem, rf_scheme *scheme) {
    const rf_sparse_job *job = problem->subject;
    const double rows = (double)job->matrix.rows / scheme->savings.block;
    scheme->depth = deepest(scheme);
    scheme->window =
        scheme->savings.columns != RF_PATTERNS && natural_padding(job) > 1.1 ? 1024 : 0;
    scheme->lanes = problem->device->info.vector_lanes >= 16 ? 16 : 8;
    scheme->run = cpu_run(problem, rows / scheme->lanes, job->matrix.entries);
}

/* The merged format times a dense matrix */

/* Too little work for tall tiles: many small groups, with many loads under way in each. */
static void shape_for_latency(const rf_problem *problem, rf_scheme *scheme, double steps_each) {
    const rf_sparse_job *job = problem->subject;
    const bool fills_device = steps_each > 32;
    scheme->group = group_within(problem, scheme, 128);
    scheme->team = RF_MIN(scheme->team, scheme->group);
    const bool has_long_rows = job->census.survey.longest > 16 * (uint32_t)rf_tile(scheme);
    scheme->depth = power_from(fmax(has_long_rows ? 32 : 16, 4 * steps_each), 64);
    avoid_giants(problem, scheme, 512);
    scheme->batch = fills_device ? 1 : steps_each > 2 ? 2 : 4;
    scheme->registers = register_cap(problem, fills_device ? 64 : 128);
}

/* A wide strip of x stays in the nearest cache whole, so tiles need not be tall. */
static void shape_for_short_x(const rf_problem *problem, rf_scheme *scheme, double steps_each) {
    scheme->group = group_within(problem, scheme, steps_each > 16 ? 512 : 128);
    scheme->team = RF_MIN(RF_WARP, scheme->group);
    scheme->repeat = steps_each > 16 ? 2 : 1;
    scheme->depth = steps_each > 16 ? 64 : 32;
    scheme->registers = register_cap(problem, 64);
}

/* The tallest tiles share most of x. They are best as one wave that just fills the device. */
static void shape_for_reuse(const rf_problem *problem, rf_scheme *scheme) {
    const rf_sparse_job *job = problem->subject;
    const double units = problem->device->info.compute_units;
    scheme->group = group_within(problem, scheme, RF_LARGEST_GROUP);
    scheme->team = RF_MIN(scheme->team, scheme->group);
    scheme->repeat = 2;
    scheme->registers = register_cap(problem, 64);
    for (scheme->depth = 16; scheme->depth <= 256; scheme->depth *= 2) {
        const double groups = ceil(rf_outline_of(job, scheme).pieces / rf_tile(scheme)) *
                              (double)rf_strips(scheme, job->vectors);
        if (groups <= units && groups >= 0.7 * units)
            return;
    }
    scheme->group = group_within(problem, scheme, 512);
    scheme->depth = power_from(fmax(16, rf_mean_length(&job->matrix)), RF_PLAIN_TERMS);
    scheme->batch = 2;
    scheme->registers = register_cap(problem, 128);
}

static void estimate_dense(const rf_problem *problem, rf_scheme *scheme) {
    const rf_sparse_job *job = problem->subject;
    scheme->spread = widest_spread(job, RF_WIDEST_LOAD / (int)rf_real_bytes(job->matrix.type));
    const double spreads = (double)job->vectors / scheme->spread;
    const double steps_each = share_of(problem, job->matrix.entries * spreads);
    const double wide_strip_bytes = (double)job->matrix.columns * RF_WARP * RF_WIDEST_LOAD;
    scheme->team = rf_power_within(spreads, 8);
    scheme->window = 1024;
    scheme->width = 4;
    scheme->ahead = true;
    if (steps_each > 10 && spreads >= 64 &&
        wide_strip_bytes <= (double)problem->device->info.local_bytes)
        shape_for_short_x(problem, scheme, steps_each);
    else if (steps_each > 10 && spreads >= 256)
        shape_for_reuse(problem, scheme);
    else
        shape_for_latency(problem, scheme, steps_each);
}

rf_scheme rf_estimate_scheme(const rf_problem *problem, rf_method method, rf_savings savings) {
    static void (*const estimates[])(const rf_problem *,
                                     rf_scheme *) = {[RF_BY_ROWS] = estimate_rows,
                                                     [RF_BY_PATH] = estimate_path,
                                                     [RF_BY_DENSE_ROWS] = estimate_dense_rows,
                                                     [RF_BY_MERGED] = estimate_merged,
                                                     [RF_BY_SIMD] = estimate_simd,
                                                     [RF_BY_DENSE] = estimate_dense};
    rf_scheme scheme = rf_neutral_scheme(method);
    scheme.overlap = problem->device->unit.overlaps_launches;
    if (rf_is_merged(&scheme))
        scheme.savings = savings;
    estimates[method](problem, &scheme);
    return scheme;
}
