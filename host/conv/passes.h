/* A scheme made ready to run: its weights on the device, its working space and its launches. */
#ifndef RF_CONV_PASSES_H
#define RF_CONV_PASSES_H

#include "host/conv/weights.h"
#include "tuner/planner.h"

#include <rafter/spmv.h>

typedef struct rf_compiled rf_compiled;

/* Every kernel takes what it reads first, and what it writes second. */
typedef struct rf_conv_pass {
    rf_launch launch;
    rf_gemm product; /* in place of a launch without a kernel */
    bool reads_x, writes_y;
} rf_conv_pass;

enum { RF_SPREAD_SPACE = RF_CONSTANT_COUNT, RF_GATHER_SPACE, RF_CONV_MEMORIES };
enum { RF_MAIN_KERNEL, RF_SPREAD_KERNEL, RF_GATHER_KERNEL, RF_CONV_KERNELS };

typedef struct rf_passes {
    rafter_device *device;
    rf_conv_scheme scheme;
    rf_blocking blocking;
    RF_ARRAY(rf_conv_pass) all;
    rf_memory *memories[RF_CONV_MEMORIES];
    rf_kernel *kernels[RF_CONV_KERNELS];
    rf_planned parts[2];   /* of a block that is not fused, whose passes these are */
    rafter_spmv *matrix;   /* of the weights, over im2col */
    rf_compiled *compiled; /* of constants, but in a trial */
    float taps[RAFTER_MAX_FILTER_SIDE *
               (RAFTER_MAX_FILTER_SIDE + 1)]; /* of a filter, as CUDA's argument */
    bool uses_tf32;
    rafter_conv_summary summary; /* without its choice */
} rf_passes;

rafter_status rf_passes_make(const rf_problem *problem, rf_conv_scheme scheme, rf_module *module,
                             rf_passes **passes);

/* As an rf_operation's. */
rafter_status rf_passes_create(const rf_problem *problem, const rf_configuration *configuration,
                               rf_module *module, void **plan);
void rf_passes_destroy(void *plan);

/* Whether they can take a layer's other weights as they are, with no new plan. */
bool rf_passes_take(const rf_passes *passes, const rf_problem *problem);

/* No run may be queued. */
rafter_status rf_passes_set_weights(rf_passes *passes, const rf_conv_job *job);

void rf_bind_pass(rf_conv_pass *pass, rf_memory *x, rf_memory *y);
void rf_passes_bind(rf_passes *passes, rf_memory *x, rf_memory *y);
rafter_status rf_passes_launch(const rf_passes *passes, rf_queue *queue);

#endif
