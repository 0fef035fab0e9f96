/* How a PNG, TIFF, BMP or PNM file stores its samples. GraphicsMagick hides that, or guesses it
 * from the pixels. */
#ifndef RF_PHOTO_HEADER_H
#define RF_PHOTO_HEADER_H

#include "host/cli/photo/photo.h"

typedef struct photo_header {
    bool is_grey, has_palette;
    bool is_signed_or_float;
    bool is_premultiplied; /* by its alpha */
    bool is_padded;        /* a fourth byte, if there is one, is no alpha */
} photo_header;

/* Of a photo that is open, and not yet decoded. */
photo_header read_photo_header(const photo *opened);

#endif
