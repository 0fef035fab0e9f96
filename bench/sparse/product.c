#include "bench/sparse/product.h"

#include "bench/check.h"

product open_product(const testbed *bed, const host_matrix *matrix, rafter_arithmetic type,
                     size_t vectors) {
    const reference r = make_reference(matrix, type, vectors);
    const void *values = describe_matrix(matrix, type).values.host;
    return (product){
        .bed = bed,
        .reference = r,
        .offsets = upload(bed, matrix->offsets, (matrix->rows + 1) * sizeof(int32_t)),
        .indices = upload(bed, matrix->indices, matrix->entries * sizeof(int32_t)),
        .values = upload(bed, values, matrix->entries * value_bytes(type)),
        .x = upload(bed, r.x, r.x_bytes),
        .y = upload(bed, nullptr, r.y_bytes),
        .result = allocate(r.y_bytes, 1),
    };
}

void close_product(product *p) {
    free_array(&p->offsets);
    free_array(&p->indices);
    free_array(&p->values);
    free_array(&p->x);
    free_array(&p->y);
    free(p->result);
    free_reference(&p->reference);
}

bool verify(product *p, const void *y, const char *maker) {
    if (!y)
        check(rafter_buffer_read(p->y.buffer, 0, p->result, p->reference.y_bytes));
    const bool right = agrees(&p->reference, y ? y : p->result, maker);
    p->failures += !right;
    return right;
}

rafter_status plan_product(const product *p, const char *settings, rafter_spmv **plan) {
    rafter_matrix matrix = describe_matrix(p->reference.matrix, p->reference.type);
    matrix.row_indices = (rafter_array){.buffer = p->offsets.buffer};
    matrix.column_indices = (rafter_array){.buffer = p->indices.buffer};
    matrix.values = (rafter_array){.buffer = p->values.buffer};
    const rafter_spmv_options options = {.configuration = settings,
                                         .vectors = (int64_t)p->reference.vectors};
    return rafter_spmv_plan(p->bed->device, &matrix, &options, plan);
}

typedef struct planned {
    product *product;
    rafter_spmv *plan;
} planned;

static void run_plan(void *context) {
    const planned *p = context;
    check(rafter_spmv_run(p->plan, 1, p->product->x.buffer, 0, p->product->y.buffer));
}

double time_plan(product *p, rafter_spmv *plan) {
    spoil(p->bed, &p->y, p->reference.y_bytes);
    const double seconds = median_seconds(p->bed, run_plan, &(planned){p, plan});
    verify(p, nullptr, rafter_spmv_describe(plan)->choice.configuration);
    return seconds;
}

void keep_faster(peer_time *best, double seconds, const char *setting) {
    if (best->seconds > 0 && best->seconds <= seconds)
        return;
    best->seconds = seconds;
    snprintf(best->setting, sizeof best->setting, "%s", setting);
}
