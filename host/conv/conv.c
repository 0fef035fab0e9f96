/* Planning and running convolutions and filters, whose handles are the same inside. */
#include "host/conv/algorithms.h"
#include "host/conv/compiled.h"

#include <stdlib.h>

struct rafter_conv {
    rafter_device *device;
    rafter_device *runner; /* the handle of the latest run */
    rf_conv_job job;       /* whose weights are gone */
    char *settings;
    rf_planned planned; /* empty for an empty batch */
    size_t x_bytes, y_bytes;
    rafter_conv_summary summary;
};

struct rafter_filter {
    rafter_conv conv;
};

static rafter_status check_room(const rafter_device *device, size_t bytes) {
    if (bytes <= device->info.max_buffer_bytes)
        return RAFTER_OK;
    return RF_FAIL(RAFTER_ERROR_MEMORY, "a tensor of %zu MB is past the limit of %s, %zu MB",
                   bytes >> 20, device->info.name, (size_t)(device->info.max_buffer_bytes >> 20));
}

/* An empty batch builds nothing, but its settings must be those that one image could have. */
static rafter_status choose_alone(rafter_device *device, rf_conv_job job, const char *settings,
                                  rafter_choice *choice) {
    job.layer.images = job.pointwise.images = 1;
    const rf_problem problem = rf_conv_problem(device, &job);
    rf_chosen chosen;
    RF_TRY(rf_choose(&problem, settings, &chosen));
    *choice = chosen.choice;
    return RAFTER_OK;
}

static void summarise(rafter_conv *plan) {
    plan->summary = ((const rf_passes *)plan->planned.plan)->summary;
    plan->summary.choice = plan->planned.choice;
}

/* It keeps the plan that it has, unless there is a new one. */
static rafter_status replan(rafter_conv *plan, const rf_problem *problem) {
    rf_planned planned;
    RF_TRY(rf_plan(problem, &(rafter_plan_options){plan->settings}, &planned));
    if (plan->planned.plan)
        rf_planned_release(&plan->planned);
    plan->planned = planned;
    summarise(plan);
    return RAFTER_OK;
}

static rafter_status set_up(rafter_conv *plan, const char *settings) {
    if (settings && !(plan->settings = strdup(settings)))
        return RF_OUT_OF_MEMORY();
    RF_TRY(check_room(plan->device, RF_MAX(plan->x_bytes, plan->y_bytes)));
    if (plan->job.layer.images == 0)
        return choose_alone(plan->device, plan->job, settings, &plan->summary.choice);
    const rf_problem problem = rf_conv_problem(plan->device, &plan->job);
    return replan(plan, &problem);
}

static void release(rafter_conv *plan) {
    if (plan->planned.plan)
        rf_planned_release(&plan->planned);
    rafter_device_close(plan->runner);
    rafter_device_close(plan->device);
    free(plan->settings);
    free(plan);
}

static rafter_status plan_job(rafter_device *device, const rf_conv_job *job, const char *settings,
                              rafter_conv **plan) {
    RF_TRY(rf_refuse_after_fork());
    rafter_conv *made = malloc(sizeof *made);
    if (!made)
        return RF_OUT_OF_MEMORY();
    *made = (rafter_conv){rf_device_retain(device), .job = *job, .x_bytes = rf_input_bytes(job),
                          .y_bytes = rf_output_bytes(job), .summary.level = RAFTER_LEVEL_NONE};
    const rafter_status status = set_up(made, settings);
    if (status)
        release(made);
    else
        *plan = made;
    return status;
}

rafter_status rafter_conv_plan(rafter_device *device, const rafter_convolution *convolution,
                               const rafter_conv_options *options, rafter_conv **plan) {
    RF_REQUIRE(plan);
    *plan = nullptr;
    RF_REQUIRE(device);
    RF_REQUIRE(convolution);
    rf_conv_job job;
    RF_TRY(rf_conv_job_make(convolution, options, &job));
    return plan_job(device, &job, options ? options->configuration : nullptr, plan);
}

void rafter_conv_destroy(rafter_conv *plan) {
    if (plan && !rf_forked())
        release(plan);
}

