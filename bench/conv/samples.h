/* Random data, and the sampling of results. */
#ifndef BENCH_CONV_SAMPLES_H
#define BENCH_CONV_SAMPLES_H

#include <stddef.h>
#include <stdint.h>

constexpr int SAMPLES = 1000; /* of each output */

/* Of an error, over the sum of the terms' magnitudes. Peers do not make Rafter's promise. */
#define TOLERANCE 1e-5
#define PEER_TOLERANCE 1e-4

/* Between -1 and 1. */
float *random_floats(size_t count, uint64_t seed);

/* Whether none is left over from spoil(), or NaN. */
bool are_all_written(const float *values, size_t count);

/* A random index below `count`; often the first or the last, where mistakes are likeliest. */
int biased_to_ends(uint64_t *seed, int count);

#endif
