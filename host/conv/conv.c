/* Planning and running convolutions and filters, whose handles are the same inside. */
#include "host/conv/algorithms.h"
#include "host/conv/passes.h"

#include <stdlib.h>

struct rafter_conv {
    rafter_device *device;
    rf_planned planned; /* empty for an empty batch */
    size_t x_bytes, y_bytes;
    bool takes_larger_buffers;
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

static rafter_status plan_job(rafter_device *device, const rf_conv_job *job, const char *settings,
                              rafter_conv **plan) {
    rafter_conv made = {device, .x_bytes = rf_input_bytes(job), .y_bytes = rf_output_bytes(job),
                        .takes_larger_buffers = job->kind == RF_FILTER};
    RF_TRY(rf_refuse_after_fork());
    RF_TRY(check_room(device, RF_MAX(made.x_bytes, made.y_bytes)));
    if (job->layer.images == 0) {
        RF_TRY(choose_alone(device, *job, settings, &made.summary.choice));
    } else {
        const rf_problem problem = rf_conv_problem(device, job);
        RF_TRY(rf_plan(&problem, &(rafter_plan_options){settings}, &made.planned));
        made.summary = ((const rf_passes *)made.planned.plan)->summary;
        made.summary.choice = made.planned.choice;
    }
    *plan = malloc(sizeof made);
    if (!*plan) {
        if (made.planned.plan)
            rf_planned_release(&made.planned);
        return RF_OUT_OF_MEMORY();
    }
    **plan = made;
    rf_device_retain(device);
    return RAFTER_OK;
}

rafter_status rafter_conv_plan(rafter_device *device, const rafter_convolution *convolution,
                               const rafter_conv_options *options, rafter_conv **plan) {
    RF_REQUIRE(plan);
    *plan = NULL;
    RF_REQUIRE(device);
    RF_REQUIRE(convolution);
    rf_conv_job job;
    RF_TRY(rf_conv_job_make(convolution, options, &job));
    return plan_job(device, &job, options ? options->configuration : NULL, plan);
}

void rafter_conv_destroy(rafter_conv *plan) {
    if (!plan || rf_forked())
        return;
    if (plan->planned.plan)
        rf_planned_release(&plan->planned);
    rafter_device_close(plan->device);
    free(plan);
}

static rafter_status check_operand(const rafter_conv *plan, const char *name,
                                   const rafter_buffer *buffer, size_t bytes) {
    if (buffer->bytes < bytes || (buffer->bytes > bytes && !plan->takes_larger_buffers))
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
    rf_passes_bind(plan->planned.plan, x->memory, y->memory);
    return rf_passes_launch(plan->planned.plan, x->device->queue);
}

const rafter_conv_summary *rafter_conv_describe(const rafter_conv *plan) {
    return &plan->summary;
}

rafter_status rafter_filter_plan(rafter_device *device, const rafter_filtering *filtering,
                                 const rafter_plan_options *options, rafter_filter **plan) {
    RF_REQUIRE(plan);
    *plan = NULL;
    RF_REQUIRE(device);
    RF_REQUIRE(filtering);
    rf_conv_job job;
    rafter_conv *made;
    RF_TRY(rf_filter_job_make(filtering, &job));
    RF_TRY(plan_job(device, &job, options ? options->configuration : NULL, &made));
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
