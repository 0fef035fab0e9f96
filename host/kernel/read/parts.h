/* The parts of a spec, in the order in which they are read: each may use the names of those before.
 */
#ifndef RF_PARTS_H
#define RF_PARTS_H

#include "host/kernel/read/fields.h"

/* `described` is the KernelSpecification, and `space` the ConfigurationSpace. */
rafter_status rf_read_sizes(rafter_kernel *kernel, rf_field described);
rafter_status rf_read_space(rafter_kernel *kernel, rf_field space);
rafter_status rf_read_launches(rafter_kernel *kernel, rf_field described);
rafter_status rf_read_sources(rafter_kernel *kernel, rf_field described,
                              const rf_spec_origin *origin);
rafter_status rf_read_arguments(rafter_kernel *kernel, rf_field described);

#endif
