#include "host/sparse/workload.h"

#include "base/pack.h"
#include "host/sparse/algorithms.h"
#include "host/sparse/product.h"
#include "host/sparse/reference.h"
#include "tuner/trial/burst.h"
#include "tuner/trial/guard.h"

#include <stdlib.h>
#include <zlib.h>

/* The task: the options, the matrix as CSR, and the reference */

static rafter_status pack_task(const rf_sparse_job *job, const rafter_matrix *matrix,
                               rf_task *task) {
    const rafter_spmv_options options = {.vectors = job->vectors,
                                         .values_change = job->values_change};
    const size_t rows = (size_t)matrix->rows;
    rf_reference_row *reference = malloc((rows + 1) * sizeof *reference);
    rf_draft draft;
    rafter_status status = reference ? rf_draft_open(&draft) : RF_OUT_OF_MEMORY();
    if (!status) {
        rf_reference_product(matrix, reference);
        rf_pack(draft.out, &options, sizeof options);
        rf_pack(draft.out, matrix, sizeof *matrix);
        rf_pack(draft.out, matrix->row_indices.host, (rows + 1) * RF_WORD);
        rf_pack(draft.out, matrix->column_indices.host, (size_t)matrix->entries * RF_WORD);
        rf_pack(draft.out, matrix->values.host, rf_csr_value_bytes(&job->matrix));
        rf_pack(draft.out, reference, rows * sizeof *reference);
        task->identity = crc32_z(0, (const Bytef *)reference, rows * sizeof *reference);
        status = rf_draft_close(&draft);
    }
    if (!status) {
        task->data = draft.text;
        task->bytes = draft.length;
    }
    free(reference);
    return status;
}

rafter_status rf_write_sparse_task(const rf_sparse_job *job, rf_task *task) {
    rf_workshop *shop = job->shop;
    const rf_csr *csr = &job->matrix;
    const size_t operands = ((size_t)csr->rows + csr->columns) * job->vectors;
    *task =
        (rf_task){.workload = rf_sparse_workload.name,
                  .worker_bytes = 3 * (rf_csr_bytes(csr) + operands * rf_real_bytes(csr->type))};
    char *values = malloc(rf_csr_bytes(csr));
    if (!values)
        return RF_OUT_OF_MEMORY();
    char *indices = values + rf_csr_value_bytes(csr);
    char *offsets = indices + (size_t)csr->entries * RF_WORD;
    rf_memory *gathered = rf_allocate(shop, rf_csr_value_bytes(csr));
    rf_csr_gather_values(shop, csr, gathered);
    rf_download(shop, gathered, 0, values, rf_csr_value_bytes(csr));
    rf_release(shop, gathered);
    rf_download(shop, csr->indices, 0, indices, (size_t)csr->entries * RF_WORD);
    rf_download(shop, csr->offsets, 0, offsets, ((size_t)csr->rows + 1) * RF_WORD);
    const rafter_matrix matrix = {.rows = csr->rows,
                                  .columns = csr->columns,
                                  .entries = csr->entries,
                                  .value_type = csr->type,
                                  .row_indices.host = offsets,
                                  .column_indices.host = indices,
                                  .values.host = values};
    rafter_status status = rf_workshop_finish(shop);
    if (!status)
        status = pack_task(job, &matrix, task);
    free(values);
    return status;
}

/* The worker */

typedef struct workload {
    rf_workshop shop;
    rf_sparse_job job;
    rafter_matrix matrix;
    const rf_reference_row *reference;
    rf_memory *x, *y;
    void *numbers; /* room for x or y */
    rf_product *product;
    rf_burst burst;
} workload;

static size_t bytes_of(const workload *w, size_t rows) {
    return rows * w->job.vectors * rf_real_bytes(w->matrix.value_type);
}

