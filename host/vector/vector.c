/* The public calls: their checks and their launches. */
#include "host/vector/operation.h"
#include "tuner/planner.h"

#include <inttypes.h>
#include <rafter/vector.h>
#include <stdlib.h>

struct rafter_vectors {
    rf_planned planned;
};

/* Every kernel takes all of these. */
typedef struct call {
    rf_vector_kernel kernel;
    const rafter_buffer *x, *y;
    rafter_coefficient alpha, beta;
    rafter_scalar result;
} call;

rafter_status rafter_vectors_plan(rafter_device *device, rafter_arithmetic type, int64_t length,
                                  const rafter_plan_options *options, rafter_vectors **plan) {
    RF_REQUIRE(plan);
    *plan = nullptr;
    RF_REQUIRE(device);
    RF_TRY(rf_check_real_type(device, "vectors", type));
    if (length < 0 || length > RAFTER_MAX_MATRIX_SIZE)
        return RF_FAIL(length < 0 ? RAFTER_ERROR_ARGUMENT : RAFTER_ERROR_UNSUPPORTED,
                       "a vector's length is from 0 to %" PRId64 ", not %" PRId64,
                       RAFTER_MAX_MATRIX_SIZE, length);
    rafter_vectors *made = malloc(sizeof *made);
    if (!made)
        return RF_OUT_OF_MEMORY();
    const rf_vector_shape shape = {type, (size_t)length};
    const rf_problem problem = rf_vector_problem(device, &shape);
    const rafter_status status = rf_plan(&problem, options, &made->planned);
    if (status)
        free(made);
    else
        *plan = made;
    return status;
}

void rafter_vectors_destroy(rafter_vectors *plan) {
    if (!plan || rf_forked())
        return;
    rf_planned_release(&plan->planned);
    free(plan);
}

const rafter_choice *rafter_vectors_choice(const rafter_vectors *plan) {
    return &plan->planned.choice;
}

static bool writes_y(const call *c) {
    return c->kernel == RF_AXPBY || c->kernel == RF_AXPBY_DOT;
}

static rafter_status check_buffer(const call *c, const char *name, const rafter_buffer *buffer,
                                  size_t real_bytes) {
    if (buffer->device != c->x->device)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "x and %s were made with different device handles",
                       name);
    if (buffer->address % real_bytes != 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the address of %s is no multiple of %zu", name,
                       real_bytes);
    return RAFTER_OK;
}

static rafter_status check_vector(const call *c, const char *name, const rafter_buffer *vector,
                                  rf_vector_shape shape) {
    const size_t real_bytes = rf_real_bytes(shape.type);
    if (vector->bytes != shape.length * real_bytes)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s has %zu bytes, but %zu numbers in f%zu take %zu",
                       name, vector->bytes, shape.length, 8 * real_bytes,
                       shape.length * real_bytes);
    return check_buffer(c, name, vector, real_bytes);
}

static rafter_status check_scalar(const call *c, const char *name, rafter_scalar scalar,
                                  size_t real_bytes) {
    if (!scalar.buffer)
        return RAFTER_OK;
    if (scalar.index >= scalar.buffer->bytes / real_bytes)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "%s has the index %zu, in a buffer of %zu numbers",
                       name, scalar.index, scalar.buffer->bytes / real_bytes);
    if (writes_y(c) && rf_buffers_overlap(scalar.buffer, c->y))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the buffer of %s overlaps y", name);
    return check_buffer(c, name, scalar.buffer, real_bytes);
}

static rafter_status check_call(const rf_vector_kernels *plan, const call *c) {
    const size_t real_bytes = rf_real_bytes(plan->shape.type);
    RF_TRY(rf_refuse_after_fork());
    RF_TRY(rf_expect_same_context(plan->device, c->x->device));
    RF_TRY(check_vector(c, "x", c->x, plan->shape));
    RF_TRY(check_vector(c, "y", c->y, plan->shape));
    if (writes_y(c) && c->x->memory != c->y->memory && rf_buffers_overlap(c->x, c->y))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "x overlaps y, without being the same vector");
    RF_TRY(check_scalar(c, "alpha.times", c->alpha.times, real_bytes));
    RF_TRY(check_scalar(c, "alpha.over", c->alpha.over, real_bytes));
    RF_TRY(check_scalar(c, "beta.times", c->beta.times, real_bytes));
    RF_TRY(check_scalar(c, "beta.over", c->beta.over, real_bytes));
    return check_scalar(c, "result", c->result, real_bytes);
}

