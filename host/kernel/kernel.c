/* The public API of users' kernels: loading, choosing and running. */
#include "host/kernel/build.h"
#include "host/kernel/operation.h"
#include "host/kernel/specialised.h"
#include "tuner/levels.h"
#include "tuner/planner.h"

#include <pthread.h>
#include <stdlib.h>

rafter_status rafter_kernel_load(const char *spec_path, rafter_kernel **kernel) {
    RF_REQUIRE(kernel);
    *kernel = nullptr;
    RF_REQUIRE(spec_path);
    return rf_spec_read(&(rf_spec_origin){.path = spec_path}, kernel);
}

rafter_status rafter_kernel_parse(const char *spec, rafter_kernel **kernel) {
    RF_REQUIRE(kernel);
    *kernel = nullptr;
    RF_REQUIRE(spec);
    return rf_spec_read(&(rf_spec_origin){.path = "", .text = spec}, kernel);
}

void rafter_kernel_destroy(rafter_kernel *kernel) {
    rf_spec_destroy(kernel);
}

const char *rafter_kernel_file(const rafter_kernel *kernel, size_t index) {
    return index < kernel->files.count ? kernel->files.items[index] : nullptr;
}

rafter_status rafter_kernel_open_device(const rafter_kernel *kernel, const char *spec,
                                        rafter_device **device) {
    RF_REQUIRE(device);
    *device = nullptr;
    RF_REQUIRE(kernel);
    const bool needs_cuda = kernel->language == RF_CUDA_CPP && !spec && !getenv("RAFTER_DEVICE");
    return rf_device_open(needs_cuda ? "cuda" : spec, kernel->language, device);
}

/* null past the last. */
static const rf_argument *vector_at(const rafter_kernel *kernel, size_t index) {
    for (size_t i = 0; i < kernel->argument_count; i++)
        if (kernel->arguments[i].placement == RF_VECTOR && index-- == 0)
            return &kernel->arguments[i];
    return nullptr;
}

size_t rafter_kernel_vector_count(const rafter_kernel *kernel) {
    size_t count = 0;
    while (vector_at(kernel, count))
        count++;
    return count;
}

rafter_status rafter_kernel_describe_vector(const rafter_kernel *kernel, size_t index,
                                            rafter_kernel_vector *vector) {
    static const char *const kinds[] = {
        [RF_SIGNED] = "int", [RF_UNSIGNED] = "uint", [RF_FLOATING] = "float"};
    RF_REQUIRE(kernel);
    RF_REQUIRE(vector);
    const rf_argument *argument = vector_at(kernel, index);
    if (!argument)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s has no vector %zu", kernel->tuned.name, index);
    const rf_type *type = &argument->type;
    *vector =
        (rafter_kernel_vector){argument->name, .is_written = argument->access != RF_READ_ONLY};
    if (!rf_is_custom(type))
        snprintf(vector->type, sizeof vector->type, "%s%u", kinds[type->kind],
                 (uint8_t)(8 * type->scalar_bytes) % 100U);
    const rf_binding binding = rf_binding_of(kernel, nullptr);
    return rf_in_spec(kernel, rf_argument_bytes(&binding, argument, &vector->bytes));
}

rafter_status rafter_kernel_set_size(rafter_kernel *kernel, const char *name, long size) {
    RF_REQUIRE(kernel);
    RF_REQUIRE(name);
    if (size < 1 || size > 1L << 48)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the size %s must be from 1 to 2^48", name);
    const size_t count = kernel->sizes_are_named ? kernel->size_count : 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(kernel->size_names[i], name) == 0) {
            kernel->sizes.of[i] = size;
            return RAFTER_OK;
        }
    }
    rf_set_error("KernelSpecification.Sizes has no %s%s", name, count ? "; it has" : "");
    for (size_t i = 0; i < count; i++)
        rf_set_error("%s %s", rf_error(), kernel->size_names[i]);
    return rf_in_spec(kernel, RAFTER_ERROR_ARGUMENT);
}

