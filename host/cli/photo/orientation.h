/* EXIF orientation. Leptonica applies a TIFF's own, and no other. */
#ifndef RF_ORIENTATION_H
#define RF_ORIENTATION_H

#include "base/file.h"

#include <leptonica/allheaders.h>

/* From 1 (upright, also where the file gives none) to 8, for a JPEG, PNG or WebP file. */
int exif_orientation(const rf_bytes *file, int format);

/* A new reference, or NULL. `pix` may be changed. */
PIX *turn_upright(PIX *pix, int orientation);

#endif
