#include "tuner/specialiser.h"

#include "platforms/cuda/template.h"
#include "platforms/program.h"

#include <pthread.h>
#include <stdlib.h>

struct rf_specialiser {
    rafter_device *device;
    rf_specialty specialty; /* whose level may fall */
    rf_template template;
    rf_queue *queue;
    rf_module *module;
    rf_kernel *kernel;
    atomic_bool is_ready;
    bool has_thread;
    pthread_t thread;
    rafter_status status;
    char message[RF_MESSAGE_SIZE];
    float values[];
};

static void drop_kernel(rf_specialiser *s) {
    s->is_ready = false;
    s->device->backend->kernel_destroy(s->kernel);
    s->device->backend->module_destroy(s->module);
    s->kernel = nullptr;
    s->module = nullptr;
}

/* The module at the source level, and else the template. */
static rafter_status compile(rf_specialiser *s) {
    const rf_specialty *task = &s->specialty;
    const bool has_markers = task->level > RAFTER_LEVEL_SOURCE;
    rf_source source;
    RF_TRY(task->write_source(task->context, s->values, has_markers, &source));
    const rafter_status status =
        has_markers ? rf_template_compile(&s->template, s->device, source, task->count)
                    : rf_program_obtain(s->device, &source, &s->module);
    free(source.text);
    return status;
}

static rafter_status make_module(rf_specialiser *s) {
    const rafter_level level = s->specialty.level;
    if (level == RAFTER_LEVEL_SOURCE || !s->template.compiled.count)
        RF_TRY(compile(s));
    if (level == RAFTER_LEVEL_SOURCE)
        return RAFTER_OK;
    if (level == RAFTER_LEVEL_PTX)
        return rf_template_rewrite(&s->template, s->values, &s->module);
    if (!s->template.assembled.count)
        RF_TRY(rf_template_assemble(&s->template));
    return rf_template_patch(&s->template, s->values, &s->module);
}

static rafter_status make_kernel(rf_specialiser *s) {
    const rf_specialty *task = &s->specialty;
    const rafter_device *device = s->device;
    RF_TRY(make_module(s));
    RF_TRY(rf_kernel_for_group(device, s->module, task->kernel_name, task->group_size, &s->kernel,
                               nullptr));
    if (task->level != RAFTER_LEVEL_CUBIN)
        return RAFTER_OK;
    if (!s->queue)
        RF_TRY(device->backend->queue_create(device->context, false, &s->queue));
    return task->check(task->context, s->queue, s->kernel);
}

static void *make_at_some_level(void *argument) {
    rf_specialiser *s = argument;
    while ((s->status = make_kernel(s)) && s->specialty.level > RAFTER_LEVEL_SOURCE) {
        drop_kernel(s);
        s->specialty.level--;
    }
    if (s->status)
        snprintf(s->message, sizeof s->message, "%s", rf_error());
    s->is_ready = !s->status;
    return nullptr;
}

rafter_status rf_specialiser_create(rafter_device *device, const rf_specialty *specialty,
                                    rf_specialiser **specialiser) {
    rf_specialiser *s = calloc(1, sizeof *s + specialty->count * sizeof(float));
    if (!s)
        return RF_OUT_OF_MEMORY();
    s->device = device;
    s->specialty = *specialty;
    *specialiser = s;
    return RAFTER_OK;
}

static void join(rf_specialiser *s) {
    if (s->has_thread)
        pthread_join(s->thread, nullptr);
    s->has_thread = false;
}

void rf_specialiser_destroy(rf_specialiser *s) {
    if (!s)
        return;
    join(s);
    drop_kernel(s);
    s->device->backend->queue_destroy(s->queue);
    rf_template_release(&s->template);
    free(s);
}

rafter_status rf_specialiser_set(rf_specialiser *s, const float *values) {
    join(s);
    drop_kernel(s);
    memcpy(s->values, values, s->specialty.count * sizeof(float));
    s->has_thread = s->specialty.in_background &&
                    pthread_create(&s->thread, nullptr, make_at_some_level, s) == 0;
    if (s->has_thread)
        return RAFTER_OK;
    make_at_some_level(s);
    return s->status;
}

rf_kernel *rf_specialiser_kernel(const rf_specialiser *s) {
    return s->is_ready ? s->kernel : nullptr;
}

rafter_status rf_specialiser_wait(rf_specialiser *s, rafter_level *level) {
    join(s);
    *level = s->status ? RAFTER_LEVEL_NONE : s->specialty.level;
    return s->status ? RF_FAIL(s->status, "%s", s->message) : RAFTER_OK;
}
