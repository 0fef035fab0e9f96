#include "host/kernel/workload.h"

#include "base/hash.h"
#include "base/pack.h"
#include "host/kernel/data.h"
#include "host/kernel/odd_sizes.h"
#include "host/kernel/operation.h"
#include "platforms/program.h"
#include "tuner/space.h"

#include <stdlib.h>
#include <sys/stat.h>

rafter_kernel_checks rafter_kernel_describe_checks(const rafter_kernel *kernel) {
    rafter_kernel_checks checks = {.at_other_sizes = kernel->sizes_are_named};
    for (const rf_argument *argument = kernel->arguments;
         argument < kernel->arguments + kernel->argument_count; argument++) {
        checks.against_default |= argument->is_compared &&
                                  argument->reference.kind == RF_FILL_NONE &&
                                  !kernel->reference.name;
        checks.against_reference |=
            argument->reference.kind != RF_FILL_NONE || kernel->reference.name;
        checks.at_other_sizes &=
            argument->input.kind < RF_FILL_FILE && argument->reference.kind < RF_FILL_FILE;
    }
    return checks;
}

/* The task: the spec and its sources, from which a worker makes all data but the caller's */

static rafter_status count_bytes(const rf_problem *problem, size_t *total) {
    const rafter_kernel *kernel = problem->subject;
    const rafter_device_info *device = &problem->device->info;
    const rf_binding binding = rf_binding_of(kernel, nullptr);
    for (const rf_argument *argument = kernel->arguments;
         argument < kernel->arguments + kernel->argument_count; argument++) {
        size_t bytes = 0;
        if (argument->placement == RF_VECTOR)
            RF_TRY(rf_argument_bytes(&binding, argument, &bytes));
        *total += argument->access == RF_READ_ONLY ? bytes : 2 * bytes;
        if (bytes > device->max_buffer_bytes || *total > device->global_bytes)
            return RF_FAIL(RAFTER_ERROR_MEMORY, "%s: %zu MB do not fit on %s",
                           argument->count.field, bytes >> 20, device->name);
    }
    return RAFTER_OK;
}

static void pack_fill(FILE *out, const rf_fill *fill, uint64_t *identity) {
    rf_pack(out, fill->data, fill->bytes);
    *identity = rf_hash(*identity, fill->data, fill->bytes);
    struct stat file;
    if (fill->kind == RF_FILL_FILE && stat(fill->path, &file) == 0)
        *identity = rf_hash(*identity, &file.st_mtim, sizeof file.st_mtim);
}

rafter_status rf_kernel_task(const rf_problem *problem, rf_task *task) {
    const rafter_kernel *kernel = problem->subject;
    *task = (rf_task){.workload = rf_kernel_workload.name};
    RF_TRY(rf_in_spec(kernel, count_bytes(problem, &task->worker_bytes)));
    task->worker_bytes *= problem->device->info.shares_host_memory ? 3 : 2;

    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    char *spec = json_dumps(kernel->document, 0);
    const char *const texts[] = {kernel->path, kernel->folder, spec ? spec : "", kernel->tuned.text,
                                 kernel->reference.text};
    for (size_t i = 0; i < RF_COUNT(texts); i++)
        rf_pack(draft.out, texts[i], strlen(texts[i]));
    free(spec);
    rf_pack(draft.out, &kernel->sizes, sizeof kernel->sizes);
    for (size_t i = 0; i < kernel->argument_count; i++) {
        pack_fill(draft.out, &kernel->arguments[i].input, &task->identity);
        pack_fill(draft.out, &kernel->arguments[i].reference, &task->identity);
    }
    RF_TRY(rf_draft_close(&draft));
    task->data = draft.text;
    task->bytes = draft.length;
    return RAFTER_OK;
}

static void unpack_fill(const char **task, rf_fill *fill) {
    fill->data = rf_unpack(task, &fill->bytes);
    if (fill->bytes > 0)
        fill->kind = RF_FILL_GIVEN;
}

static rafter_status unpack_kernel(const char *task, rafter_kernel **kernel) {
    rf_spec_origin origin = {.path = rf_unpack(&task, nullptr)};
    origin.folder = rf_unpack(&task, nullptr);
    origin.text = rf_unpack(&task, nullptr);
    origin.tuned_source = rf_unpack(&task, nullptr);
    origin.reference_source = rf_unpack(&task, nullptr);
    RF_TRY(rf_spec_read(&origin, kernel));
    (*kernel)->sizes = *(const rf_sizes *)rf_unpack(&task, nullptr);
    for (size_t i = 0; i < (*kernel)->argument_count; i++) {
        unpack_fill(&task, &(*kernel)->arguments[i].input);
        unpack_fill(&task, &(*kernel)->arguments[i].reference);
    }
    return RAFTER_OK;
}

