/* PNG, TIFF, BMP and PNM, through GraphicsMagick. Leptonica refuses or misreads common forms of
 * each: grey with a transparent level, tiles and planes, bit fields and run lengths, and 16-bit
 * grey. */
#ifndef RF_MAGICK_H
#define RF_MAGICK_H

#include "host/cli/photo/photo.h"

bool magick_reads(int format);

/* These fill in what open_photo and decode_photo do; a failure's message is only its cause. */
rafter_status magick_measure(photo *opened);
rafter_status magick_decode(photo *opened, int *orientation);

#endif