static rafter_status give_data(rafter_kernel *kernel, const char *name, bool as_reference,
                               const void *data, size_t bytes) {
    for (rf_argument *argument = kernel->arguments;
         argument < kernel->arguments + kernel->argument_count; argument++) {
        const bool takes_it =
            as_reference ? argument->is_compared
                         : argument->placement == RF_VECTOR && argument->access != RF_WRITE_ONLY;
        if (!takes_it || strcmp(argument->name, name) != 0)
            continue;
        if (bytes == 0)
            return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the data for %s is empty", name);
        rf_fill *fill = as_reference ? &argument->reference : &argument->input;
        void *copy = realloc((void *)fill->data, bytes);
        if (!copy)
            return RF_OUT_OF_MEMORY();
        *fill = (rf_fill){.kind = RF_FILL_GIVEN, .data = memcpy(copy, data, bytes), .bytes = bytes};
        return RAFTER_OK;
    }
    return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s has no %s named %s", kernel->tuned.name,
                   as_reference ? "output" : "input vector", name);
}

rafter_status rafter_kernel_set_input(rafter_kernel *kernel, const char *argument, const void *data,
                                      size_t bytes) {
    RF_REQUIRE(kernel);
    RF_REQUIRE(argument);
    RF_REQUIRE(data);
    return give_data(kernel, argument, false, data, bytes);
}

rafter_status rafter_kernel_set_reference(rafter_kernel *kernel, const char *argument,
                                          const void *data, size_t bytes) {
    RF_REQUIRE(kernel);
    RF_REQUIRE(argument);
    RF_REQUIRE(data);
    return give_data(kernel, argument, true, data, bytes);
}

static void write_flags(const rafter_kernel *kernel, const int *values, char *flags, size_t room) {
    size_t length = 0;
    for (size_t i = 0; i < kernel->algorithm.parameter_count; i++) {
        const char *macro = rf_macro_of(kernel, values, i);
        const char *quote = strchr(macro, ' ') ? "\"" : "";
        length += (size_t)snprintf(flags + length, room - length, "%s-D%s=%s%s%s", i ? " " : "",
                                   kernel->parameters[i].name, quote, macro, quote);
    }
    snprintf(flags + length, room - length, "%s%s", kernel->options, kernel->folder_options);
}

rafter_status rafter_kernel_choose(rafter_device *device, const rafter_kernel *kernel,
                                   const rafter_plan_options *options, rafter_kernel_setup *setup) {
    RF_REQUIRE(device);
    RF_REQUIRE(kernel);
    RF_REQUIRE(setup);
    rf_problem problem;
    rf_chosen chosen;
    rf_launch launch;
    RF_TRY(rf_kernel_problem(device, kernel, &problem));
    RF_TRY(rf_choose(&problem, options ? options->configuration : nullptr, &chosen));
    const int *values = chosen.configuration.values;
    const rf_binding binding = rf_binding_of(kernel, values);
    RF_TRY(rf_launch_shape(&binding, &kernel->tuned, &launch));
    setup->choice = chosen.choice;
    setup->shared_bytes = launch.shared_bytes;
    write_flags(kernel, values, setup->flags, sizeof setup->flags);
    for (int axis = 0; axis < 3; axis++) {
        setup->local_size[axis] = launch.group_size[axis];
        setup->global_size[axis] = launch.groups[axis] * launch.group_size[axis];
    }
    return RAFTER_OK;
}

struct rafter_kernel_plan {
    rf_planned planned;
    rf_operation operation; /* a copy, to outlast the kernel */
    pthread_mutex_t launching;
    size_t vector_count;
    rf_vector_use vectors[RF_MAX_ARGUMENTS];
    rf_specialised *specialised; /* of a kernel with a constant array */
};

static rafter_status make_plan(rafter_device *device, const rafter_kernel *kernel,
                               const rafter_plan_options *options, rafter_kernel_plan *plan) {
    rf_problem problem;
    RF_TRY(rf_kernel_problem(device, kernel, &problem));
    const rf_binding binding = rf_binding_of(kernel, nullptr);
    plan->vector_count = rafter_kernel_vector_count(kernel);
    for (size_t i = 0; i < plan->vector_count; i++) {
        const rf_argument *vector = vector_at(kernel, i);
        plan->vectors[i] = (rf_vector_use){(size_t)(vector - kernel->arguments), 0,
                                           vector->access != RF_READ_ONLY, vector->is_constant};
        RF_TRY(rf_argument_bytes(&binding, vector, &plan->vectors[i].bytes));
    }
    plan->launching = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    plan->operation = kernel->operation;
    problem.operation = &plan->operation;
    RF_TRY(rf_plan(&problem, options, &plan->planned));
    const rf_built_kernel *built = plan->planned.plan;
    return rf_has_constants(kernel)
               ? rf_specialised_create(device, kernel, built->values, &built->launch, plan->vectors,
                                       plan->vector_count, &plan->specialised)
               : RAFTER_OK;
}

