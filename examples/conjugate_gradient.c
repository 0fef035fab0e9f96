/* Solves A·x = b on the device, for a b of ones. The solver itself is in cg.c.
 *
 *     conjugate_gradient               Poisson's equation on 64 x 64 x 64 points
 *     conjugate_gradient 200           on 200 x 200 x 200
 *     conjugate_gradient A.mtx         a symmetric positive definite matrix
 */
#include "cg.h"
#include "poisson.h"
#include "reals.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

constexpr int MAX_ITERATIONS = 100000;

static void require(bool condition, const char *message) {
    if (!condition) {
        fprintf(stderr, "%s\n", message);
        exit(EXIT_FAILURE);
    }
}

static void check(rafter_status status) {
    require(status == RAFTER_OK, rafter_last_error());
}

static double milliseconds(void) {
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static rafter_buffer *ones(rafter_device *device, rafter_arithmetic type, size_t length) {
    rafter_buffer *buffer;
    check(rafter_buffer_create(device, length * real_bytes(type), &buffer));
    void *values = calloc(length + 1, real_bytes(type));
    require(values, "out of memory");
    for (size_t i = 0; i < length; i++)
        set_real(values, type, i, 1);
    check(rafter_buffer_write(buffer, 0, values, length * real_bytes(type)));
    free(values);
    return buffer;
}

static bool solve(rafter_device *device, const rafter_matrix *matrix) {
    require(matrix->rows == matrix->columns, "the matrix is not square");
    const double tolerance = matrix->value_type == RAFTER_F64 ? 1e-8 : 1e-4;
    rafter_buffer *b = ones(device, matrix->value_type, (size_t)matrix->rows);
    rafter_buffer *x = ones(device, matrix->value_type, (size_t)matrix->rows);
    cg_solver solver;
    cg_outcome outcome;
    double residual;
    const double start = milliseconds();
    check(cg_create(device, matrix, &solver));
    const double planned = milliseconds();
    check(cg_solve(&solver, b, x, tolerance, MAX_ITERATIONS, &outcome));
    const double solved = milliseconds();
    check(cg_true_residual(&solver, b, x, &residual));

    printf("%lld unknowns on %s, planned in %.1f ms\n", (long long)matrix->rows,
           rafter_device_describe(device)->name, planned - start);
    printf("%d iterations in %.1f ms, |b - Ax| / |b| = %.2g\n", outcome.iterations,
           solved - planned, residual);
    cg_destroy(&solver);
    rafter_buffer_destroy(b);
    rafter_buffer_destroy(x);
    return outcome.residual <= tolerance;
}

int main(int argc, char **argv) {
    const char *subject = argc > 1 ? argv[1] : "64";
    char *end;
    const long side = strtol(subject, &end, 10);
    const bool is_file = *end != '\0';
    if (argc > 2 || subject[0] == '-' || (!is_file && (side < 1 || side > POISSON_MAX_SIDE))) {
        fprintf(stderr, "usage: %s [SIDE, from 1 to %d | MATRIX.mtx]\n", argv[0], POISSON_MAX_SIDE);
        return 2;
    }
    rafter_device *device;
    check(rafter_device_open(nullptr, &device));
    const rafter_arithmetic type =
        rafter_device_describe(device)->has_f64 ? RAFTER_F64 : RAFTER_F32;
    bool converged;
    if (is_file) {
        rafter_matrix *matrix;
        check(rafter_matrix_load(subject, type, &matrix));
        converged = solve(device, matrix);
        rafter_matrix_destroy(matrix);
    } else {
        rafter_matrix matrix;
        require(poisson_create((int)side, type, nullptr, &matrix), "out of memory");
        converged = solve(device, &matrix);
        poisson_destroy(&matrix);
    }
    rafter_device_close(device);
    require(converged, "no convergence: is the matrix symmetric and positive definite?");
    return 0;
}
