/* The example's conjugate gradients beside cuSPARSE with cuBLAS, and the vector operations beside
 * cuBLAS's, as Markdown tables.
 *
 * The solvers start from CSR on the device, with their programs in the cache, and are timed by the
 * host up to an idle stream. The operations are timed by the device, in replays of a graph. */
#include "base/array.h"
#include "base/clock.h"
#include "base/random.h"
#include "bench/check.h"
#include "bench/solver_peer.h"
#include "examples/poisson.h"
#include "examples/reals.h"

#include <math.h>

constexpr int SMALL_SIDE = 20;
constexpr int LARGE_SIDE = 160;
constexpr int MAX_ITERATIONS = 5000;
constexpr int TRIAL_ITERATIONS = 30;
constexpr int LEAST_SAMPLES = 3;
constexpr int MOST_SAMPLES = 21;

static gpu on;

static void *random_vector(rafter_arithmetic type, size_t length, uint64_t seed) {
    void *values = allocate(length, real_bytes(type));
    for (size_t i = 0; i < length; i++)
        set_real(values, type, i, 2 * rf_random_fraction(&seed) - 1);
    return values;
}

static double random_conductance(uint64_t link) {
    return 0.5 + rf_random_fraction(&link);
}

static double seconds_since(double start) {
    wait_for(&on.bed);
    return rf_seconds() - start;
}

/* The median of up to MOST_SAMPLES, while they are quick. A graph cannot hold a solver's reads. */
static double solving_seconds(queue_run *solve, void *context) {
    double samples[MOST_SAMPLES];
    size_t count = 0;
    for (double total = 0; count < LEAST_SAMPLES || (total < 0.02 && count < MOST_SAMPLES);)
        total += samples[count++] = probe_seconds(&on.bed, solve, context);
    return rf_median(samples, count);
}

/* The divisor that makes the squarest matrix of a vector. */
static int squarest_rows(int length) {
    int columns = (int)sqrt(length);
    while (length % columns != 0)
        columns--;
    return length / columns;
}

/* Solvers */

typedef struct contest {
    rafter_matrix matrix; /* on the host, as `b_values` */
    void *b_values;
    shared_csr csr;
    device_array b, x;
    double tolerance;
    int max_iterations;
    cg_solver ours;
    peer_solver theirs;
    cg_outcome outcome; /* of the latest solve */
} contest;

typedef struct timing {
    double planning, solving, residual;
    int iterations;
} timing;

static void solve_ours(void *context) {
    contest *c = context;
    check(
        cg_solve(&c->ours, c->b.buffer, c->x.buffer, c->tolerance, c->max_iterations, &c->outcome));
}

static void solve_theirs(void *context) {
    contest *c = context;
    c->outcome =
        peer_solve(&c->theirs, c->b.address, c->x.address, c->tolerance, c->max_iterations);
}

/* |b - A·x| / |b| in f64 on the host, with no help from either side. */
static double true_residual(const contest *c) {
    const rafter_matrix *a = &c->matrix;
    const rafter_arithmetic type = a->value_type;
    const int32_t *offsets = a->row_indices.host;
    const int32_t *columns = a->column_indices.host;
    void *x = allocate((size_t)a->rows, real_bytes(type));
    check(rafter_buffer_read(c->x.buffer, 0, x, (size_t)a->rows * real_bytes(type)));
    double left = 0;
    double whole = 0;
    for (int64_t row = 0; row < a->rows; row++) {
        double rest = get_real(c->b_values, type, row);
        whole += rest * rest;
        for (int32_t i = offsets[row]; i < offsets[row + 1]; i++)
            rest -= get_real(a->values.host, type, i) * get_real(x, type, columns[i]);
        left += rest * rest;
    }
    free(x);
    return sqrt(left / whole);
}

static timing time_solving(contest *c, queue_run *solve, double planning) {
    c->max_iterations = TRIAL_ITERATIONS;
    solve(c);
    c->max_iterations = MAX_ITERATIONS;
    const double solving = solving_seconds(solve, c);
    return (timing){planning, solving, true_residual(c), c->outcome.iterations};
}

static timing time_ours(contest *c) {
    check(cg_create(on.bed.device, &c->csr.matrix, &c->ours));
    cg_destroy(&c->ours);
    wait_for(&on.bed);
    const double start = rf_seconds();
    check(cg_create(on.bed.device, &c->csr.matrix, &c->ours));
    const timing result = time_solving(c, solve_ours, seconds_since(start));
    cg_destroy(&c->ours);
    return result;
}

