#include "host/sparse/product.h"

#include "host/sparse/algorithms.h"
#include "platforms/program.h"

#include <stdlib.h>

static rafter_status create_kernels(rf_product *product) {
    static const char *const names[] = {"gather_hot", "multiply", "add_partials", "cut_path"};
    const rf_scheme *scheme = &product->scheme;
    const bool by_path = scheme->method == RF_BY_PATH;
    const bool wanted[] = {scheme->savings.hot > 0, true, by_path || rf_is_merged(scheme), by_path};
    for (int i = 0; i < RF_PRODUCT_KERNEL_COUNT; i++)
        if (wanted[i])
            RF_TRY(rf_kernel_for_group(product->shop->device, product->module, names[i],
                                       (size_t)scheme->group, &product->kernels[i], nullptr));
    return RAFTER_OK;
}

static rf_launch launch_of(const rf_product *product, rf_product_kernel kernel, size_t items) {
    const size_t group = (size_t)product->scheme.group;
    return (rf_launch){product->kernels[kernel], .groups = {rf_divide_up(items, group)},
                       .group_size = {group}};
}

static void cut_path(rf_product *product, uint32_t rows) {
    rf_workshop *shop = product->shop;
    const rf_storage *storage = &product->storage;
    rf_launch launch = launch_of(product, RF_CUT_PATH, (size_t)storage->tiles + 1);
    RF_PASS(&launch, storage->parts[RF_PART_TILE_ROWS]);
    RF_PASS(&launch, storage->parts[RF_PART_OFFSETS]);
    RF_PASS(&launch, storage->tiles);
    RF_PASS(&launch, rows);
    if (!shop->status)
        rf_workshop_note(shop, shop->device->backend->launch(shop->queue, &launch));
}

static void store_structure(rf_product *product, const rf_sparse_job *job) {
    rf_storage *storage = &product->storage;
    const rf_csr *matrix = &job->matrix;
    storage->parts[RF_PART_ORDER] = rf_share(job->shop, matrix->order);
    storage->parts[RF_PART_OFFSETS] =
        rf_keep(job->shop, matrix->offsets, ((size_t)matrix->rows + 1) * RF_WORD);
    if (rf_is_merged(&product->scheme))
        rf_store_merged(job, &product->scheme, storage);
    else
        rf_store_csr(job, &product->scheme, storage);
    if (product->scheme.method == RF_BY_PATH)
        cut_path(product, matrix->rows);
}

/* Launches */

static void pass_operands(rf_launch *launch, rafter_arithmetic type, double alpha, rf_memory *x,
                          double beta, rf_memory *y) {
    RF_PASS(launch, x);
    RF_PASS(launch, y);
    rf_pass_real(launch, type, alpha);
    rf_pass_real(launch, type, beta);
}

static void pass_parts(rf_launch *launch, const rf_storage *storage, const rf_part *parts,
                       size_t count) {
    for (size_t i = 0; i < count; i++)
        RF_PASS(launch, storage->parts[parts[i]]);
}

/* With the arguments of operands.cl. */
static void add_launch(rf_product *product, const rf_sparse_job *job, rf_product_kernel kernel,
                       size_t items) {
    const rf_storage *storage = &product->storage;
    if (items == 0)
        return;
    rf_launch *launch = &product->launches[product->launch_count++];
    *launch = launch_of(product, kernel, items);
    launch->overlaps = product->scheme.overlap;
    pass_operands(launch, product->type, 0, nullptr, 0, nullptr);
    RF_PASS(launch, job->matrix.rows);
    RF_PASS(launch, job->vectors);
    pass_parts(launch, storage, RF_LIST(rf_part, RF_PART_VALUES, RF_PART_DICTIONARY));
    RF_PASS(launch, product->partials);
    RF_PASS(launch, product->hot_x);
    if (rf_is_merged(&product->scheme)) {
        RF_PASS(launch, storage->shape.pieces);
        pass_parts(launch, storage,
                   RF_LIST(rf_part, RF_PART_SLICES, RF_PART_OWNERS, RF_PART_COLUMNS,
                           RF_PART_PATTERNS, RF_PART_GIANT_STARTS, RF_PART_HOT_COLUMNS,
                           RF_PART_SCHEDULE));
        RF_PASS(launch, storage->shape.giants);
    } else {
        pass_parts(launch, storage,
                   RF_LIST(rf_part, RF_PART_OFFSETS, RF_PART_COLUMNS, RF_PART_TILE_ROWS));
        RF_PASS(launch, storage->tiles);
    }
    if (kernel == RF_MULTIPLY && product->hot_x)
        rf_pass_local(launch,
                      (size_t)(product->scheme.savings.hot + 1) * rf_real_bytes(product->type));
}

