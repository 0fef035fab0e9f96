/* From kernel files to a module: assembling source, the disk cache, and background builds. */
#ifndef RF_PROGRAM_H
#define RF_PROGRAM_H

#include "platforms/device.h"

#include <stdio.h>

/* Writes an embedded file of cl-kernels/, so that compiler messages give its name and lines. */
void rf_include_kernel(FILE *source, const char *name);

typedef struct rf_macro {
    const char *name;
    int value;
} rf_macro;

/* Each replaces any earlier one of its name. */
void rf_define_macros(FILE *source, const rf_macro *macros, size_t count);

/* Writes prelude.cl, real.cl and the macros that they and teams.cl take from the host. */
void rf_include_reals(FILE *source, const rafter_device *device, rafter_arithmetic type);

/* Loads the module from the cache, or builds it and saves it there.
 * A cache that is missing, damaged or read-only costs time and nothing else. */
rafter_status rf_program_obtain(rafter_device *device, const rf_source *source, rf_module **module);

/* The same, but saving nothing, for a module that may never be used again. */
rafter_status rf_program_try(rafter_device *device, const rf_source *source, rf_module **module);

/* RAFTER_ERROR_UNSUPPORTED if the built kernel refuses such groups; the caller destroys it then
 * too. `limit`, if not null, gets the largest that it takes. */
rafter_status rf_kernel_for_group(const rafter_device *device, rf_module *module, const char *name,
                                  size_t group, rf_kernel **kernel, size_t *limit);

typedef struct rf_build rf_build;

/* rf_program_try on a thread of its own. `source` must last until rf_build_finish. */
rafter_status rf_build_start(rafter_device *device, const rf_source *source, rf_build **build);

/* Waits for the build, and frees it. */
rafter_status rf_build_finish(rf_build *build, rf_module **module);

#endif
