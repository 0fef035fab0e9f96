/* Rewriting the PTX of a template, whose terms are tagged as markers.h says. */
#ifndef RF_CUDA_PTX_H
#define RF_CUDA_PTX_H

#include "base/file.h"

#include <stdint.h>

/* Gives each term its value, and leaves out those whose value is zero. The assembler then drops the
 * loads that only they needed. RAFTER_ERROR_UNSUPPORTED if a term has none of the `count` markers.
 */
rafter_status rf_ptx_specialise(const char *ptx, const float *values, size_t count, FILE *out);

/* Keeps the markers, in terms that cubin.h can remove, and adds each one's terms to `uses`. */
rafter_status rf_ptx_mark(const char *ptx, uint32_t *uses, size_t count, FILE *out);

#endif
