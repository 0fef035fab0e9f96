#include "cg.h"

#include "reals.h"

#include <math.h>

#define TRY(call)                           \
    do {                                    \
        const rafter_status tried = (call); \
        if (tried != RAFTER_OK)             \
            return tried;                   \
    } while (0)

/* r·r takes turns between two places, because an iteration needs both the old and the new. */
enum { EVEN_SQUARE, ODD_SQUARE, CURVATURE, SCALAR_COUNT };

static const rafter_coefficient zero = {.constant = 0};
static const rafter_coefficient one = {.constant = 1};

rafter_status cg_create(rafter_device *device, const rafter_matrix *matrix, cg_solver *solver) {
    *solver = (cg_solver){.type = matrix->value_type};
    const size_t bytes = (size_t)matrix->rows * real_bytes(solver->type);
    TRY(rafter_spmv_plan(device, matrix, nullptr, &solver->product));
    TRY(rafter_vectors_plan(device, solver->type, matrix->rows, nullptr, &solver->vectors));
    TRY(rafter_buffer_create(device, bytes, &solver->residual));
    TRY(rafter_buffer_create(device, bytes, &solver->direction));
    TRY(rafter_buffer_create(device, bytes, &solver->image));
    return rafter_buffer_create(device, SCALAR_COUNT * real_bytes(solver->type), &solver->scalars);
}

void cg_destroy(cg_solver *solver) {
    rafter_spmv_destroy(solver->product);
    rafter_vectors_destroy(solver->vectors);
    rafter_buffer_destroy(solver->residual);
    rafter_buffer_destroy(solver->direction);
    rafter_buffer_destroy(solver->image);
    rafter_buffer_destroy(solver->scalars);
}

rafter_status read_scalar(rafter_scalar scalar, rafter_arithmetic type, double *value) {
    union {
        float f32;
        double f64;
    } raw;
    const size_t bytes = real_bytes(type);
    TRY(rafter_buffer_read(scalar.buffer, scalar.index * bytes, &raw, bytes));
    *value = type == RAFTER_F64 ? raw.f64 : raw.f32;
    return RAFTER_OK;
}

static rafter_scalar square_after(const cg_solver *solver, int iterations) {
    return (rafter_scalar){solver->scalars, iterations % 2 ? ODD_SQUARE : EVEN_SQUARE};
}

/* It only queues work: every step length is a ratio of two scalars on the device. */
static rafter_status iterate(const cg_solver *solver, int iteration, rafter_buffer *x) {
    rafter_vectors *vectors = solver->vectors;
    const rafter_scalar old_square = square_after(solver, iteration);
    const rafter_scalar new_square = square_after(solver, iteration + 1);
    const rafter_scalar curvature = {solver->scalars, CURVATURE};
    const rafter_coefficient forward = {1, old_square, curvature};
    const rafter_coefficient backward = {-1, old_square, curvature};
    const rafter_coefficient momentum = {1, new_square, old_square};
    TRY(rafter_spmv_run(solver->product, 1, solver->direction, 0, solver->image));
    TRY(rafter_vectors_dot(vectors, solver->direction, solver->image, curvature));
    TRY(rafter_vectors_axpby_dot(vectors, backward, solver->image, one, solver->residual,
                                 new_square));
    TRY(rafter_vectors_axpby(vectors, forward, solver->direction, one, x));
    return rafter_vectors_axpby(vectors, one, solver->residual, momentum, solver->direction);
}

rafter_status cg_solve(const cg_solver *solver, const rafter_buffer *b, rafter_buffer *x,
                       double tolerance, int max_iterations, cg_outcome *outcome) {
    const rafter_scalar first_square = square_after(solver, 0);
    TRY(rafter_vectors_axpby(solver->vectors, zero, b, zero, x));
    TRY(rafter_vectors_axpby(solver->vectors, one, b, zero, solver->direction));
    TRY(rafter_vectors_axpby_dot(solver->vectors, one, b, zero, solver->residual, first_square));
    double start;
    TRY(read_scalar(first_square, solver->type, &start));
    *outcome = (cg_outcome){.residual = start == 0 ? 0 : 1};
    while (outcome->residual > tolerance && outcome->iterations < max_iterations) {
        for (int i = 0; i < CG_CHECK_INTERVAL && outcome->iterations < max_iterations; i++)
            TRY(iterate(solver, outcome->iterations++, x));
        double square;
        TRY(read_scalar(square_after(solver, outcome->iterations), solver->type, &square));
        outcome->residual = sqrt(square / start);
    }
    return RAFTER_OK;
}

static rafter_status read_norm(const cg_solver *solver, const rafter_buffer *vector, double *norm) {
    const rafter_scalar place = {solver->scalars, 0};
    TRY(rafter_vectors_norm(solver->vectors, vector, place));
    return read_scalar(place, solver->type, norm);
}

rafter_status cg_true_residual(const cg_solver *solver, const rafter_buffer *b,
                               const rafter_buffer *x, double *residual) {
    double left;
    double whole;
    TRY(rafter_vectors_axpby(solver->vectors, one, b, zero, solver->residual));
    TRY(rafter_spmv_run(solver->product, -1, x, 1, solver->residual));
    TRY(read_norm(solver, solver->residual, &left));
    TRY(read_norm(solver, b, &whole));
    *residual = left == 0 ? 0 : left / whole;
    return RAFTER_OK;
}
