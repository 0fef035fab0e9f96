#include "bench/sparse/cusparse_peer.h"

#include "base/array.h"
#include "bench/check.h"
#include "bench/sparse/layouts.h"

#define DISABLE_CUSPARSE_DEPRECATED /* bsrmv may still be the faster of the two BSR products */
#include <cusparse.h>

#define CHECK_CUSPARSE(call) check_cusparse(call, #call)

/* The arguments that the generic calls share. */
#define SPMV_ARGUMENTS(v)                                                                    \
    (v)->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, (v)->one, (v)->matrix, (v)->x, (v)->zero, \
        (v)->y, (v)->type, (cusparseSpMVAlg_t)(v)->algorithm
#define SPMM_ARGUMENTS(v)                                                                      \
    (v)->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, (v)->one, \
        (v)->matrix, (v)->many_x, (v)->zero, (v)->many_y, (v)->type,                           \
        (cusparseSpMMAlg_t)(v)->algorithm
#define BSRMV_ARGUMENTS(v, m)                                                                  \
    (v)->handle, (v)->by_columns ? CUSPARSE_DIRECTION_COLUMN : CUSPARSE_DIRECTION_ROW,         \
        CUSPARSE_OPERATION_NON_TRANSPOSE, (m)->rows / (m)->block, (m)->columns / (m)->block,   \
        (m)->entries / ((m)->block * (m)->block), (v)->one, (v)->general, (v)->values.address, \
        (v)->offsets.address, (v)->indices.address, (m)->block, (v)->product->x.address,       \
        (v)->zero, (v)->product->y.address

typedef struct variant {
    product *product;
    cusparseHandle_t handle;
    cudaDataType type;
    const void *one, *zero;
    device_array offsets, indices, values; /* of a layout other than CSR */
    bool by_columns;                       /* of blocks, or of many vectors */
    int algorithm;
    cusparseSpMatDescr_t matrix; /* for one algorithm only, as it keeps what was preprocessed */
    cusparseMatDescr_t general;
    cusparseDnVecDescr_t x, y;
    cusparseDnMatDescr_t many_x, many_y;
    void *workspace;
    cusparseStatus_t status; /* of the latest run */
    peer_time best;
} variant;

typedef struct algorithm {
    const char *name;
    int id;
} algorithm;

static void check_cusparse(cusparseStatus_t status, const char *call) {
    if (status)
        GIVE_UP("%s: %s", call, cusparseGetErrorString(status));
}

static variant open_variant(product *p) {
    static const float floats[] = {0, 1};
    static const double doubles[] = {0, 1};
    static cusparseHandle_t handle; /* slow to make, so kept */
    if (!handle)
        CHECK_CUSPARSE(cusparseCreate(&handle));
    CHECK_CUSPARSE(cusparseSetStream(handle, p->bed->stream));
    if (p->reference.type == RAFTER_F64)
        return (variant){p, handle, CUDA_R_64F, .one = &doubles[1], .zero = &doubles[0]};
    return (variant){p, handle, CUDA_R_32F, .one = &floats[1], .zero = &floats[0]};
}

static void run_spmv(void *context) {
    variant *v = context;
    v->status = cusparseSpMV(SPMV_ARGUMENTS(v), v->workspace);
}

static void run_spmm(void *context) {
    variant *v = context;
    v->status = cusparseSpMM(SPMM_ARGUMENTS(v), v->workspace);
}

static void run_bsrmv(void *context) {
    variant *v = context;
    const host_matrix *m = v->product->reference.matrix;
    v->status = v->type == CUDA_R_64F ? cusparseDbsrmv(BSRMV_ARGUMENTS(v, m))
                                      : cusparseSbsrmv(BSRMV_ARGUMENTS(v, m));
}

static bool verify_variant(variant *v, const char *name) {
    product *p = v->product;
    const reference *r = &p->reference;
    char maker[2 * RAFTER_NAME_SIZE];
    snprintf(maker, sizeof maker, "cuSPARSE %s", name);
    if (r->vectors == 1 || !v->by_columns)
        return verify(p, nullptr, maker);
    check(rafter_buffer_read(p->y.buffer, 0, p->result, r->y_bytes));
    void *by_rows = transposed(p->result, r->type, r->vectors, r->matrix->rows);
    const bool right = verify(p, by_rows, maker);
    free(by_rows);
    return right;
}

