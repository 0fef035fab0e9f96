#include "bench/check.h"
#include "bench/sparse/cpu_peers.h"

#include <rsb.h>
#include <string.h>

constexpr int TUNING_ROUNDS = 6;
constexpr int RUNS_PER_TRIAL = 3;

typedef struct rsb_product {
    struct rsb_mtx_t *matrix;
    const void *one;
    void *x, *y;
} rsb_product;

static void check_rsb(rsb_err_t error) {
    char message[RAFTER_CONFIGURATION_SIZE] = "";
    if (!error)
        return;
    rsb_strerror_r(error, message, sizeof message);
    GIVE_UP("librsb: %s", message);
}

static void run_rsb(void *context) {
    const rsb_product *r = context;
    check_rsb(rsb_spmv(RSB_TRANSPOSITION_N, r->one, r->matrix, r->x, 1, r->one, r->y, 1));
}

/* It only adds to y, which is its faster form: clearing y first is not counted. */
static void try_structure(product *p, rsb_product *r, const char *name, peer_time *best) {
    memset(r->y, 0, p->reference.y_bytes);
    run_rsb(r);
    if (verify(p, r->y, "librsb"))
        keep_faster(best, median_seconds(nullptr, run_rsb, r), name);
}

peer_time time_librsb(product *p) {
    static const float one_f32 = 1;
    static const double one_f64 = 1;
    const reference *ref = &p->reference;
    const host_matrix *m = ref->matrix;
    const bool f64 = ref->type == RAFTER_F64;
    rsb_product r = {.one = f64 ? (const void *)&one_f64 : &one_f32,
                     .x = memcpy(allocate_plain(ref->x_bytes), ref->x, ref->x_bytes),
                     .y = allocate_plain(ref->y_bytes)};
    check_rsb(rsb_lib_init(RSB_NULL_INIT_OPTIONS));
    rsb_err_t error = RSB_ERR_NO_ERROR;
    r.matrix = rsb_mtx_alloc_from_csr_const(
        describe_matrix(m, ref->type).values.host, m->offsets, m->indices, m->entries,
        f64 ? RSB_NUMERICAL_TYPE_DOUBLE : RSB_NUMERICAL_TYPE_FLOAT, m->rows, m->columns, 1, 1,
        RSB_FLAG_DEFAULT_RSB_MATRIX_FLAGS | RSB_FLAG_SORTED_INPUT, &error);
    check_rsb(error);
    peer_time best = {};
    try_structure(p, &r, "default", &best);
    check_rsb(rsb_tune_spmm(
        &r.matrix, nullptr, nullptr, TUNING_ROUNDS, -RUNS_PER_TRIAL, RSB_TRANSPOSITION_N, r.one,
        nullptr, 1, RSB_FLAG_WANT_COLUMN_MAJOR_ORDER, r.x, m->columns, r.one, r.y, m->rows));
    try_structure(p, &r, "tuned", &best);
    rsb_mtx_free(r.matrix);
    check_rsb(rsb_lib_exit(RSB_NULL_EXIT_OPTIONS));
    free(r.x);
    free(r.y);
    return best;
}
