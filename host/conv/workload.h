/* Trials of convolutions and filters. */
#ifndef RF_CONV_WORKLOAD_H
#define RF_CONV_WORKLOAD_H

#include "host/conv/job.h"
#include "tuner/trial/trial.h"
#include "tuner/trial/workload.h"

extern const rf_workload rf_conv_workload;

/* The caller frees task->data. */
rafter_status rf_write_conv_task(const rf_conv_job *job, rf_task *task);

#endif
