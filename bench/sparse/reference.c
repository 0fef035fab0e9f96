#include "bench/sparse/reference.h"

#include "base/array.h"
#include "bench/check.h"
#include "bench/sparse/assemble.h"
#include "bench/sparse/threads.h"

#include <float.h>
#include <math.h>

constexpr int X_SEED = 2;

static void draw_x(void *context, size_t first, size_t end) {
    const reference *r = context;
    for (size_t i = first; i < end; i++)
        if (r->type == RAFTER_F64)
            ((double *)r->x)[i] = random_value(X_SEED, i);
        else
            ((float *)r->x)[i] = (float)random_value(X_SEED, i);
}

/* In both types each term may also underflow, as some of the real matrices' do. */
static void multiply_f32(void *context, size_t first, size_t end) {
    const reference *r = context;
    const host_matrix *m = r->matrix;
    const size_t vectors = r->vectors;
    for (size_t row = first; row < end; row++) {
        double *restrict sums = r->y + row * vectors;
        double *restrict tolerances = r->tolerances + row * vectors;
        for (int32_t i = m->offsets[row]; i < m->offsets[row + 1]; i++) {
            const float *x = (const float *)r->x + m->indices[i] * vectors;
            const double value = m->f32[i];
            for (size_t v = 0; v < vectors; v++) {
                sums[v] += value * x[v];
                tolerances[v] += 1e-5 * fabs(value * x[v]) + FLT_MIN;
            }
        }
    }
}

static void multiply_f64(void *context, size_t first, size_t end) {
    const reference *r = context;
    const host_matrix *m = r->matrix;
    const double *x = r->x;
    for (size_t row = first; row < end; row++)
        for (size_t v = 0; v < r->vectors; v++) {
            long double sum = 0, tolerance = 0;
            for (int32_t i = m->offsets[row]; i < m->offsets[row + 1]; i++) {
                const long double term = (long double)m->f64[i] * x[m->indices[i] * r->vectors + v];
                sum += term;
                tolerance += 1e-12 * fabsl(term) + DBL_MIN;
            }
            r->y[row * r->vectors + v] = (double)sum;
            r->tolerances[row * r->vectors + v] = (double)tolerance;
        }
}

reference make_reference(const host_matrix *matrix, rafter_arithmetic type, size_t vectors) {
    const size_t inputs = matrix->columns * vectors, outputs = matrix->rows * vectors;
    reference r = {.matrix = matrix,
                   .type = type,
                   .vectors = vectors,
                   .x_bytes = inputs * value_bytes(type),
                   .y_bytes = outputs * value_bytes(type),
                   .x = allocate(inputs, value_bytes(type)),
                   .y = allocate(outputs, sizeof(double)),
                   .tolerances = allocate(outputs, sizeof(double))};
    in_parallel(inputs, ITEMS_PER_CHUNK, draw_x, &r);
    in_parallel(matrix->rows, rf_divide_up(ROWS_PER_CHUNK, vectors),
                type == RAFTER_F64 ? multiply_f64 : multiply_f32, &r);
    return r;
}

void free_reference(reference *r) {
    free(r->x);
    free(r->y);
    free(r->tolerances);
}

typedef struct comparison {
    const reference *reference;
    const void *y;
    size_t wrong;
} comparison;

static double output_at(const comparison *c, size_t i) {
    return c->reference->type == RAFTER_F64 ? ((const double *)c->y)[i] : ((const float *)c->y)[i];
}

static bool is_right(const comparison *c, size_t i) {
    return fabs(output_at(c, i) - c->reference->y[i]) <= c->reference->tolerances[i];
}

static void count_wrong(void *context, size_t first, size_t end) {
    comparison *c = context;
    size_t wrong = 0;
    for (size_t i = first; i < end; i++)
        wrong += !is_right(c, i);
    __atomic_fetch_add(&c->wrong, wrong, __ATOMIC_RELAXED);
}

bool agrees(const reference *r, const void *y, const char *maker) {
    comparison c = {r, y, 0};
    const size_t outputs = r->matrix->rows * r->vectors;
    in_parallel(outputs, ITEMS_PER_CHUNK, count_wrong, &c);
    if (!c.wrong)
        return true;
    size_t first = 0;
    while (is_right(&c, first))
        first++;
    COMPLAIN("WRONG: %s in f%zu, by %s: %zu of %zu outputs; y[%zu][%zu] is %.17g, not %.17g",
             r->matrix->name, 8 * value_bytes(r->type), maker, c.wrong, outputs, first / r->vectors,
             first % r->vectors, output_at(&c, first), r->y[first]);
    return false;
}
