/* The sparse products on any device, beside cuSPARSE where that is CUDA's. See --help. */
#include "bench/sparse/cusparse_peer.h"
#include "bench/sparse/suites.h"

static const peer no_peers[1];
static const peer cuda_peers[] = {
#if BENCH_CUDA
    {"cuSPARSE CSR", time_cusparse_csr, .is_rival = true, .takes_vectors = true},
    {"SELL", .time = time_cusparse_sell},
    {"BSR", .time = time_cusparse_bsr},
#endif
    {}};

int main(int argc, char **argv) {
    const request r = parse_request(argc, argv);
    testbed bed = open_testbed(r.device);
    const int status = run_suite(&r, &bed, bed.stream ? cuda_peers : no_peers);
    close_testbed(&bed);
    return status;
}
