#include "host/conv/compiled.h"

#include "host/conv/algorithms.h"
#include "host/conv/cost.h"
#include "host/conv/probe.h"
#include "host/conv/source.h"
#include "platforms/program.h"
#include "tuner/specialiser.h"

#include <stdlib.h>

struct rf_compiled {
    rf_conv_job job; /* whose weights are `first_weights` */
    rf_problem problem;
    rf_conv_scheme scheme;
    rf_specialiser *specialiser;
    rf_module *twin_module;
    rf_passes *twin; /* only with a patched kernel, or builds in the background */
    rf_probe probe;
    float first_weights[]; /* a template has a term for each that is not zero */
};

static rafter_status write_source(void *context, const float *weights, bool has_markers,
                                  rf_source *source) {
    const rf_compiled *c = context;
    return rf_write_conv_kernels(&c->problem, &c->scheme, has_markers ? nullptr : weights, source);
}

static rafter_status check(void *context, rf_queue *queue, rf_kernel *patched) {
    return rf_probe_check(&((rf_compiled *)context)->probe, queue, patched);
}

static rafter_status plan_twin(rf_compiled *c, rf_passes *passes, bool has_probe) {
    const rf_conv_scheme scheme = rf_portable_twin(&c->problem, &c->scheme);
    const char *objection = rf_object_to_conv_scheme(&c->problem, &scheme);
    if (objection)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                       "no portable kernel adds in the order of these settings: %s", objection);
    rf_source source;
    RF_TRY(rf_write_conv_kernels(&c->problem, &scheme, nullptr, &source));
    const rafter_status status = rf_program_obtain(passes->device, &source, &c->twin_module);
    free(source.text);
    RF_TRY(status);
    RF_TRY(rf_passes_make(&c->problem, scheme, c->twin_module, &c->twin));
    if (has_probe)
        RF_TRY(rf_probe_make(&c->probe, &c->job, passes, c->twin, c->twin_module));
    passes->summary.held_bytes += c->twin->summary.held_bytes + c->probe.held_bytes;
    return RAFTER_OK;
}

static rafter_status specialise(rf_compiled *c, rf_passes *passes, const float *weights) {
    passes->summary.level = RAFTER_LEVEL_NONE;
    RF_TRY(rf_specialiser_set(c->specialiser, weights));
    return c->job.constants.in_background ? RAFTER_OK : rf_compiled_wait(passes);
}

rafter_status rf_compiled_create(const rf_problem *problem, rf_passes *passes) {
    const rf_conv_job *job = problem->subject;
    const size_t count = rf_weight_count(&job->layer);
    rf_compiled *c = passes->compiled = calloc(1, sizeof *c + count * sizeof(float));
    if (!c)
        return RF_OUT_OF_MEMORY();
    c->job = *job;
    c->job.layer.weights = memcpy(c->first_weights, job->layer.weights, count * sizeof(float));
    c->problem = *problem;
    c->problem.subject = &c->job;
    c->scheme = passes->scheme;
    const rafter_level level = rf_conv_level(problem, &c->scheme).level;
    const rf_specialty specialty = {"multiply",
                                    (size_t)passes->blocking.group_size,
                                    count,
                                    level,
                                    job->constants.in_background,
                                    c,
                                    write_source,
                                    check};
    if (level == RAFTER_LEVEL_CUBIN || specialty.in_background)
        RF_TRY(plan_twin(c, passes, level == RAFTER_LEVEL_CUBIN));
    RF_TRY(rf_specialiser_create(problem->device, &specialty, &c->specialiser));
    return specialise(c, passes, c->first_weights);
}

void rf_compiled_destroy(rf_compiled *c) {
    if (!c)
        return;
    rf_specialiser_destroy(c->specialiser);
    rf_probe_release(&c->probe);
    if (c->twin)
        rf_passes_destroy(c->twin);
    c->problem.device->backend->module_destroy(c->twin_module);
    free(c);
}

bool rf_compiled_takes(const rf_compiled *c, const rf_conv_job *job) {
    const size_t count = rf_weight_count(&job->layer);
    int strays = 0;
    for (size_t i = 0; i < count; i++)
        strays |= (job->layer.weights[i] != 0) & (c->first_weights[i] == 0);
    return !strays;
}

rafter_status rf_compiled_wait(rf_passes *passes) {
    return passes->compiled
               ? rf_specialiser_wait(passes->compiled->specialiser, &passes->summary.level)
               : RAFTER_OK;
}

rafter_status rf_compiled_set_weights(rf_passes *passes, const rf_conv_job *job) {
    rf_compiled *c = passes->compiled;
    if (c->twin)
        RF_TRY(rf_passes_set_weights(c->twin, job));
    return specialise(c, passes, job->layer.weights);
}

rf_passes *rf_ready_passes(rf_passes *passes) {
    if (!passes->compiled)
        return passes;
    rf_kernel *kernel = rf_specialiser_kernel(passes->compiled->specialiser);
    for (size_t i = 0; i < passes->all.count; i++)
        passes->all.items[i].launch.kernel = kernel;
    return kernel ? passes : passes->compiled->twin;
}
