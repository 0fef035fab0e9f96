/* Pictures for the benchmarks and tests. Any failure ends the program. */
#ifndef BENCH_PICTURE_H
#define BENCH_PICTURE_H

#include "bench/check.h"

#include <rafter/rafter.h>

/* "PATH" or "PATH@WxH", which resizes it. Grey or BGR, as `format` says; the caller frees the
 * pixels. */
rafter_image load_picture(const char *spec, rafter_pixel_format format);

#endif