/* The peer gets its fastest product and its fastest axpby, and the search is not counted. */
static timing time_theirs(contest *c) {
    static const cusparseSpMVAlg_t algorithms[] = {CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2};
    const int length = (int)c->matrix.rows;
    rafter_vectors *divider;
    check(rafter_vectors_plan(on.bed.device, c->matrix.value_type, 2, nullptr, &divider));
    blas_vectors best_vectors = {};
    cusparseSpMVAlg_t best_algorithm = algorithms[0];
    double least = INFINITY;
    c->max_iterations = TRIAL_ITERATIONS;
    for (size_t i = 0; i < 2 * RF_COUNT(algorithms); i++) {
        const blas_vectors vectors = {&on, c->matrix.value_type, length,
                                      i % 2 ? squarest_rows(length) : 0};
        c->theirs = peer_create(vectors, &c->csr, algorithms[i / 2], divider);
        const double seconds = solving_seconds(solve_theirs, c);
        peer_destroy(&c->theirs);
        if (seconds < least) {
            least = seconds;
            best_vectors = vectors;
            best_algorithm = algorithms[i / 2];
        }
    }
    const double start = rf_seconds();
    c->theirs = peer_create(best_vectors, &c->csr, best_algorithm, divider);
    const timing result = time_solving(c, solve_theirs, seconds_since(start));
    peer_destroy(&c->theirs);
    rafter_vectors_destroy(divider);
    return result;
}

static shared_csr share_matrix(const rafter_matrix *matrix) {
    const size_t entries = (size_t)matrix->entries;
    shared_csr csr = {
        *matrix, upload(&on.bed, matrix->row_indices.host, (matrix->rows + 1) * sizeof(int32_t)),
        upload(&on.bed, matrix->column_indices.host, entries * sizeof(int32_t)),
        upload(&on.bed, matrix->values.host, entries * real_bytes(matrix->value_type))};
    csr.matrix.row_indices = (rafter_array){.buffer = csr.offsets.buffer};
    csr.matrix.column_indices = (rafter_array){.buffer = csr.columns.buffer};
    csr.matrix.values = (rafter_array){.buffer = csr.values.buffer};
    return csr;
}

/* Whether both solutions are right. Rounding lets the true residual drift above the carried one. */
static bool compare_solvers(int side, rafter_arithmetic type, poisson_conductance *conductance) {
    contest c = {.tolerance = type == RAFTER_F64 ? 1e-10 : 1e-4};
    if (!poisson_create(side, type, conductance, &c.matrix))
        GIVE_UP("no memory for the matrix");
    const size_t length = (size_t)c.matrix.rows;
    c.csr = share_matrix(&c.matrix);
    c.b_values = random_vector(type, length, 1);
    c.b = upload(&on.bed, c.b_values, length * real_bytes(type));
    c.x = upload(&on.bed, nullptr, length * real_bytes(type));
    const timing ours = time_ours(&c);
    const timing theirs = time_theirs(&c);
    const bool right = ours.residual <= 2 * c.tolerance && theirs.residual <= 2 * c.tolerance;
    printf("| %d³, %s | f%zu | %d / %d | %.1e / %.1e%s | %.2f / %.2f | %.2f / %.2f | %.2f | %.2f "
           "| ALG%d, %s |\n",
           side, conductance ? "random" : "constant", 8 * real_bytes(type), ours.iterations,
           theirs.iterations, ours.residual, theirs.residual, right ? "" : " WRONG",
           ours.planning * 1e3, theirs.planning * 1e3, ours.solving * 1e3, theirs.solving * 1e3,
           theirs.solving / ours.solving,
           (theirs.planning + theirs.solving) / (ours.planning + ours.solving),
           c.theirs.algorithm == CUSPARSE_SPMV_CSR_ALG1 ? 1 : 2,
           c.theirs.vectors.geam_rows ? "geam" : "scal and axpy");
    fflush(stdout);
    device_array arrays[] = {c.csr.offsets, c.csr.columns, c.csr.values, c.b, c.x};
    for (size_t i = 0; i < RF_COUNT(arrays); i++)
        free_array(&arrays[i]);
    free(c.b_values);
    poisson_destroy(&c.matrix);
    return right;
}

