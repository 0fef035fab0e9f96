/* The operation's plan: a stored matrix, and the launches that multiply by it. */
#ifndef RF_SPARSE_PRODUCT_H
#define RF_SPARSE_PRODUCT_H

#include "host/sparse/storage.h"

constexpr int RF_MAX_PRODUCT_LAUNCHES = 3;

typedef enum rf_product_kernel {
    RF_GATHER_HOT,
    RF_MULTIPLY,
    RF_ADD_PARTIALS,
    RF_CUT_PATH,
    RF_PRODUCT_KERNEL_COUNT
} rf_product_kernel;

struct rf_product {
    rf_workshop *shop;
    rf_scheme scheme;
    rafter_arithmetic type;
    rf_module *module; /* borrowed */
    rf_kernel *kernels[RF_PRODUCT_KERNEL_COUNT];
    rf_storage storage;
    rf_memory *partials, *hot_x;
    rf_launch launches[RF_MAX_PRODUCT_LAUNCHES];
    size_t launch_count;
};

rafter_status rf_product_create(const rf_problem *problem, const rf_configuration *configuration,
                                rf_module *module, void **handle);
void rf_product_destroy(void *handle);

/* Sets the operands of its launches. */
void rf_product_bind(rf_product *product, double alpha, rf_memory *x, double beta, rf_memory *y);
rafter_status rf_product_launch(const rf_product *product, rf_queue *queue);

rf_product *rf_product_of(const rafter_spmv *plan);

/* All but the choice. */
rafter_spmv_layout rf_product_layout(const rf_product *product, const rf_sparse_job *job);

#endif
