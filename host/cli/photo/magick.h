/* PNG, TIFF, BMP and PNM, through GraphicsMagick. Leptonica refuses or misreads common forms of
 * each: grey with a transparent level, tiles and planes, bit fields and run lengths, and 16-bit
 * grey. GraphicsMagick also writes every format, as Leptonica has no 16-bit colour. */
#ifndef RF_MAGICK_H
#define RF_MAGICK_H

#include "host/cli/photo/formats.h"
#include "host/cli/photo/photo.h"

bool magick_reads(int format);

/* These fill in what open_photo and decode_photo do; a failure's message is only its cause. */
rafter_status magick_measure(photo *opened);
rafter_status magick_decode(photo *opened, int *orientation);

/* The same for load_picture and save_picture. A TIFF has its own `orientation`. */
rafter_status magick_decode_samples(photo *opened, int orientation, rafter_samples *samples);
rafter_status magick_encode(const rafter_samples *samples, const picture_format *format, FILE *out);

#endif
