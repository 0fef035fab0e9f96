/* The program that trials run in: see tuner/trial/process.h. */
#include "host/cascade/workload.h"
#include "host/conv/workload.h"
#include "host/kernel/workload.h"
#include "host/sparse/workload.h"

static const rf_workload *const workloads[] = {&rf_conv_workload, &rf_detect_workload,
                                               &rf_kernel_workload, &rf_sparse_workload};

int main(int argc, char **argv) {
    return rf_serve(argc, argv, workloads, RF_COUNT(workloads));
}
