/* The peers on a CPU, for one vector. They use as many threads as OpenMP is set to. */
#ifndef BENCH_SPARSE_CPU_PEERS_H
#define BENCH_SPARSE_CPU_PEERS_H

#include "bench/sparse/product.h"

/* The faster of its default structure and that of rsb_tune_spmm. */
peer_time time_librsb(product *p);

/* By rows, with full vectors. */
peer_time time_graphblas(product *p);

/* The fastest of its formats, through OpenMP or on the testbed's OpenCL device. */
peer_time time_viennacl(product *p);

#endif
