/* Planning a sparse product, running it, and giving it new values. */
#include "host/sparse/algorithms.h"
#include "host/sparse/estimates.h"
#include "host/sparse/product.h"
#include "tuner/planner.h"
#include "tuner/space.h"

#include <stdlib.h>

struct rafter_spmv {
    rf_workshop shop;
    rf_sparse_job job; /* its figures alone */
    rf_planned planned;
    rafter_spmv_layout layout;
    rafter_device *runner; /* the handle of the latest run */
};

/* It keeps the plan that it has, unless there is a new one. */
static rafter_status plan_job(rafter_spmv *plan, rf_sparse_job *job, const char *settings) {
    const rf_problem problem = rf_sparse_problem(job);
    rf_planned planned;
    const rafter_status status = rf_plan(&problem, &(rafter_plan_options){settings}, &planned);
    rf_sparse_job_release(job);
    RF_TRY(status);
    if (plan->planned.plan)
        rf_planned_release(&plan->planned);
    plan->planned = planned;
    plan->layout = rf_product_layout(planned.plan, job);
    plan->layout.choice = planned.choice;
    return RAFTER_OK;
}

rafter_status rafter_spmv_plan(rafter_device *device, const rafter_matrix *matrix,
                               const rafter_spmv_options *options, rafter_spmv **plan) {
    RF_REQUIRE(plan);
    *plan = nullptr;
    RF_REQUIRE(device);
    RF_REQUIRE(matrix);
    const rafter_spmv_options chosen = options ? *options : (rafter_spmv_options){};
    rafter_spmv *made = calloc(1, sizeof *made);
    if (!made)
        return RF_OUT_OF_MEMORY();
    rafter_status status = rf_sparse_job_make(&made->job, &made->shop, device, matrix, &chosen);
    if (!status)
        status = plan_job(made, &made->job, chosen.configuration);
    if (status)
        rafter_spmv_destroy(made);
    else
        *plan = made;
    return status;
}

void rafter_spmv_destroy(rafter_spmv *plan) {
    if (!plan || (plan->shop.device && rf_forked()))
        return;
    if (plan->planned.plan)
        rf_planned_release(&plan->planned);
    rf_workshop_close(&plan->shop);
    rafter_device_close(plan->runner);
    free(plan);
}

const rafter_spmv_layout *rafter_spmv_describe(const rafter_spmv *plan) {
    return &plan->layout;
}

rf_product *rf_product_of(const rafter_spmv *plan) {
    return plan->planned.plan;
}

static rafter_status check_operand(const rafter_spmv *plan, const char *name,
                                   const rafter_buffer *buffer, size_t rows) {
    const rf_product *product = plan->planned.plan;
    const size_t real_bytes = rf_real_bytes(product->type);
    const size_t alignment = real_bytes * (size_t)product->scheme.spread;
    const size_t numbers = rows * plan->job.vectors;
    if (buffer->bytes != numbers * real_bytes)
        return RF_FAIL(
            RAFTER_ERROR_ARGUMENT,
            "%s has %zu bytes, but the product needs %zu numbers in f%zu, which take %zu", name,
            buffer->bytes, numbers, 8 * real_bytes, numbers * real_bytes);
    if (buffer->address % alignment != 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the address of %s is no multiple of %zu", name,
                       alignment);
    return RAFTER_OK;
}

rafter_status rafter_spmv_run(rafter_spmv *plan, double alpha, const rafter_buffer *x, double beta,
                              rafter_buffer *y) {
    RF_REQUIRE(plan);
    RF_REQUIRE(x);
    RF_REQUIRE(y);
    RF_TRY(rf_refuse_after_fork());
    RF_TRY(rf_expect_same_context(plan->shop.device, x->device));
    if (x->device != y->device)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "x and y were made with different device handles");
    RF_TRY(check_operand(plan, "x", x, plan->job.matrix.columns));
    RF_TRY(check_operand(plan, "y", y, plan->job.matrix.rows));
    if (rf_buffers_overlap(x, y))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "x and y overlap");
    if (plan->runner != x->device) {
        rafter_device_close(plan->runner);
        plan->runner = rf_device_retain(x->device);
    }
    rf_product_bind(plan->planned.plan, alpha, x->memory, beta, y->memory);
    return rf_product_launch(plan->planned.plan, x->device->queue);
}

/* Values that were compressed may no longer fit their coding. The structure stays as it is. */
static rafter_status recode(rafter_spmv *plan, rf_sparse_job *job) {
    const rf_product *old = plan->planned.plan;
    rafter_choice choice = plan->layout.choice;
    rf_survey_values(job->shop, &job->matrix, &job->census);
    const rafter_status status = rf_workshop_finish(job->shop);
    if (status) {
        rf_sparse_job_release(job);
        return status;
    }
    rf_scheme scheme = old->scheme;
    scheme.savings.values = rf_best_value_coding(job);
    const rf_configuration configuration = rf_configuration_of(scheme);
    char settings[RAFTER_CONFIGURATION_SIZE];
    rf_format_configuration(&configuration, settings);
    job->predecessor = old;
    RF_TRY(plan_job(plan, job, settings));
    memcpy(choice.configuration, settings, sizeof settings);
    plan->layout.choice = choice;
    return RAFTER_OK;
}

rafter_status rafter_spmv_set_values(rafter_spmv *plan, rafter_array values) {
    RF_REQUIRE(plan);
    RF_TRY(rf_refuse_after_fork());
    rf_workshop *shop = &plan->shop;
    rf_product *product = plan->planned.plan;
    rf_sparse_job job = plan->job;
    RF_TRY(rf_check_array(shop->device, "the values", values, job.matrix.entries,
                          rf_real_bytes(job.matrix.type)));
    /* Values from the host name no queue, so the caller cannot order them after a run. */
    if (!values.buffer && plan->runner && plan->runner != shop->device)
        RF_TRY(shop->device->backend->finish_former(plan->runner->queue));
    shop->queue = (values.buffer ? values.buffer->device : shop->device)->queue;
    job.matrix.values = rf_import_array(shop, values, rf_csr_value_bytes(&job.matrix));
    job.matrix.order = rf_share(shop, product->storage.parts[RF_PART_ORDER]);
    rafter_status status;
    if (product->scheme.savings.values != RF_PLAIN) {
        status = recode(plan, &job);
    } else {
        rf_store_values(&job, &product->scheme, &product->storage);

        status =
            values.buffer && job.values_change ? rf_workshop_flush(shop) : rf_workshop_finish(shop);
        rf_sparse_job_release(&job);
    }
    shop->queue = shop->device->queue;
    return status;
}
