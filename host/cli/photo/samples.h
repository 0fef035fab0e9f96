/* Pictures as arrays, with the channels and the depth of their files. One of 16 bits is an array of
 * f32, from 0 to 65535. */
#ifndef RF_SAMPLES_H
#define RF_SAMPLES_H

#include "host/cli/photo/formats.h"
#include "host/cli/photo/photo.h"

bool starts_as_picture(const char *path);

/* Gives it upright, and as H x W if it is grey. The caller frees the values, on failure too.
 * `damaged` is as in `photo`. */
rafter_status load_picture(const char *path, rafter_samples *samples, bool *damaged);

/* The format must be able to hold it. The file appears whole or not at all. */
rafter_status save_picture(const rafter_samples *samples, const picture_format *format,
                           const char *path);

#endif