/* The worker */

typedef struct workload {
    rf_runner runner;
    rf_case full;
} workload;

/* The reference kernel, or else the default configuration, if any output has no data to match. */
static rafter_status build_reference(rf_runner *runner, const rf_problem *problem) {
    const rafter_kernel *kernel = runner->kernel;
    if (!kernel->reference.name && !rafter_kernel_describe_checks(kernel).against_default)
        return RAFTER_OK;
    const rf_entry_point *entry = kernel->reference.name ? &kernel->reference : &kernel->tuned;
    const rf_configuration usual = rf_estimate(problem, &kernel->algorithm);
    rf_source source;
    rf_module *module;
    rf_built_kernel *built;
    RF_TRY(rf_write_entry_point(kernel, entry, usual.values, &source));
    rafter_status status = rf_program_try(runner->device, &source, &module);
    free(source.text);
    if (!status)
        status = rf_build_entry_point(problem, entry, usual.values, module, &built);
    if (status)
        return RF_FAIL(status, "%s: %s",
                       kernel->reference.name ? "KernelSpecification.ReferenceKernel"
                                              : "the default configuration, which is the reference",
                       rf_error());
    runner->reference_entry = entry;
    runner->reference = built;
    return RAFTER_OK;
}

/* A reference that any kernel could match by doing nothing verifies nothing. */
static rafter_status check_reference(const rf_case *c) {
    const rafter_kernel *kernel = c->runner->kernel;
    bool changes_any = false;
    for (size_t i = 0; i < kernel->argument_count; i++) {
        const rf_argument *argument = &kernel->arguments[i];
        if (argument->is_compared && !rf_has_numbers(argument, &c->expected[i]))
            return RF_FAIL(RAFTER_ERROR_FORMAT,
                           "KernelSpecification.Arguments[%zu]: the reference leaves no number in "
                           "%s; if the kernel reads it, its AccessType is ReadWrite",
                           i, argument->name);
        changes_any |=
            argument->is_compared && (argument->access == RF_WRITE_ONLY || c->is_updated[i]);
    }
    return changes_any
               ? RAFTER_OK
               : RF_FAIL(RAFTER_ERROR_FORMAT, "KernelSpecification.Arguments: the reference "
                                              "changes none of them, so nothing can be verified");
}

static rafter_status prepare(workload *w, const rf_problem *problem) {
    rafter_device *device = problem->device;
    RF_TRY(device->backend->queue_create(device->context, true, &w->runner.queue));
    RF_TRY(build_reference(&w->runner, problem));
    RF_TRY(rf_case_open(&w->full, &w->runner, &w->runner.kernel->sizes));
    return check_reference(&w->full);
}

static rafter_status open_task(rafter_device *device, const char *task, rf_problem *problem,
                               void **context) {
    static workload w;
    rafter_kernel *kernel;
    RF_TRY(unpack_kernel(task, &kernel));
    RF_TRY(rf_kernel_problem(device, kernel, problem));
    w.runner = (rf_runner){.device = device, .kernel = kernel};
    *context = &w;
    return rf_in_spec(kernel, prepare(&w, problem));
}

static rafter_status check_at(const rf_runner *runner, const rf_sizes *sizes,
                              const rf_built_kernel *built, rafter_outcome *outcome) {
    rf_case small;
    rafter_status status = rf_case_open(&small, runner, sizes);
    if (!status)
        status = rf_case_check(&small, built, outcome);
    for (size_t i = 0; status && i < runner->kernel->size_count; i++)
        rf_set_error("%s%s %s=%ld", rf_error(), i ? "" : ", at", runner->kernel->size_names[i],
                     sizes->of[i]);
    rf_case_close(&small);
    return status;
}

static rafter_status check(void *context, void *plan, rafter_outcome *outcome) {
    workload *w = context;
    const rf_built_kernel *built = plan;
    RF_TRY(rf_case_check(&w->full, built, outcome));
    rf_sizes odd[RF_ODD_SIZES];
    const size_t count = rafter_kernel_describe_checks(w->runner.kernel).at_other_sizes
                             ? rf_odd_sizes(&w->runner, built->values, odd)
                             : 0;
    for (size_t i = 0; i < count; i++)
        RF_TRY(check_at(&w->runner, &odd[i], built, outcome));
    return RAFTER_OK;
}

static rafter_status time_runs(void *context, size_t runs, double *seconds) {
    return rf_case_time(&((workload *)context)->full, runs, seconds);
}

static void end(void *context) {
    (void)context;
}

const rf_workload rf_kernel_workload = {"kernel", open_task, check, time_runs, end};
