/* The formats in which pictures are written, and what each can hold. */
#ifndef RF_FORMATS_H
#define RF_FORMATS_H

#include <rafter/files.h>

#define PICTURE_EXTENSIONS ".png, .tif, .jpg, .webp, .bmp, .pgm, .ppm or .pnm"

constexpr int JPEG_QUALITY = 92;

typedef struct picture_format {
    const char *extension;
    const char *coder; /* GraphicsMagick's */
    bool holds_colour, holds_alpha, holds_16_bits;
    int longest_side;
} picture_format;

/* By the name's extension; null if that is of none. */
const picture_format *find_picture_format(const char *name);

/* Why the format cannot hold a picture of this shape, as in "cannot hold alpha"; or null. */
const char *find_misfit(const picture_format *format, const rafter_shape *shape);

/* Of a picture of H x W, or H x W x C. With 1 to 4 it is grey, grey and alpha, RGB, or RGBA. */
static inline int64_t channel_count(const rafter_shape *shape) {
    return shape->dimensions == 3 ? shape->sizes[2] : 1;
}

static inline rafter_shape picture_shape(int64_t height, int64_t width, int channels) {
    return (rafter_shape){channels == 1 ? 2 : 3, {height, width, channels}};
}

#endif