/* Vector operations */

typedef enum operation { DOT, NORM, AXPY, AXPBY, OPERATION_COUNT } operation;

typedef struct operands {
    operation operation;
    rafter_vectors *plan;
    blas_vectors blas;
    device_array x, y, half, result;
} operands;

static void run_ours(void *context) {
    const operands *o = context;
    const rafter_scalar result = {o->result.buffer, 0};
    const rafter_coefficient half = {1, .times = {o->half.buffer, 0}};
    const rafter_coefficient beta =
        o->operation == AXPY ? (rafter_coefficient){.constant = 1} : half;
    if (o->operation == DOT)
        check(rafter_vectors_dot(o->plan, o->x.buffer, o->y.buffer, result));
    else if (o->operation == NORM)
        check(rafter_vectors_norm(o->plan, o->x.buffer, result));
    else
        check(rafter_vectors_axpby(o->plan, half, o->x.buffer, beta, o->y.buffer));
}

static void run_theirs(void *context) {
    const operands *o = context;
    if (o->operation == DOT)
        blas_dot(&o->blas, o->x.address, o->y.address, o->result.address);
    else if (o->operation == NORM)
        blas_norm(&o->blas, o->x.address, o->result.address);
    else if (o->operation == AXPY)
        blas_axpy(&o->blas, o->half.address, o->x.address, o->y.address);
    else
        blas_axpby(&o->blas, o->half.address, o->x.address, o->half.address, o->y.address);
}

static void compare_operations(int length, rafter_arithmetic type) {
    static const int vectors_moved[] = {[DOT] = 2, [NORM] = 1, [AXPY] = 3, [AXPBY] = 3};
    const size_t size = real_bytes(type);
    void *values = random_vector(type, length, 2);
    set_real(values, type, 0, 0.5);
    operands o = {.blas = {&on, type, length, 0},
                  .x = upload(&on.bed, values, length * size),
                  .y = upload(&on.bed, values, length * size),
                  .half = upload(&on.bed, values, size),
                  .result = upload(&on.bed, nullptr, size)};
    free(values);
    check(rafter_vectors_plan(on.bed.device, type, length, nullptr, &o.plan));
    printf("| %d | f%zu |", length, 8 * size);
    for (o.operation = DOT; o.operation < OPERATION_COUNT; o.operation++) {
        const double ours = median_seconds(&on.bed, run_ours, &o);
        double theirs = median_seconds(&on.bed, run_theirs, &o);
        if (o.operation == AXPBY) {
            o.blas.geam_rows = squarest_rows(length);
            theirs = fmin(theirs, median_seconds(&on.bed, run_theirs, &o));
        }
        printf(" %.1f / %.1f (%.0f) |", ours * 1e6, theirs * 1e6,
               vectors_moved[o.operation] * (double)(length * size) / ours * 1e-9);
    }
    printf("\n");
    rafter_vectors_destroy(o.plan);
    device_array arrays[] = {o.x, o.y, o.half, o.result};
    for (size_t i = 0; i < RF_COUNT(arrays); i++)
        free_array(&arrays[i]);
}

int main(void) {
    static const int lengths[] = {8000, 1 << 20, 1 << 25};
    on = open_gpu();
    printf("%s. Each pair is Rafter / cuSPARSE and cuBLAS.\n\n"
           "| Grid, coefficients | Type | Iterations | True residual | Planning, ms | Solving, ms "
           "| Speed-up | With planning | Peer's best |\n|---|---|---|---|---|---|---|---|---|\n",
           rafter_device_describe(on.bed.device)->name);
    bool right = true;
    for (rafter_arithmetic type = RAFTER_F32; type <= RAFTER_F64; type++) {
        right &= compare_solvers(SMALL_SIDE, type, random_conductance);
        right &= compare_solvers(LARGE_SIDE, type, random_conductance);
        right &= compare_solvers(LARGE_SIDE, type, nullptr);
    }
    printf("\nMicroseconds for a call, and Rafter's GB/s.\n\n"
           "| Length | Type | dot | norm | axpy | axpby |\n|---|---|---|---|---|---|\n");
    for (rafter_arithmetic type = RAFTER_F32; type <= RAFTER_F64; type++)
        for (size_t i = 0; i < RF_COUNT(lengths); i++)
            compare_operations(lengths[i], type);
    close_gpu(&on);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
