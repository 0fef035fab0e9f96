/* The sparse products on a CPU, beside librsb, SuiteSparse:GraphBLAS and ViennaCL. See --help. */
#include "bench/check.h"
#include "bench/sparse/cpu_peers.h"
#include "bench/sparse/suites.h"

#include <omp.h>

static const peer peers[] = {{"librsb", time_librsb, .is_rival = true},
                             {"GraphBLAS", time_graphblas, .is_rival = true},
                             {"ViennaCL", .time = time_viennacl},
                             {}};

int main(int argc, char **argv) {
    const request r = parse_request(argc, argv);
    testbed bed = open_testbed(r.device ? r.device : "cpu");
    const rafter_device_info *info = rafter_device_describe(bed.device);
    if (info->type != RAFTER_DEVICE_CPU)
        GIVE_UP("%s is no CPU", info->name);
    omp_set_num_threads(info->compute_units);
    const int status = run_suite(&r, &bed, peers);
    close_testbed(&bed);
    return status;
}
