#include "host/sparse/job.h"

#include "host/sparse/algorithms.h"
#include "host/sparse/estimates.h"
#include "host/sparse/product.h"
#include "host/sparse/source.h"

#include <inttypes.h>
#include <math.h>

/* Rough, since planning measures nothing: see docs/sparse.md. */
static const double UNIT_BANDWIDTH = 20e9, LEAST_RUN_SECONDS = 4e-6;
static const double CONVERSION_SECONDS = 1e-3, CONVERSION_RUNS = 20, USUAL_SAVING = 0.4;

constexpr int LEAST_ENTRIES_PER_UNIT_FOR_HOT = 32768;

static bool repays_conversion(const rf_sparse_job *job, int64_t runs) {
    const double bytes = (double)rf_csr_bytes(&job->matrix) * job->vectors;
    const double run_seconds =
        LEAST_RUN_SECONDS + bytes / (UNIT_BANDWIDTH * job->shop->device->info.compute_units);
    return runs == 0 || (double)runs * USUAL_SAVING * run_seconds >
                            CONVERSION_SECONDS + CONVERSION_RUNS * run_seconds / job->vectors;
}

/* Every group loads the hot part of x, which only many entries repay. */
static bool may_have_hot_columns(const rf_sparse_job *job) {
    const rafter_device *device = job->shop->device;
    const rf_matrix_census *census = &job->census;
    return !rf_is_cpu(device) && job->vectors == 1 && !census->patterns.count &&
           census->survey.far_entries > job->matrix.entries / 2 &&
           job->matrix.entries / device->info.compute_units >= LEAST_ENTRIES_PER_UNIT_FOR_HOT;
}

static rafter_status check_options(const rafter_spmv_options *options) {
    if (options->vectors < 0 || options->vectors > RAFTER_MAX_SPMV_VECTORS)
        return RF_FAIL(options->vectors < 0 ? RAFTER_ERROR_ARGUMENT : RAFTER_ERROR_UNSUPPORTED,
                       "x has from 1 to %d columns, not %" PRId64, RAFTER_MAX_SPMV_VECTORS,
                       options->vectors);
    if (options->expected_runs < 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the expected runs cannot be %" PRId64,
                       options->expected_runs);
    return RAFTER_OK;
}

rafter_status rf_sparse_job_make(rf_sparse_job *job, rf_workshop *shop, rafter_device *device,
                                 const rafter_matrix *matrix, const rafter_spmv_options *options) {
    RF_TRY(rf_refuse_after_fork());
    RF_TRY(check_options(options));
    *job = (rf_sparse_job){.shop = shop,
                           .vectors = (uint32_t)RF_MAX(options->vectors, 1),
                           .values_change = options->values_change};
    RF_TRY(rf_check_matrix(device, matrix, job->vectors));
    RF_TRY(rf_workshop_open(shop, device));
    RF_TRY(rf_csr_import(shop, matrix, options->transpose, &job->matrix));
    job->census = rf_survey_rows(shop, &job->matrix);
    job->repays_conversion = repays_conversion(job, options->expected_runs);
    if (job->repays_conversion || options->configuration) {
        if (job->vectors == 1)
            rf_survey_structure(shop, &job->matrix, &job->census);
        if (!job->values_change)
            rf_survey_values(shop, &job->matrix, &job->census);
        if (may_have_hot_columns(job))
            rf_survey_columns(shop, &job->matrix, &job->census);
    }
    return rf_workshop_finish(shop);
}

void rf_sparse_job_release(rf_sparse_job *job) {
    rf_csr_release(job->shop, &job->matrix);
    rf_matrix_census_release(job->shop, &job->census);
}

/* The problem */

#define OPERATION(operation_name, table)      \
    {.name = (operation_name),                \
     .kernel_version = 1,                     \
     .algorithms = (table),                   \
     .algorithm_count = RF_COUNT(table),      \
     .write_source = rf_write_product_source, \
     .instantiate = rf_product_create,        \
     .destroy = rf_product_destroy,           \
     .distrusts_near_tunings = true}

/* The first that suits is the untuned choice. */
static const rf_algorithm *const for_vector[] = {
    &rf_sparse_algorithms[RF_BY_MERGED], &rf_sparse_algorithms[RF_BY_SIMD],
    &rf_sparse_algorithms[RF_BY_PATH], &rf_sparse_algorithms[RF_BY_ROWS]};
static const rf_algorithm *const for_matrix[] = {&rf_sparse_algorithms[RF_BY_DENSE],
                                                 &rf_sparse_algorithms[RF_BY_DENSE_ROWS]};
static const rf_operation spmv = OPERATION("spmv", for_vector);
static const rf_operation spmm = OPERATION("spmm", for_matrix);

static long size_class(double size) {
    return lround(exp2(round(log2(fmax(size, 1)))));
}

rf_problem rf_sparse_problem(const rf_sparse_job *job) {
    const rf_csr *matrix = &job->matrix;
    rf_problem problem = {
        .operation = job->vectors > 1 ? &spmm : &spmv, .device = job->shop->device, .subject = job};
    const rf_savings savings = job->repays_conversion ? rf_best_savings(&problem) : (rf_savings){};
    const rf_trait traits[] = {{"f64", matrix->type == RAFTER_F64, 1},
                               {"vectors", job->vectors, 1},
                               {"entries", size_class(matrix->entries), 1},
                               {"mean", size_class(rf_mean_length(matrix)), 1},
                               {"longest", size_class(job->census.survey.longest), 0.5},
                               {"converts", job->repays_conversion, 4},
                               {"block", savings.block, 2},
                               {"columns", savings.columns, 2},
                               {"values", savings.values, 1},
                               {"hot", savings.hot > 0, 2}};
    memcpy(problem.traits, traits, sizeof traits);
    return problem;
}
