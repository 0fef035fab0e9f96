/* A kernel that is compiled once with markers for its constants, and specialised many times. */
#ifndef RF_CUDA_TEMPLATE_H
#define RF_CUDA_TEMPLATE_H

#include "platforms/cuda/cubin.h"
#include "platforms/device.h"

#include <rafter/constants.h>

/* Starts zeroed, and ends with rf_template_release, after a failure too. */
typedef struct rf_template {
    rafter_device *device; /* borrowed */
    size_t count;          /* of constants */
    int max_registers;
    rf_bytes compiled;  /* packed, with PTX as its code */
    rf_bytes assembled; /* with the markers in place, and: */
    rf_cubin_map map;
} rf_template;

rafter_level rf_highest_level(const rafter_device *device);

/* Each step but a patch goes through the program cache. RAFTER_ERROR_UNSUPPORTED means that the
 * compiler left the markers in no state for that level. */
rafter_status rf_template_compile(rf_template *t, rafter_device *device, rf_source source,
                                  size_t count);
rafter_status rf_template_rewrite(const rf_template *t, const float *values, rf_module **module);
rafter_status rf_template_assemble(rf_template *t); /* once, before the first patch */
rafter_status rf_template_patch(rf_template *t, const float *values, rf_module **module);

void rf_template_release(rf_template *t);

#endif
