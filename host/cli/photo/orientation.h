/* EXIF orientation, which no decoder applies by itself. */
#ifndef RF_ORIENTATION_H
#define RF_ORIENTATION_H

#include "base/file.h"

#include <leptonica/allheaders.h>

/* The tag of a JPEG, PNG or WebP file; 1, for upright, where there is none. */
int exif_orientation(const rf_bytes *file, int format);

/* A new reference, or null. `pix` may be changed. */
PIX *turn_upright(PIX *pix, int orientation);

#endif