static rafter_status open_task(rafter_device *device, const char *task, rf_problem *problem,
                               void **context) {
    static workload w;
    const rafter_spmv_options *options = rf_unpack(&task, nullptr);
    w.matrix = *(const rafter_matrix *)rf_unpack(&task, nullptr);
    w.matrix.row_indices.host = rf_unpack(&task, nullptr);
    w.matrix.column_indices.host = rf_unpack(&task, nullptr);
    w.matrix.values.host = rf_unpack(&task, nullptr);
    w.reference = rf_unpack(&task, nullptr);
    RF_TRY(rf_sparse_job_make(&w.job, &w.shop, device, &w.matrix, options));
    *problem = rf_sparse_problem(&w.job);
    *context = &w;
    w.numbers = malloc(bytes_of(&w, (size_t)RF_MAX(w.matrix.rows, w.matrix.columns) + 1));
    if (!w.numbers)
        return RF_OUT_OF_MEMORY();
    rf_write_reference_x(&w.matrix, w.job.vectors, w.numbers);
    w.x = rf_upload(&w.shop, w.numbers, bytes_of(&w, w.job.matrix.columns));
    w.y = rf_allocate(&w.shop, bytes_of(&w, w.job.matrix.rows));
    RF_TRY(rf_workshop_finish(&w.shop));
    return rf_burst_open(&w.burst, device);
}

/* With a y full of NaNs, and then with the y that this leaves. */
static rafter_status check_product(workload *w, rf_product *product, rf_memory *y, size_t rows,
                                   rafter_outcome *outcome) {
    static const struct {
        double alpha, beta, factor, slack;
    } runs[] = {{1, 0, 1, 1}, {-0.5, 2, 1.5, 2.5}};
    rf_workshop *shop = &w->shop;
    RF_TRY(shop->device->backend->fill(shop->queue, y, RF_POISON, bytes_of(w, rows) / RF_WORD));
    for (size_t i = 0; i < RF_COUNT(runs); i++) {
        rf_product_bind(product, runs[i].alpha, w->x, runs[i].beta, y);
        RF_TRY(rf_product_launch(product, shop->queue));
        rf_download(shop, y, 0, w->numbers, bytes_of(w, rows));
        RF_TRY(rf_workshop_finish(shop));
        if (rf_compare_to_reference(w->reference, rows, w->job.vectors, w->matrix.value_type,
                                    w->numbers, runs[i].factor, runs[i].slack)) {
            *outcome = RAFTER_TRIAL_WRONG;
            return RAFTER_ERROR_DEVICE;
        }
    }
    return RAFTER_OK;
}

/* The first rows are a matrix of their own, for which the census of the whole still holds. */
static rafter_status check_first_rows(workload *w, uint32_t rows, rafter_outcome *outcome) {
    rf_sparse_job job = w->job;
    job.matrix.rows = rows;
    job.matrix.entries = ((const uint32_t *)w->matrix.row_indices.host)[rows];
    const rf_problem problem = rf_sparse_problem(&job);
    const rf_configuration configuration = rf_configuration_of(w->product->scheme);
    void *product;
    RF_TRY(rf_product_create(&problem, &configuration, w->product->module, &product));
    rf_memory *y = rf_allocate(&w->shop, bytes_of(w, rows));
    rafter_status status = rf_workshop_finish(&w->shop);
    if (!status)
        status = check_product(w, product, y, rows, outcome);
    rf_release(&w->shop, y);
    rf_product_destroy(product);
    return status;
}

static rafter_status check_plan(void *context, void *plan, rafter_outcome *outcome) {
    workload *w = context;
    w->product = plan;
    const rf_scheme *scheme = &w->product->scheme;
    const int tile = rf_tile(scheme) * scheme->run;
    const int counts[] = {1, 1009, tile - 1, tile + 1};
    for (size_t i = 0; i < RF_COUNT(counts); i++) {
        const uint32_t rows = (uint32_t)(counts[i] * scheme->savings.block);
        if (rows > 0 && rows < w->job.matrix.rows)
            RF_TRY(check_first_rows(w, rows, outcome));
    }
    return check_product(w, plan, w->y, w->job.matrix.rows, outcome);
}

static rafter_status time_runs(void *context, size_t runs, double *seconds) {
    workload *w = context;
    rf_product_bind(w->product, 1, w->x, 0, w->y);
    return rf_burst_time(&w->burst, w->product->launches, w->product->launch_count, runs, seconds);
}

static void forget_burst(void *context) {
    rf_burst_forget(&((workload *)context)->burst);
}

const rf_workload rf_sparse_workload = {"sparse", open_task, check_plan, time_runs, forget_burst};
