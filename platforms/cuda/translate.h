#ifndef RF_CUDA_TRANSLATE_H
#define RF_CUDA_TRANSLATE_H

#include <stdint.h>
#include <stdio.h>

/* A source that turns contraction off fails with this, unless RF_UNFUSED is 1. Only the compiler
 * knows whether such a pragma stands under an #if that holds. */
#define RF_WANTS_UNFUSED "this source needs --fmad=false"

/* Writes OpenCL C as the CUDA C++ that cl-kernels/cuda/ makes sense of, line for line. The result
 * has a bit for each argument of the kernel `entry`, which may be null, that it set up as a local
 * one. */
uint32_t rf_cuda_translate(FILE *out, const char *text, const char *entry);

#endif
