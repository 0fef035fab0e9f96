/* Loops on all cores. No thread outlives its loop, so none disturbs a measurement. */
#ifndef BENCH_SPARSE_THREADS_H
#define BENCH_SPARSE_THREADS_H

#include <stddef.h>

int core_count(void);

/* Covers [0, count) with calls for ranges of at most `chunk`, in any order. */
void in_parallel(size_t count, size_t chunk, void (*work)(void *context, size_t first, size_t end),
                 void *context);

#endif
