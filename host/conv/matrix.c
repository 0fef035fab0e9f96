#include "host/conv/matrix.h"

#include <stdlib.h>

static void write_rows(const rf_layer *l, int32_t *offsets, int32_t *columns, float *values) {
    int32_t count = offsets[0] = 0;
    for (int filter = 0; filter < l->out_channels; offsets[++filter] = count) {
        const float *kernels = l->weights + (size_t)filter * rf_terms(l);
        for (int term = 0; term < rf_terms(l); term++) {
            const float weight =
                kernels[term % l->in_channels * rf_taps(l) + term / l->in_channels];
            if (weight != 0) {
                columns[count] = term;
                values[count++] = weight;
            }
        }
    }
}

rafter_status rf_plan_weight_matrix(rafter_device *device, const rf_conv_job *job, size_t pixels,
                                    rafter_spmv **plan) {
    const rf_layer *l = &job->layer;
    const size_t entries = job->census.non_zeros;
    int32_t *offsets = malloc((l->out_channels + 1 + 2 * entries) * sizeof *offsets);
    if (!offsets)
        return RF_OUT_OF_MEMORY();
    int32_t *columns = offsets + l->out_channels + 1;
    float *values = (float *)(columns + entries);
    write_rows(l, offsets, columns, values);
    const rafter_matrix matrix = {l->out_channels,   rf_terms(l),       (int64_t)entries,
                                  RAFTER_CSR,        RAFTER_INT32,      RAFTER_F32,
                                  {.host = offsets}, {.host = columns}, {.host = values}};
    const rafter_status status =
        rafter_spmv_plan(device, &matrix, &(rafter_spmv_options){.vectors = (int64_t)pixels}, plan);
    free(offsets);
    return status;
}
