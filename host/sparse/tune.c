/* Tuning and explaining a product with the caller's matrix. */
#include "base/clock.h"
#include "host/sparse/formats.h"
#include "host/sparse/workload.h"
#include "tuner/explain.h"
#include "tuner/search/search.h"

#include <stdlib.h>

/* It must not move. */
typedef struct sample {
    rf_workshop shop;
    rf_sparse_job job;
    rf_problem problem;
    rf_task task;
} sample;

/* The caller releases the sample, which starts zeroed, on failure too. */
static rafter_status make_sample(sample *s, rafter_device *device, const rafter_matrix *matrix,
                                 const rafter_spmv_options *options) {
    RF_REQUIRE(device);
    RF_REQUIRE(matrix);
    rafter_spmv_options thorough = options ? *options : (rafter_spmv_options){};
    thorough.configuration = ""; /* any may be asked for */
    RF_TRY(rf_sparse_job_make(&s->job, &s->shop, device, matrix, &thorough));
    if (matrix->entries == 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "a matrix without entries has no product to time");
    s->problem = rf_sparse_problem(&s->job);
    return RAFTER_OK;
}

static rafter_status write_task(sample *s) {
    RF_TRY(rf_write_sparse_task(&s->job, &s->task));
    rf_sparse_job_release(&s->job);
    return RAFTER_OK;
}

static void release_sample(sample *s) {
    free((void *)s->task.data);
    rf_workshop_close(&s->shop);
}

rafter_status rafter_spmv_tune(rafter_device *device, const rafter_matrix *matrix,
                               const rafter_spmv_options *options,
                               const rafter_tune_options *tune_options,
                               rafter_tune_report *report) {
    RF_REQUIRE(report);
    sample s = {};
    rafter_status status = make_sample(&s, device, matrix, options);
    if (!status)
        status = rf_search_check(&s.problem, tune_options);
    if (!status)
        status = write_task(&s);
    if (!status)
        status = rf_search(&s.problem, &s.task, tune_options, report);
    release_sample(&s);
    return status;
}

/* The first plan may have to build its programs. */
static rafter_status time_planning(rafter_device *device, const rafter_matrix *matrix,
                                   const rafter_spmv_options *options,
                                   rafter_spmv_explanation *explanation) {
    for (int round = 0; round < 2; round++) {
        rafter_spmv *plan;
        const double start = rf_seconds();
        RF_TRY(rafter_spmv_plan(device, matrix, options, &plan));
        explanation->planning_seconds = rf_seconds() - start;
        explanation->layout = *rafter_spmv_describe(plan);
        rafter_spmv_destroy(plan);
    }
    return RAFTER_OK;
}

rafter_status rafter_spmv_explain(rafter_device *device, const rafter_matrix *matrix,
                                  const rafter_spmv_options *options,
                                  rafter_spmv_explanation *explanation) {
    RF_REQUIRE(explanation);
    *explanation = (rafter_spmv_explanation){};
    RF_TRY(time_planning(device, matrix, options, explanation));
    const rafter_plan_options planned = {explanation->layout.choice.configuration};
    sample s = {};
    rafter_status status = make_sample(&s, device, matrix, options);
    if (!status)
        status = write_task(&s);
    if (!status)
        status = rf_explain(&s.problem, &s.task, &planned, &explanation->run);
    if (!status)
        status = rf_rank_formats(&s.problem, explanation);
    release_sample(&s);
    return status;
}
