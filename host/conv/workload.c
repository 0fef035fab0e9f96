#include "host/conv/workload.h"

#include "base/pack.h"
#include "host/conv/algorithms.h"
#include "host/conv/passes.h"
#include "host/conv/reference.h"
#include "platforms/stopwatch.h"
#include "tuner/trial/burst.h"
#include "tuner/trial/guard.h"

#include <stdlib.h>

/* The task: the job, its layers' weights, and the reference */

static void pack_weights(FILE *out, const rf_layer *layer) {
    rf_pack(out, layer->weights, layer->weights ? rf_weight_count(layer) * sizeof(float) : 0);
    rf_pack(out, layer->bias, layer->bias ? layer->out_channels * sizeof(float) : 0);
}

static void unpack_weights(const char **task, rf_layer *layer) {
    const float *weights = rf_unpack(task, nullptr);
    const float *bias = rf_unpack(task, nullptr);
    layer->weights = layer->weights ? weights : nullptr;
    layer->bias = layer->bias ? bias : nullptr;
}

/* Times depend only on the share of zeros: of the weights, which is a trait, and of the input. */
rafter_status rf_write_conv_task(const rf_conv_job *job, rf_task *task) {
    const size_t space = (size_t)512 << 20;
    *task = (rf_task){.workload = rf_conv_workload.name,
                      .worker_bytes = 2 * (rf_input_bytes(job) + rf_output_bytes(job))};
    task->identity = (uint64_t)(20 * job->blank_share);
    task->worker_bytes += RF_MIN(2 * task->worker_bytes, space);
    rf_expectations expectations = {};
    rf_draft draft;
    rafter_status status = rf_expect_outputs(job, &expectations);
    if (!status && !(status = rf_draft_open(&draft))) {
        rf_pack(draft.out, job, sizeof *job);
        pack_weights(draft.out, &job->layer);
        pack_weights(draft.out, &job->pointwise);
        rf_pack(draft.out, job->sample, job->sample ? rf_input_bytes(job) : 0);
        RF_PACK_ARRAY(draft.out, expectations);
        status = rf_draft_close(&draft);
    }
    if (!status) {
        task->data = draft.text;
        task->bytes = draft.length;
    }
    free(expectations.items);
    return status;
}

/* The worker */

typedef struct workload {
    rf_conv_job job;
    rf_expectations expectations;
    rf_burst burst;
    rf_memory *x, *y;
    void *samples; /* room for x or y */
    rf_passes *passes;
} workload;

static rafter_status open_task(rafter_device *device, const char *task, rf_problem *problem,
                               void **context) {
    static workload w;
    w.job = *(const rf_conv_job *)rf_unpack(&task, nullptr);
    w.job.is_trial = true;
    unpack_weights(&task, &w.job.layer);
    unpack_weights(&task, &w.job.pointwise);
    const float *sample = rf_unpack(&task, nullptr);
    w.job.sample = w.job.sample ? sample : nullptr;
    RF_UNPACK_ARRAY(&task, w.expectations);
    *problem = rf_conv_problem(device, &w.job);
    *context = &w;
    const size_t x_bytes = rf_input_bytes(&w.job);
    const size_t y_bytes = rf_round_up(rf_output_bytes(&w.job), sizeof(uint32_t));
    w.samples = malloc(RF_MAX(x_bytes, y_bytes));
    if (!w.samples)
        return RF_OUT_OF_MEMORY();
    rf_write_trial_input(&w.job, w.samples);
    RF_TRY(rf_memory_create(device, x_bytes, &w.x));
    RF_TRY(rf_memory_create(device, y_bytes, &w.y));
    RF_TRY(device->backend->write(device->queue, w.x, 0, w.samples, x_bytes));
    RF_TRY(device->backend->finish(device->queue));
    return rf_burst_open(&w.burst, device);
}

static rafter_status check_plan(void *context, void *plan, rafter_outcome *outcome) {
    workload *w = context;
    w->passes = plan;
    const rafter_device *device = w->passes->device;
    const size_t bytes = rf_output_bytes(&w->job);
    rf_passes_bind(w->passes, w->x, w->y);
    RF_TRY(device->backend->fill(device->queue, w->y, RF_POISON,
                                 rf_divide_up(bytes, sizeof(uint32_t))));
    RF_TRY(rf_passes_launch(w->passes, device->queue));
    RF_TRY(device->backend->read(device->queue, w->y, 0, w->samples, bytes));
    RF_TRY(device->backend->finish(device->queue));
    const rafter_status status =
        rf_check_outputs(&w->job, &w->expectations, w->samples, w->passes->uses_tf32);
    if (status)
        *outcome = RAFTER_TRIAL_WRONG;
    return status;
}

static rafter_status run_once(void *context) {
    const workload *w = context;
    return rf_passes_launch(w->passes, w->burst.queue);
}

/* A library's call cannot be recorded. */
static rafter_status time_runs(void *context, size_t runs, double *seconds) {
    workload *w = context;
    const size_t count = w->passes->all.count;
    rf_launch *launches = malloc(count * sizeof *launches);
    if (!launches)
        return RF_OUT_OF_MEMORY();
    bool can_record = true;
    for (size_t i = 0; i < count; i++) {
        launches[i] = w->passes->all.items[i].launch;
        can_record &= launches[i].kernel != nullptr;
    }
    const rafter_status status =
        can_record ? rf_burst_time(&w->burst, launches, count, runs, seconds)
                   : rf_time_work(w->passes->device, w->burst.queue, run_once, w, runs, seconds);
    free(launches);
    return status;
}

static void forget_burst(void *context) {
    rf_burst_forget(&((workload *)context)->burst);
}

const rf_workload rf_conv_workload = {"conv", open_task, check_plan, time_runs, forget_burst};
