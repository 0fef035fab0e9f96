/* Seeded random numbers that are the same on every machine. Any state is a good seed. */
#ifndef RF_RANDOM_H
#define RF_RANDOM_H

#include <stddef.h>
#include <stdint.h>

/* Steele, Lea and Flood's SplitMix64. */
static inline uint64_t rf_random(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline size_t rf_random_below(uint64_t *state, size_t limit) {
    return (size_t)(rf_random(state) % limit);
}

/* In [0, 1). */
static inline double rf_random_fraction(uint64_t *state) {
    return (double)(rf_random(state) >> 11) * 0x1p-53;
}

#endif
