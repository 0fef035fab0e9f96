#include "bench/check.h"
#include "bench/sparse/assemble.h"
#include "bench/sparse/cpu_peers.h"
#include "bench/sparse/threads.h"

#include <GraphBLAS.h>
#include <string.h>

#define CHECK_GRAPHBLAS(call) check_graphblas(call, #call)

typedef struct graphblas_product {
    const reference *reference;
    GrB_Type type;
    GrB_Semiring semiring;
    GrB_BinaryOp accumulator; /* null to overwrite y */
    GrB_Matrix matrix;
    GrB_Vector x, y;
    GrB_Index *offsets, *indices; /* these three until the matrix takes them over */
    void *values;
} graphblas_product;

static void check_graphblas(GrB_Info info, const char *call) {
    if (info != GrB_SUCCESS)
        GIVE_UP("%s: error %d", call, (int)info);
}

static void copy_rows(void *context, size_t first, size_t end) {
    const graphblas_product *g = context;
    const host_matrix *m = g->reference->matrix;
    const char *values = describe_matrix(m, g->reference->type).values.host;
    const size_t bytes = value_bytes(g->reference->type), start = m->offsets[first];
    for (size_t row = first; row < end; row++)
        g->offsets[row + 1] = m->offsets[row + 1];
    for (int32_t i = m->offsets[first]; i < m->offsets[end]; i++)
        g->indices[i] = m->indices[i];
    memcpy((char *)g->values + start * bytes, values + start * bytes,
           (m->offsets[end] - start) * bytes);
}

static void make_matrix(graphblas_product *g) {
    const host_matrix *m = g->reference->matrix;
    const size_t offsets = (m->rows + 1) * sizeof(GrB_Index);
    const size_t indices = m->entries * sizeof(GrB_Index);
    const size_t values = m->entries * value_bytes(g->reference->type);
    g->offsets = allocate_plain(offsets);
    g->indices = allocate_plain(indices);
    g->values = allocate_plain(values);
    in_parallel(m->rows, ROWS_PER_CHUNK, copy_rows, g);
    CHECK_GRAPHBLAS(GrB_Matrix_new(&g->matrix, g->type, m->rows, m->columns));
    CHECK_GRAPHBLAS(GxB_Matrix_pack_CSR(g->matrix, &g->offsets, &g->indices, &g->values, offsets,
                                        indices, values, false, false, nullptr));
}

/* Full, and of zeros without `data`. */
static GrB_Vector make_vector(const graphblas_product *g, const void *data, size_t bytes) {
    GrB_Vector vector;
    void *values = allocate_plain(bytes);
    if (data)
        memcpy(values, data, bytes);
    CHECK_GRAPHBLAS(GrB_Vector_new(&vector, g->type, bytes / value_bytes(g->reference->type)));
    CHECK_GRAPHBLAS(GxB_Vector_pack_Full(vector, &values, bytes, false, nullptr));
    return vector;
}

static void run_graphblas(void *context) {
    const graphblas_product *g = context;
    CHECK_GRAPHBLAS(GrB_mxv(g->y, nullptr, g->accumulator, g->semiring, g->matrix, g->x, nullptr));
    CHECK_GRAPHBLAS(GrB_Vector_wait(g->y, GrB_MATERIALIZE));
}

/* Of one run from zeros. An empty row may give no entry. */
static bool verify_run(product *p, graphblas_product *g) {
    const size_t bytes = value_bytes(g->reference->type);
    g->y = make_vector(g, nullptr, g->reference->y_bytes);
    run_graphblas(g);
    int8_t *present;
    void *y;
    GrB_Index present_bytes, y_bytes, count;
    CHECK_GRAPHBLAS(GxB_Vector_unpack_Bitmap(g->y, &present, &y, &present_bytes, &y_bytes, nullptr,
                                             &count, nullptr));
    for (int32_t row = 0; row < g->reference->matrix->rows; row++)
        if (!present[row])
            memset((char *)y + row * bytes, 0, bytes);
    const bool right = verify(p, y, "GraphBLAS");
    free(present);
    free(y);
    CHECK_GRAPHBLAS(GrB_Vector_free(&g->y));
    return right;
}

peer_time time_graphblas(product *p) {
    static bool started; /* it can be only once */
    if (!started)
        CHECK_GRAPHBLAS(GrB_init(GrB_NONBLOCKING));
    started = true;
    const bool f64 = p->reference.type == RAFTER_F64;
    graphblas_product g = {&p->reference, f64 ? GrB_FP64 : GrB_FP32,
                           .semiring =
                               f64 ? GrB_PLUS_TIMES_SEMIRING_FP64 : GrB_PLUS_TIMES_SEMIRING_FP32};
    make_matrix(&g);
    g.x = make_vector(&g, p->reference.x, p->reference.x_bytes);
    peer_time best = {};
    for (int in_place = 0; in_place < 2; in_place++) {
        g.accumulator = !in_place ? nullptr : f64 ? GrB_PLUS_FP64 : GrB_PLUS_FP32;
        if (!verify_run(p, &g))
            continue;
        /* In place, clearing y first is not counted. */
        g.y = make_vector(&g, nullptr, p->reference.y_bytes);
        keep_faster(&best, median_seconds(nullptr, run_graphblas, &g), in_place ? "y +=" : "y =");
        CHECK_GRAPHBLAS(GrB_Vector_free(&g.y));
    }
    CHECK_GRAPHBLAS(GrB_Vector_free(&g.x));
    CHECK_GRAPHBLAS(GrB_Matrix_free(&g.matrix));
    return best;
}
