/* The testbed's calls to the CUDA runtime, which exist only where BENCH_CUDA is 1. */
#ifndef BENCH_CUDA_STREAM_H
#define BENCH_CUDA_STREAM_H

#include "bench/testbed.h"

constexpr int MOST_REPLAYS = 9;

struct CUstream_st *open_stream(int ordinal);
void close_stream(struct CUstream_st *stream);

void *allocate_on_gpu(size_t bytes);
void free_on_gpu(void *address);
void fill_on_gpu(struct CUstream_st *stream, void *address, int byte, size_t bytes);

/* Of one run, from a graph of `burst` runs that is replayed once to warm up, then `replays` times.
 */
double median_replay_seconds(struct CUstream_st *stream, queue_run *run, void *context, int burst,
                             int replays);

#endif