/* Times it, unless its preparation or first run failed, or a probe shows it to be hopeless. */
static void try_variant(variant *v, queue_run *run, const char *algorithm_name) {
    static const double launch_and_wait = 100e-6;
    product *p = v->product;
    char name[RAFTER_NAME_SIZE];
    snprintf(name, sizeof name, "%s%s", algorithm_name, v->by_columns ? " by columns" : "");
    spoil(p->bed, &p->y, p->reference.y_bytes);
    if (!v->status)
        run(v);
    const bool hopeless = !v->status && v->best.seconds > 0 &&
                          probe_seconds(p->bed, run, v) > 3 * v->best.seconds + launch_and_wait;
    if (!v->status && !hopeless) {
        const double seconds = median_seconds(p->bed, run, v);
        if (!v->status && verify_variant(v, name))
            keep_faster(&v->best, seconds, name);
    }
    if (v->status && v->status != CUSPARSE_STATUS_NOT_SUPPORTED)
        COMPLAIN("cuSPARSE %s is left out: %s", name, cusparseGetErrorString(v->status));
    wait_for(p->bed);
    v->status = CUSPARSE_STATUS_SUCCESS;
}

/* Both of these destroy the matrix's descriptor. An algorithm with nothing to preprocess may refuse
 * to, so only its run decides. */
static void try_spmv(variant *v, algorithm a) {
    const product *p = v->product;
    const host_matrix *m = p->reference.matrix;
    v->algorithm = a.id;
    CHECK_CUSPARSE(cusparseCreateDnVec(&v->x, m->columns, p->x.address, v->type));
    CHECK_CUSPARSE(cusparseCreateDnVec(&v->y, m->rows, p->y.address, v->type));
    size_t bytes = 0;
    v->status = cusparseSpMV_bufferSize(SPMV_ARGUMENTS(v), &bytes);
    device_array workspace = upload(p->bed, nullptr, v->status ? 0 : bytes);
    v->workspace = workspace.address;
    if (!v->status)
        cusparseSpMV_preprocess(SPMV_ARGUMENTS(v), v->workspace);
    try_variant(v, run_spmv, a.name);
    CHECK_CUSPARSE(cusparseDestroyDnVec(v->x));
    CHECK_CUSPARSE(cusparseDestroyDnVec(v->y));
    CHECK_CUSPARSE(cusparseDestroySpMat(v->matrix));
    free_array(&workspace);
}

static void try_spmm(variant *v, algorithm a) {
    v->algorithm = a.id;
    size_t bytes = 0;
    v->status = cusparseSpMM_bufferSize(SPMM_ARGUMENTS(v), &bytes);
    device_array workspace = upload(v->product->bed, nullptr, v->status ? 0 : bytes);
    v->workspace = workspace.address;
    if (!v->status)
        cusparseSpMM_preprocess(SPMM_ARGUMENTS(v), v->workspace);
    try_variant(v, run_spmm, a.name);
    CHECK_CUSPARSE(cusparseDestroySpMat(v->matrix));
    free_array(&workspace);
}

static void describe_csr(variant *v) {
    const product *p = v->product;
    const host_matrix *m = p->reference.matrix;
    CHECK_CUSPARSE(cusparseCreateCsr(&v->matrix, m->rows, m->columns, m->entries,
                                     p->offsets.address, p->indices.address, p->values.address,
                                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                     CUSPARSE_INDEX_BASE_ZERO, v->type));
}

static cusparseDnMatDescr_t describe_vectors(const variant *v, int64_t rows, void *address) {
    const int64_t vectors = (int64_t)v->product->reference.vectors;
    cusparseDnMatDescr_t descriptor;
    CHECK_CUSPARSE(cusparseCreateDnMat(&descriptor, rows, vectors, v->by_columns ? rows : vectors,
                                       address, v->type,
                                       v->by_columns ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW));
    return descriptor;
}

