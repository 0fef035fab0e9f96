/* The order in which a compiled stage takes its trees. Any gives the same sum. */
#ifndef RF_ORDER_H
#define RF_ORDER_H

#include "host/cascade/cascade.h"

constexpr int RF_MAX_COMPILED_NODES = 520; /* the deepest that any configuration compiles */

/* Writes the indices of a stage's trees. */
void rf_order_trees(const rafter_cascade *cascade, const rf_stage *stage, size_t *order);

#endif
