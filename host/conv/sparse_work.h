/* The work of the direct sparse kernels. Each completes what rf_work_of has begun. */
#ifndef RF_CONV_SPARSE_WORK_H
#define RF_CONV_SPARSE_WORK_H

#include "host/conv/work.h"

void rf_sparse_work(rf_work *work, const rf_problem *problem, const rf_conv_scheme *scheme,
                    const rf_blocking *blocking);
void rf_simd_lists_work(rf_work *work, const rf_conv_job *job, const rf_conv_scheme *scheme,
                        const rf_blocking *blocking);

#endif