static void try_all_spmm(variant *v, void *x) {
    static const algorithm algorithms[] = {{"ALG2", CUSPARSE_SPMM_CSR_ALG2},
                                           {"ALG3", CUSPARSE_SPMM_CSR_ALG3},
                                           {"ALG1", CUSPARSE_SPMM_CSR_ALG1},
                                           {"default", CUSPARSE_SPMM_ALG_DEFAULT}};
    const host_matrix *m = v->product->reference.matrix;
    v->many_x = describe_vectors(v, m->columns, x);
    v->many_y = describe_vectors(v, m->rows, v->product->y.address);
    for (size_t i = 0; i < RF_COUNT(algorithms); i++) {
        describe_csr(v);
        try_spmm(v, algorithms[i]);
    }
    CHECK_CUSPARSE(cusparseDestroyDnMat(v->many_x));
    CHECK_CUSPARSE(cusparseDestroyDnMat(v->many_y));
}

peer_time time_cusparse_csr(product *p) {
    static const algorithm algorithms[] = {{"ALG1", CUSPARSE_SPMV_CSR_ALG1},
                                           {"ALG2", CUSPARSE_SPMV_CSR_ALG2},
                                           {"default", CUSPARSE_SPMV_ALG_DEFAULT}};
    const reference *r = &p->reference;
    variant v = open_variant(p);
    if (r->vectors == 1) {
        for (size_t i = 0; i < RF_COUNT(algorithms); i++) {
            describe_csr(&v);
            try_spmv(&v, algorithms[i]);
        }
        return v.best;
    }
    try_all_spmm(&v, p->x.address);
    void *by_columns = transposed(r->x, r->type, r->matrix->columns, r->vectors);
    device_array x = upload(p->bed, by_columns, r->x_bytes);
    free(by_columns);
    v.by_columns = true;
    try_all_spmm(&v, x.address);
    free_array(&x);
    return v.best;
}

/* Frees the host's copy. */
static void move_layout(variant *v, layout *l) {
    const product *p = v->product;
    v->offsets = upload(p->bed, l->offsets, l->offset_count * sizeof(int32_t));
    v->indices = upload(p->bed, l->indices, l->index_count * sizeof(int32_t));
    v->values = upload(p->bed, l->values, l->value_count * value_bytes(p->reference.type));
    free_layout(l);
}

static void drop_layout(variant *v) {
    free_array(&v->offsets);
    free_array(&v->indices);
    free_array(&v->values);
}

peer_time time_cusparse_sell(product *p) {
    const host_matrix *m = p->reference.matrix;
    variant v = open_variant(p);
    layout slices;
    if (!make_slices(m, p->reference.type, &slices))
        return v.best;
    move_layout(&v, &slices);
    const cusparseStatus_t status = cusparseCreateSlicedEll(
        &v.matrix, m->rows, m->columns, m->entries, (int64_t)slices.value_count, SLICE_ROWS,
        v.offsets.address, v.indices.address, v.values.address, CUSPARSE_INDEX_32I,
        CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, v.type);
    if (status)
        COMPLAIN("cuSPARSE SELL is left out: %s", cusparseGetErrorString(status));
    else
        try_spmv(&v, (algorithm){"SELL", CUSPARSE_SPMV_SELL_ALG1});
    drop_layout(&v);
    return v.best;
}

peer_time time_cusparse_bsr(product *p) {
    const host_matrix *m = p->reference.matrix;
    variant v = open_variant(p);
    if (m->block == 1)
        return v.best;
    CHECK_CUSPARSE(cusparseCreateMatDescr(&v.general));
    for (int by_columns = 0; by_columns < 2; by_columns++) {
        v.by_columns = by_columns;
        layout blocks = make_blocks(m, p->reference.type, by_columns);
        move_layout(&v, &blocks);
#if CUSPARSE_VERSION >= 12603
        if (!cusparseCreateBsr(&v.matrix, m->rows / m->block, m->columns / m->block,
                               (int64_t)blocks.index_count, m->block, m->block, v.offsets.address,
                               v.indices.address, v.values.address, CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, v.type,
                               by_columns ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW))
            try_spmv(&v, (algorithm){"generic", CUSPARSE_SPMV_BSR_ALG1});
#endif
        try_variant(&v, run_bsrmv, "bsrmv");
        drop_layout(&v);
    }
    CHECK_CUSPARSE(cusparseDestroyMatDescr(v.general));
    return v.best;
}
