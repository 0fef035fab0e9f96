/* The algorithms of the sparse products, as the tuner sees them. */
#ifndef RF_SPARSE_ALGORITHMS_H
#define RF_SPARSE_ALGORITHMS_H

#include "host/sparse/scheme.h"

extern const rf_algorithm rf_sparse_algorithms[RF_METHOD_COUNT]; /* by rf_method */

rf_scheme rf_scheme_of(const rf_configuration *configuration);
rf_configuration rf_configuration_of(rf_scheme scheme);

#endif