static void pass_scalar(rf_launch *launch, rafter_scalar scalar) {
    const rf_memory *memory = scalar.buffer ? scalar.buffer->memory : nullptr;
    const int64_t index = scalar.buffer ? (int64_t)scalar.index : -1;
    RF_PASS(launch, memory);
    RF_PASS(launch, index);
}

static void pass_coefficient(rf_launch *launch, rafter_arithmetic type, rafter_coefficient value) {
    rf_pass_real(launch, type, value.constant);
    pass_scalar(launch, value.times);
    pass_scalar(launch, value.over);
}

static rafter_status finish(const rf_vector_kernels *plan, const call *c) {
    const uint32_t groups = (uint32_t)plan->summing_groups;
    rf_launch launch = {plan->kernels[c->kernel == RF_NORM ? RF_FINISH_NORM : RF_FINISH_DOT],
                        .group_size = {plan->group_size}};
    pass_scalar(&launch, c->result);
    RF_PASS(&launch, plan->partials);
    RF_PASS(&launch, groups);
    return plan->device->backend->launch(c->x->device->queue, &launch);
}

static rafter_status run(const rafter_vectors *vectors, const call *c) {
    const rf_vector_kernels *plan = vectors->planned.plan;
    RF_TRY(check_call(plan, c));
    const bool sums = c->kernel != RF_AXPBY;
    const uint32_t length = (uint32_t)plan->shape.length;
    rf_launch launch = {
        plan->kernels[c->kernel], .groups = {sums ? plan->summing_groups : plan->axpby_groups},
        .group_size = {plan->group_size}, .overlaps = plan->device->unit.overlaps_launches};
    RF_PASS(&launch, c->x->memory);
    RF_PASS(&launch, c->y->memory);
    RF_PASS(&launch, length);
    pass_coefficient(&launch, plan->shape.type, c->alpha);
    pass_coefficient(&launch, plan->shape.type, c->beta);
    pass_scalar(&launch, c->result);
    RF_PASS(&launch, plan->partials);
    RF_PASS(&launch, plan->arrivals);
    const rafter_device *device = c->x->device;
    RF_TRY(device->backend->launch(device->queue, &launch));
    if (sums && plan->needs_finish)
        RF_TRY(finish(plan, c));
    return device->backend->flush(device->queue);
}

rafter_status rafter_vectors_dot(rafter_vectors *plan, const rafter_buffer *x,
                                 const rafter_buffer *y, rafter_scalar result) {
    RF_REQUIRE(plan);
    RF_REQUIRE(x);
    RF_REQUIRE(y);
    RF_REQUIRE(result.buffer);
    return run(plan, &(call){RF_DOT, x, y, .result = result});
}

rafter_status rafter_vectors_norm(rafter_vectors *plan, const rafter_buffer *x,
                                  rafter_scalar result) {
    RF_REQUIRE(plan);
    RF_REQUIRE(x);
    RF_REQUIRE(result.buffer);
    return run(plan, &(call){RF_NORM, x, x, .result = result});
}

rafter_status rafter_vectors_axpby(rafter_vectors *plan, rafter_coefficient alpha,
                                   const rafter_buffer *x, rafter_coefficient beta,
                                   rafter_buffer *y) {
    RF_REQUIRE(plan);
    RF_REQUIRE(x);
    RF_REQUIRE(y);
    return run(plan, &(call){RF_AXPBY, x, y, .alpha = alpha, .beta = beta});
}

rafter_status rafter_vectors_axpby_dot(rafter_vectors *plan, rafter_coefficient alpha,
                                       const rafter_buffer *x, rafter_coefficient beta,
                                       rafter_buffer *y, rafter_scalar result) {
    RF_REQUIRE(plan);
    RF_REQUIRE(x);
    RF_REQUIRE(y);
    RF_REQUIRE(result.buffer);
    return run(plan, &(call){RF_AXPBY_DOT, x, y, alpha, beta, result});
}
