/* A cascade on a device in one configuration: the detect operation's plan. */
#ifndef RF_SCANNER_H
#define RF_SCANNER_H

#include "host/cascade/layout.h"
#include "host/cascade/scores.h"
#include "tuner/problem.h"

typedef struct rf_scanner {
    rafter_device *device; /* borrowed, as is the module */
    rf_module *module;
    rf_memory *model;
    rf_layout layout;
    rf_scores scores;
    rafter_size window;
    size_t stage_count;
} rf_scanner;

/* Its plans are scanners. It borrows the cascade. */
rf_problem rf_detect_problem(rafter_device *device, const rafter_cascade *cascade);

typedef struct rf_kernels {
    rf_kernel *make_grey, *scan, *finish;
    rf_kernel *link_hits; /* null on a CPU */
    size_t grey_group, link_group;
} rf_kernels;

/* One thread's own handles. The caller releases them, on failure too. */
rafter_status rf_kernels_create(const rf_scanner *scanner, rf_kernels *kernels);
void rf_kernels_release(const rf_scanner *scanner, rf_kernels *kernels);

#endif