static void add_launches(rf_product *product, const rf_sparse_job *job) {
    const rf_scheme *scheme = &product->scheme;
    const rf_storage *storage = &product->storage;
    const size_t real_bytes = rf_real_bytes(product->type);
    const size_t cells = (size_t)scheme->savings.block * job->vectors;
    const size_t hot = (size_t)scheme->savings.hot;
    size_t partials = storage->shape.pieces.of_giants / (size_t)rf_tile(scheme) * cells;
    size_t adders = storage->shape.giants * cells * (size_t)rf_partials_team(scheme);
    if (scheme->method == RF_BY_PATH) {
        partials = storage->tiles;
        adders = RF_MAX(partials, 1) - 1;
    }
    product->partials = partials ? rf_allocate(job->shop, partials * real_bytes) : nullptr;
    product->hot_x = hot ? rf_allocate(job->shop, hot * real_bytes) : nullptr;
    add_launch(product, job, RF_GATHER_HOT, hot);
    add_launch(product, job, RF_MULTIPLY,
               storage->groups * rf_strips(scheme, job->vectors) * (size_t)scheme->group);
    add_launch(product, job, RF_ADD_PARTIALS, adders);
}

void rf_product_bind(rf_product *product, double alpha, rf_memory *x, double beta, rf_memory *y) {
    for (size_t i = 0; i < product->launch_count; i++) {
        rf_launch *launch = &product->launches[i];
        const size_t all = launch->argument_count;
        launch->argument_count = 0;
        pass_operands(launch, product->type, alpha, x, beta, y);
        launch->argument_count = all;
    }
}

rafter_status rf_product_launch(const rf_product *product, rf_queue *queue) {
    const rf_backend *backend = product->shop->device->backend;
    for (size_t i = 0; i < product->launch_count; i++)
        RF_TRY(backend->launch(queue, &product->launches[i]));
    return backend->flush(queue);
}

/* The whole */

static rafter_status set_up(rf_product *product, const rf_sparse_job *job) {
    RF_TRY(create_kernels(product));
    if (job->predecessor)
        product->storage = rf_storage_share(job->shop, &job->predecessor->storage);
    else
        store_structure(product, job);
    rf_store_values(job, &product->scheme, &product->storage);
    add_launches(product, job);
    return rf_workshop_finish(job->shop);
}

rafter_status rf_product_create(const rf_problem *problem, const rf_configuration *configuration,
                                rf_module *module, void **handle) {
    const rf_sparse_job *job = problem->subject;
    rf_product *product = calloc(1, sizeof *product);
    if (!product)
        return RF_OUT_OF_MEMORY();
    product->shop = job->shop;
    product->scheme = rf_scheme_of(configuration);
    product->type = job->matrix.type;
    product->module = module;
    const rafter_status status = set_up(product, job);
    if (status)
        rf_product_destroy(product);
    else
        *handle = product;
    return status;
}

void rf_product_destroy(void *handle) {
    rf_product *product = handle;
    for (int i = 0; i < RF_PRODUCT_KERNEL_COUNT; i++)
        product->shop->device->backend->kernel_destroy(product->kernels[i]);
    rf_storage_release(product->shop, &product->storage);
    rf_release(product->shop, product->partials);
    rf_release(product->shop, product->hot_x);
    free(product);
}

rafter_spmv_layout rf_product_layout(const rf_product *product, const rf_sparse_job *job) {
    const rf_storage *storage = &product->storage;
    const rf_csr *matrix = &job->matrix;
    const bool is_merged = rf_is_merged(&product->scheme);
    const bool has_entries = matrix->entries > 0;
    rafter_spmv_layout layout = {
        .held_bytes = (double)product->shop->held_bytes,
        .peak_bytes = (double)product->shop->peak_bytes,
        .imbalance_before = has_entries ? job->census.survey.longest / rf_mean_length(matrix) : 1,
        .imbalance_after = has_entries ? storage->busiest : 1,
        .launches = (int)product->launch_count};
    if (is_merged && has_entries)
        layout.padding = 1 - matrix->entries / (double)rf_stored_slots(storage);
    for (int part = 0; part < (is_merged ? RF_PART_OFFSETS : RF_PART_ORDER); part++)
        if (part != RF_PART_SLICES || !product->scheme.even)
            layout.bytes += (double)rf_allocated_bytes(product->shop, storage->parts[part]);
    return layout;
}
