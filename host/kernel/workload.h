/* A user's kernel in a worker process. */
#ifndef RF_KERNEL_WORKLOAD_H
#define RF_KERNEL_WORKLOAD_H

#include "host/kernel/spec.h"
#include "tuner/trial/trial.h"
#include "tuner/trial/workload.h"

/* The caller frees task->data. */
rafter_status rf_kernel_task(const rf_problem *problem, rf_task *task);

extern const rf_workload rf_kernel_workload;

#endif
