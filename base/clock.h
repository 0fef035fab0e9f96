#ifndef RF_CLOCK_H
#define RF_CLOCK_H

#include <time.h>

static inline double rf_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Sorts the samples. */
double rf_median(double *samples, size_t count);

#endif
