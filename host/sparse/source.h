/* The source of a product's kernels. It depends on the configuration, the type, whether rows are
 * split and whether values change, so that one build serves many matrices. */
#ifndef RF_SPARSE_SOURCE_H
#define RF_SPARSE_SOURCE_H

#include "tuner/problem.h"

rafter_status rf_write_product_source(const rf_problem *problem,
                                      const rf_configuration *configuration, rf_source *source);

#endif
