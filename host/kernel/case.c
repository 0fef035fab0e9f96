#include "host/kernel/case.h"

#include "host/kernel/data.h"
#include "platforms/stopwatch.h"
#include "tuner/trial/guard.h"

#include <stdlib.h>

static const rf_argument *argument_at(const rf_case *c, size_t i) {
    return &c->runner->kernel->arguments[i];
}

static size_t bytes_of(const rf_case *c, size_t i) {
    return c->expected[i].scalars * argument_at(c, i)->type.scalar_bytes;
}

static rafter_status read_back(const rf_case *c, size_t i, void *to) {
    const rf_backend *backend = c->runner->device->backend;
    RF_TRY(backend->read(c->runner->queue, c->buffers[i], 0, to, bytes_of(c, i)));
    return backend->finish(c->runner->queue);
}

static rafter_status restore(const rf_case *c, size_t i) {
    return c->runner->device->backend->copy(c->runner->queue, c->buffers[i], c->originals[i],
                                            bytes_of(c, i));
}

static rafter_status enqueue(void *context) {
    const rf_case *c = context;
    return c->runner->device->backend->launch(c->runner->queue, &c->launch);
}

static rafter_status check_for_strays(const rf_case *c, size_t i, rafter_outcome *outcome) {
    RF_TRY(rf_check_guard(c->buffers[i], outcome));
    if (c->originals[i])
        return RAFTER_OK;
    RF_TRY(read_back(c, i, c->readback));
    if (memcmp(c->readback, c->inputs[i].data, bytes_of(c, i)) == 0)
        return RAFTER_OK;
    *outcome = RAFTER_TRIAL_OUT_OF_BOUNDS;
    return RF_FAIL(RAFTER_ERROR_DEVICE, "it is ReadOnly, and was changed");
}

/* Also verifies that the kernel wrote nowhere but to its outputs. */
static rafter_status run(rf_case *c, const rf_entry_point *entry, const rf_built_kernel *built,
                         rafter_outcome *outcome) {
    const rafter_kernel *kernel = c->runner->kernel;
    RF_TRY(
        rf_launch_make(&(rf_binding){.kernel = kernel, .sizes = &c->sizes, .values = built->values},
                       entry, &c->launch));
    c->launch.kernel = built->launch.kernel;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        if (c->buffers[i])
            memcpy(c->launch.arguments[i].value, &c->buffers[i], sizeof c->buffers[i]);
        if (c->originals[i])
            RF_TRY(restore(c, i));
    }
    RF_TRY(enqueue(c));
    RF_TRY(c->runner->device->backend->finish(c->runner->queue));
    for (size_t i = 0; i < kernel->argument_count; i++)
        if (c->buffers[i] && check_for_strays(c, i, outcome))
            return RF_FAIL(RAFTER_ERROR_DEVICE, "%s: %s", argument_at(c, i)->name, rf_error());
    return RAFTER_OK;
}

/* New buffers are full of poison. */
static rafter_status make_argument(rf_case *c, const rf_binding *binding, size_t i) {
    const rf_argument *argument = argument_at(c, i);
    rafter_device *device = c->runner->device;
    size_t bytes;
    RF_TRY(rf_argument_bytes(binding, argument, &bytes));
    c->expected[i].scalars = bytes / argument->type.scalar_bytes;
    RF_TRY(rf_memory_create(device, bytes, &c->buffers[i]));
    if (argument->access != RF_READ_ONLY)
        RF_TRY(rf_memory_create(device, bytes, &c->originals[i]));
    if (argument->access == RF_WRITE_ONLY)
        return RAFTER_OK;
    rf_array input = {.scalars = c->expected[i].scalars}; /* its own formula must not see it */
    const rafter_status status = rf_fill_array(binding, argument, &argument->input, &input);
    c->inputs[i] = input;
    RF_TRY(status);
    return device->backend->write(
        c->runner->queue, c->originals[i] ? c->originals[i] : c->buffers[i], 0, input.data, bytes);
}

static rafter_status make_expected(rf_case *c, const rf_binding *binding, size_t i) {
    const rf_argument *argument = argument_at(c, i);
    if (argument->reference.kind != RF_FILL_NONE)
        return rf_fill_array(binding, argument, &argument->reference, &c->expected[i]);
    c->expected[i].data = calloc(RF_MAX(c->expected[i].scalars, 1), argument->type.scalar_bytes);
    return c->expected[i].data ? read_back(c, i, c->expected[i].data) : RF_OUT_OF_MEMORY();
}

rafter_status rf_case_open(rf_case *c, const rf_runner *runner, const rf_sizes *sizes) {
    *c = (rf_case){.runner = runner, .sizes = *sizes};
    const rafter_kernel *kernel = runner->kernel;
    const rf_binding binding = {.kernel = kernel, .sizes = sizes, .inputs = c->inputs};
    size_t largest = 1;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        if (kernel->arguments[i].placement == RF_VECTOR)
            RF_TRY(make_argument(c, &binding, i));
        largest = RF_MAX(largest, bytes_of(c, i));
    }
    c->readback = malloc(largest);
    if (!c->readback)
        return RF_OUT_OF_MEMORY();
    if (runner->reference &&
        run(c, runner->reference_entry, runner->reference, &(rafter_outcome){}))
        return RF_FAIL(RAFTER_ERROR_DEVICE, "the reference failed: %s", rf_error());
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const rf_argument *argument = &kernel->arguments[i];
        if (argument->is_compared)
            RF_TRY(make_expected(c, &binding, i));
        c->is_updated[i] = c->buffers[i] && argument->access == RF_READ_WRITE &&
                           (!argument->is_compared ||
                            memcmp(c->inputs[i].data, c->expected[i].data, bytes_of(c, i)) != 0);
    }
    return RAFTER_OK;
}

void rf_case_close(rf_case *c) {
    const rafter_device *device = c->runner->device;
    (void)device->backend->finish(c->runner->queue);
    for (size_t i = 0; i < RF_MAX_ARGUMENTS; i++) {
        rf_memory_destroy(device, c->buffers[i]);
        rf_memory_destroy(device, c->originals[i]);
        free(c->inputs[i].data);
        free(c->expected[i].data);
    }
    free(c->readback);
}

rafter_status rf_case_check(rf_case *c, const rf_built_kernel *built, rafter_outcome *outcome) {
    const rafter_kernel *kernel = c->runner->kernel;
    RF_TRY(run(c, &kernel->tuned, built, outcome));
    for (size_t i = 0; i < kernel->argument_count; i++) {
        if (!kernel->arguments[i].is_compared)
            continue;
        RF_TRY(read_back(c, i, c->readback));
        if (rf_compare_arrays(&kernel->arguments[i], c->readback, &c->expected[i])) {
            *outcome = RAFTER_TRIAL_WRONG;
            return RAFTER_ERROR_DEVICE;
        }
    }
    return RAFTER_OK;
}

/* A kernel that updates its arguments may do other work on its own output, so each of its runs
 * starts afresh. */
rafter_status rf_case_time(rf_case *c, size_t runs, double *seconds) {
    const bool updates = memchr(c->is_updated, true, sizeof c->is_updated);
    const size_t burst = updates ? 1 : runs;
    *seconds = 0;
    for (size_t done = 0; done < runs; done += burst) {
        for (size_t i = 0; i < RF_MAX_ARGUMENTS; i++)
            if (c->is_updated[i])
                RF_TRY(restore(c, i));
        double some;
        RF_TRY(rf_time_work(c->runner->device, c->runner->queue, enqueue, c, burst, &some));
        *seconds += some;
    }
    return RAFTER_OK;
}