static void release_plan(rafter_kernel_plan *plan) {
    rf_specialised_destroy(plan->specialised);
    if (plan->planned.plan)
        rf_planned_release(&plan->planned);
    free(plan);
}

rafter_status rafter_kernel_plan_create(rafter_device *device, const rafter_kernel *kernel,
                                        const rafter_plan_options *options,
                                        rafter_kernel_plan **plan) {
    RF_REQUIRE(plan);
    *plan = nullptr;
    RF_REQUIRE(device);
    RF_REQUIRE(kernel);
    rafter_kernel_plan *made = calloc(1, sizeof *made);
    if (!made)
        return RF_OUT_OF_MEMORY();
    const rafter_status status = make_plan(device, kernel, options, made);
    if (status)
        release_plan(made);
    else
        *plan = made;
    return status;
}

void rafter_kernel_plan_destroy(rafter_kernel_plan *plan) {
    if (plan && !rf_forked())
        release_plan(plan);
}

static rafter_status check_buffers(const rafter_kernel_plan *plan, rafter_buffer *const *buffers,
                                   size_t count) {
    if (count != plan->vector_count)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the kernel takes %zu buffers, not %zu",
                       plan->vector_count, count);
    for (size_t i = 0; i < count; i++) {
        if (!buffers[i] || buffers[i]->bytes < plan->vectors[i].bytes)
            return RF_FAIL(RAFTER_ERROR_ARGUMENT, "buffer %zu must hold %zu bytes", i,
                           plan->vectors[i].bytes);
        if (buffers[i]->device != buffers[0]->device)
            return RF_FAIL(RAFTER_ERROR_ARGUMENT,
                           "buffers 0 and %zu were made with different device handles", i);
    }
    return rf_expect_same_context(plan->planned.device, buffers[0]->device);
}

rafter_status rafter_kernel_run(rafter_kernel_plan *plan, rafter_buffer *const *buffers,
                                size_t count) {
    RF_REQUIRE(plan);
    RF_REQUIRE(buffers);
    RF_TRY(rf_refuse_after_fork());
    RF_TRY(check_buffers(plan, buffers, count));
    const rafter_device *device = buffers[0]->device;
    rf_launch *launch = &((rf_built_kernel *)plan->planned.plan)->launch;
    pthread_mutex_lock(&plan->launching);
    for (size_t i = 0; i < count; i++)
        memcpy(launch->arguments[plan->vectors[i].argument].value, &buffers[i]->memory,
               sizeof buffers[i]->memory);
    rf_kernel *portable = launch->kernel;
    rf_kernel *specialised = rf_specialised_kernel(plan->specialised);
    launch->kernel = specialised ? specialised : portable;
    const rafter_status status = device->backend->launch(device->queue, launch);
    launch->kernel = portable;
    pthread_mutex_unlock(&plan->launching);
    return status ? status : device->backend->flush(device->queue);
}

rafter_status rafter_kernel_specialise(rafter_kernel_plan *plan, rafter_buffer *const *buffers,
                                       size_t count, const rafter_constant_options *options) {
    RF_REQUIRE(plan);
    RF_REQUIRE(buffers);
    const rafter_constant_options chosen = options ? *options : (rafter_constant_options){};
    RF_TRY(rf_refuse_after_fork());
    RF_TRY(rf_check_constant_options(&chosen));
    RF_TRY(check_buffers(plan, buffers, count));
    if (!plan->specialised)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the spec marks no argument as \"Constant\"");
    pthread_mutex_lock(&plan->launching);
    const rafter_status status = rf_specialised_set(plan->specialised, buffers, &chosen);
    pthread_mutex_unlock(&plan->launching);
    return status;
}

rafter_status rafter_kernel_wait(rafter_kernel_plan *plan, rafter_level *level) {
    RF_REQUIRE(plan);
    RF_REQUIRE(level);
    RF_TRY(rf_refuse_after_fork());
    pthread_mutex_lock(&plan->launching);
    const rafter_status status = rf_specialised_wait(plan->specialised, level);
    pthread_mutex_unlock(&plan->launching);
    return status;
}
