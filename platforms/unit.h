/* What a compute unit holds, for the performance model. */
#ifndef RF_UNIT_H
#define RF_UNIT_H

#include "platforms/backend.h"

/* `capability` is 90 for compute capability 9.0. */
rf_unit rf_nvidia_unit(int capability);

rf_unit rf_typical_unit(const rafter_device_info *device);

#endif