static rafter_status check_operand(const rafter_conv *plan, const char *name,
                                   const rafter_buffer *buffer, size_t bytes) {
    if (buffer->bytes < bytes || (buffer->bytes > bytes && plan->job.kind != RF_FILTER))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the %s has %zu bytes, but the plan needs %zu", name,
                       buffer->bytes, bytes);
    if (buffer->address % RAFTER_CONV_ALIGNMENT != 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the address of the %s is no multiple of %d", name,
                       RAFTER_CONV_ALIGNMENT);
    return RAFTER_OK;
}

rafter_status rafter_conv_run(rafter_conv *plan, const rafter_buffer *x, rafter_buffer *y) {
    RF_REQUIRE(plan);
    RF_REQUIRE(x);
    RF_REQUIRE(y);
    RF_TRY(rf_refuse_after_fork());
    RF_TRY(rf_expect_same_context(plan->device, x->device));
    if (x->device != y->device)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "the input and the output were made with different device handles");
    RF_TRY(check_operand(plan, "input", x, plan->x_bytes));
    RF_TRY(check_operand(plan, "output", y, plan->y_bytes));
    if (rf_buffers_overlap(x, y))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the input and the output overlap");
    if (!plan->planned.plan)
        return RAFTER_OK;
    rf_passes *passes = rf_ready_passes(plan->planned.plan);
    if (!passes)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the plan has no kernel, as its last update failed");
    if (plan->runner != x->device) {
        rafter_device_close(plan->runner);
        plan->runner = rf_device_retain(x->device);
    }
    rf_passes_bind(passes, x->memory, y->memory);
    return rf_passes_launch(passes, x->device->queue);
}

rafter_status rafter_conv_wait(rafter_conv *plan) {
    RF_REQUIRE(plan);
    RF_TRY(rf_refuse_after_fork());
    if (!plan->planned.plan)
        return RAFTER_OK;
    const rafter_status status = rf_compiled_wait(plan->planned.plan);
    summarise(plan);
    return status;
}

rafter_status rafter_conv_set_weights(rafter_conv *plan, const float *weights, const float *bias) {
    RF_REQUIRE(plan);
    RF_REQUIRE(weights);
    RF_TRY(rf_refuse_after_fork());
    rf_conv_job *job = &plan->job;
    if (job->kind != RF_LAYER)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "a separable block takes no new weights: plan it anew");
    if (!bias != !job->layer.bias)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the layer was planned %s a bias",
                       bias ? "without" : "with");
    if (!plan->planned.plan)
        return RAFTER_OK;
    job->layer.weights = weights;
    job->layer.bias = bias;
    rf_take_weights(job);
    (void)rf_compiled_wait(plan->planned.plan); /* whose outcome is of the old weights */
    if (plan->runner)
        RF_TRY(plan->device->backend->finish_former(plan->runner->queue));
    const rf_problem problem = rf_conv_problem(plan->device, job);
    if (!rf_passes_take(plan->planned.plan, &problem))
        return replan(plan, &problem);
    const rafter_status status = rf_passes_set_weights(plan->planned.plan, job);
    summarise(plan);
    return status;
}

const rafter_conv_summary *rafter_conv_describe(const rafter_conv *plan) {
    return &plan->summary;
}

rafter_status rafter_filter_plan(rafter_device *device, const rafter_filtering *filtering,
                                 const rafter_plan_options *options, rafter_filter **plan) {
    RF_REQUIRE(plan);
    *plan = nullptr;
    RF_REQUIRE(device);
    RF_REQUIRE(filtering);
    rf_conv_job job;
    rafter_conv *made;
    RF_TRY(rf_filter_job_make(filtering, &job));
    RF_TRY(plan_job(device, &job, options ? options->configuration : nullptr, &made));
    *plan = (rafter_filter *)made;
    return RAFTER_OK;
}

void rafter_filter_destroy(rafter_filter *plan) {
    rafter_conv_destroy((rafter_conv *)plan);
}

rafter_status rafter_filter_run(rafter_filter *plan, const rafter_buffer *input,
                                rafter_buffer *output) {
    RF_REQUIRE(plan);
    RF_REQUIRE(input);
    RF_REQUIRE(output);
    return rafter_conv_run(&plan->conv, input, output);
}

const rafter_conv_summary *rafter_filter_describe(const rafter_filter *plan) {
    return &plan->conv.summary;
}
