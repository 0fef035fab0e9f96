/* A layer's weights as a sparse matrix, for the sparse product over im2col. */
#ifndef RF_CONV_MATRIX_H
#define RF_CONV_MATRIX_H

#include "host/conv/job.h"

#include <rafter/spmv.h>

/* Its columns are the terms of patches.cl, and x has a column for each of so many pixels. */
rafter_status rf_plan_weight_matrix(rafter_device *device, const rf_conv_job *job, size_t pixels,
                                    rafter_spmv **plan);

#endif
