/* One product y = A·x on a testbed, and Rafter's time for it. */
#ifndef BENCH_SPARSE_PRODUCT_H
#define BENCH_SPARSE_PRODUCT_H

#include "bench/sparse/reference.h"
#include "bench/testbed.h"

#include <rafter/spmv.h>

typedef struct product {
    const testbed *bed;
    struct reference reference; /* which has the matrix, the type and the number of vectors */
    device_array offsets, indices, values, x, y;
    void *result; /* room for y on the host */
    int failures; /* wrong results so far, each of which was reported */
} product;

product open_product(const testbed *bed, const host_matrix *matrix, rafter_arithmetic type,
                     size_t vectors);
void close_product(product *p);

/* Whether `y` is right; if not, that counts as a failure. null stands for the device's y. */
bool verify(product *p, const void *y, const char *maker);

/* From CSR on the device. `settings` may be null. */
rafter_status plan_product(const product *p, const char *settings, rafter_spmv **plan);

/* The median seconds of a run, whose result is then verified. */
double time_plan(product *p, rafter_spmv *plan);

/* A peer's time at its best setting; 0 where it does not apply. */
typedef struct peer_time {
    double seconds;
    char setting[RAFTER_NAME_SIZE];
} peer_time;

void keep_faster(peer_time *best, double seconds, const char *setting);

typedef struct peer {
    const char *name;
    peer_time (*time)(product *p);
    bool is_rival;      /* ratios are to the fastest of these; the others are only shown */
    bool takes_vectors; /* more than one */
} peer;

#endif
