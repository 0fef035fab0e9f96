/* Patching values into the machine code of a template that went through rf_ptx_mark. */
#ifndef RF_CUDA_CUBIN_H
#define RF_CUDA_CUBIN_H

#include "base/array.h"

#include <stdint.h>

/* A stretch of instructions that has markers. Offsets are in the cubin. */
typedef struct rf_stretch {
    size_t offset, count;
    unsigned counted_fences;
    bool can_shorten;
} rf_stretch;

/* Starts zeroed, and ends with rf_cubin_map_release, after a failure too. */
typedef struct rf_cubin_map {
    RF_ARRAY(rf_stretch) stretches;
    RF_ARRAY(bool) flags; /* room for one with each instruction of a function */
    size_t constants;
} rf_cubin_map;

/* The cubin is for RF_PATCHED_CAPABILITY, and aligned. RAFTER_ERROR_UNSUPPORTED unless each marker
 * is in as many terms as `uses` says, which it counts down. */
rafter_status rf_cubin_map_make(rf_cubin_map *map, const char *cubin, uint32_t *uses, size_t count);
void rf_cubin_map_release(rf_cubin_map *map);

/* In a fresh copy of that cubin. */
void rf_cubin_patch(rf_cubin_map *map, char *cubin, const float *values);

#endif
