/* cuSPARSE at its best, on a testbed with a stream. A variant that it refuses is left out. */
#ifndef BENCH_SPARSE_CUSPARSE_PEER_H
#define BENCH_SPARSE_CUSPARSE_PEER_H

#include "bench/sparse/product.h"

/* The fastest algorithm after its preprocessing; with many vectors, in the faster of their two
 * layouts. */
peer_time time_cusparse_csr(product *p);

/* These two take one vector. */
peer_time time_cusparse_sell(product *p);
peer_time time_cusparse_bsr(product *p);

#endif
