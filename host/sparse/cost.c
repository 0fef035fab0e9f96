/* What a run of a scheme asks of the device, from the census alone. */
#include "host/sparse/scheme.h"

#include <math.h>

constexpr int SECTOR = 32;
constexpr int BASE_REGISTERS = 20;

/* Instructions of one lane: to start and end a row or piece, and for each term. */
static const double PER_PIECE = 45, PER_TERM = 5, PER_PATH_STEP = 30;

typedef struct work {
    double items;       /* that have a row, a piece or a share of the path */
    double slots;       /* entries, with padding and idle lanes */
    double least_bytes; /* of the matrix */
    double mean_trips;  /* to memory, that a group waits for */
    double most_trips;  /* of the slowest one */
    double launches;
} work;

static double column_bytes(const rf_sparse_job *job, const rf_scheme *scheme) {
    const rf_savings savings = scheme->savings;
    const double cells = savings.block * savings.block;
    if (savings.columns == RF_PATTERNS)
        return job->matrix.rows;
    const double far = rf_needs_bases(&job->matrix, scheme) && savings.block == 1
                           ? job->census.survey.far_entries
                           : 0;
    return (savings.columns == RF_WIDE ? 4.0 * job->matrix.entries
                                       : 2 * (job->matrix.entries + far)) /
           cells;
}

static work work_of_merged(const rf_sparse_job *job, const rf_scheme *scheme) {
    const rf_outline outline = rf_outline_of(job, scheme);
    const rf_savings savings = scheme->savings;
    const double value_bytes = savings.values == RF_PLAIN ? (double)rf_real_bytes(job->matrix.type)
                                                          : savings.values == RF_DICTIONARY;
    const double steps_at_once = scheme->width * scheme->batch;
    const double first_trips = scheme->even ? 0 : 1;
    return (work){.items = outline.pieces * scheme->team / scheme->run / scheme->lanes,
                  .slots = outline.steps * savings.block * savings.block,
                  .least_bytes = column_bytes(job, scheme) + value_bytes * job->matrix.entries,
                  .mean_trips = first_trips +
                                2 * ceil(outline.steps / fmax(outline.pieces, 1) / steps_at_once),
                  .most_trips = first_trips + 2 * ceil(outline.most_steps / steps_at_once),
                  .launches = 1 + outline.has_giants + (savings.hot > 0)};
}

static work work_of_csr(const rf_sparse_job *job, const rf_scheme *scheme) {
    const rf_csr *matrix = &job->matrix;
    const rf_row_survey *survey = &job->census.survey;
    work found = {.least_bytes = (double)rf_csr_bytes(matrix), .launches = 1};
    if (scheme->method == RF_BY_PATH) {
        found.slots = (double)matrix->entries + matrix->rows;
        found.items = found.slots / scheme->depth;
        found.mean_trips = found.most_trips = 5;
        found.launches = 2;
        return found;
    }
    const double sharing = rf_row_sharers(scheme);
    const double in_lockstep = scheme->group > 1 ? fmax(0, 1 - (double)scheme->team / RF_WARP) : 0;
    const double waiting = (double)survey->bundle_steps * RF_BUNDLE - matrix->entries;
    found.items = (double)matrix->rows * scheme->team / scheme->run;
    found.slots = matrix->entries + in_lockstep * waiting + matrix->rows * (sharing - 1) / 2;
    found.mean_trips = scheme->run * (1 + 2 * ceil(found.slots / fmax(matrix->rows, 1) / sharing));
    found.most_trips = fmax(found.mean_trips, 1 + 2 * ceil(survey->longest / sharing));
    return found;
}

static work work_of(const rf_sparse_job *job, const rf_scheme *scheme) {
    return rf_is_merged(scheme) ? work_of_merged(job, scheme) : work_of_csr(job, scheme);
}

static double padded_bytes(const rf_sparse_job *job, const rf_scheme *scheme, const work *w) {
    return w->least_bytes * (rf_is_merged(scheme) ? w->slots / fmax(job->matrix.entries, 1) : 1);
}

double rf_scheme_bytes(const rf_sparse_job *job, rf_scheme scheme) {
    const work w = work_of(job, &scheme);
    return padded_bytes(job, &scheme, &w);
}

/* Of x, from the cache behind the nearest. */
static double gathered_bytes(const rf_sparse_job *job, const rf_scheme *scheme, double x_bytes) {
    const rf_csr *matrix = &job->matrix;
    const double row_bytes = (double)rf_real_bytes(matrix->type) * job->vectors;
    if (job->vectors > 1) {
        const double tile_rows = (double)rf_tile(scheme) * scheme->run;
        return fmin(matrix->entries * row_bytes, x_bytes * ceil(matrix->rows / tile_rows));
    }
    const int hot = scheme->savings.hot;
    const double far = job->census.patterns.count ? 0 : job->census.survey.far_entries;
    return x_bytes +
           far * SECTOR * (1 - job->census.hot_shares[hot / RF_HOT_STEP]) /
               (scheme->savings.block * scheme->savings.block) +
           row_bytes * hot * scheme->persistent * job->shop->device->info.compute_units;
}

rf_cost rf_scheme_cost(const rf_problem *problem, rf_scheme scheme) {
    const rf_sparse_job *job = problem->subject;
    const rf_csr *matrix = &job->matrix;
    const work w = work_of(job, &scheme);
    const double real_bytes = (double)rf_real_bytes(matrix->type);
    const double strips = (double)rf_strips(&scheme, job->vectors);
    const double x_bytes = fmin(matrix->columns, matrix->entries) * real_bytes * job->vectors;
    const double y_bytes = matrix->rows * real_bytes * job->vectors;
    const double tiles = ceil(fmax(w.items, 1) / scheme.group) * strips;
    const double resident = scheme.persistent * problem->device->info.compute_units;
    const double groups = resident > 0 ? fmin(tiles, resident) : tiles;
    const double terms = w.slots * job->vectors;
    const double lanes = rf_is_cpu(problem->device) && scheme.method != RF_BY_SIMD
                             ? fmax(1, (double)problem->device->info.vector_lanes / scheme.spread)
                             : 1;
    const double per_term =
        scheme.method == RF_BY_PATH
            ? PER_PATH_STEP
            : 1 + PER_TERM / (scheme.spread * scheme.repeat * scheme.savings.block);
    const int held = scheme.width * scheme.batch * scheme.savings.block *
                     (scheme.savings.block + scheme.spread * scheme.repeat);
    const double waits = !rf_is_cpu(problem->device); /* a core runs on while it waits */
    return (rf_cost){.bytes = w.least_bytes + x_bytes + y_bytes,
                     .operations = 2.0 * matrix->entries * job->vectors,
                     .arithmetic = matrix->type,
                     .mostly_reads = true,
                     .cache_bytes = padded_bytes(job, &scheme, &w) * strips + y_bytes +
                                    gathered_bytes(job, &scheme, x_bytes),
                     .local_bytes = terms * real_bytes / scheme.savings.block,
                     .instructions =
                         lanes * (terms * per_term + w.items * scheme.run * strips * PER_PIECE),
                     .round_trips = waits * w.mean_trips * tiles / groups,
                     .serial_round_trips = waits * (w.most_trips - w.mean_trips),
                     .launches = w.launches,
                     .groups = groups * w.launches,
                     .group_size = scheme.group,
                     .registers = BASE_REGISTERS + held * real_bytes / RF_WORD,
                     .group_local_bytes = (double)rf_scheme_local_bytes(job, &scheme)};
}
