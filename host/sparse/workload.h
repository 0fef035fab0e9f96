/* A sparse product in a worker process. */
#ifndef RF_SPARSE_WORKLOAD_H
#define RF_SPARSE_WORKLOAD_H

#include "host/sparse/job.h"
#include "tuner/trial/trial.h"
#include "tuner/trial/workload.h"

/* The job's matrix, and the reference's product with it. The caller frees task->data. */
rafter_status rf_write_sparse_task(const rf_sparse_job *job, rf_task *task);

extern const rf_workload rf_sparse_workload;

#endif
