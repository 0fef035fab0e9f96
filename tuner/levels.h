/* What compiling constants into a kernel costs the host, at each level. */
#ifndef RF_LEVELS_H
#define RF_LEVELS_H

#include "platforms/device.h"

#include <rafter/constants.h>

constexpr int RF_MANY_RUNS = 1000000;

typedef struct rf_code_size {
    double terms;      /* with a constant each */
    double statements; /* that the compiler sees of them */
} rf_code_size;

typedef struct rf_level_choice {
    rafter_level level;
    double seconds; /* of its builds and updates, for each run; infinite with RAFTER_LEVEL_NONE */
} rf_level_choice;

rafter_status rf_check_constant_options(const rafter_constant_options *options);

/* Of those that the options and the device allow. It repays where a run gains more than `seconds`.
 */
rf_level_choice rf_cheapest_level(const rafter_device *device,
                                  const rafter_constant_options *options, rf_code_size size);

#endif
