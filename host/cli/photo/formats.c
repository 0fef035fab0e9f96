#include "host/cli/photo/formats.h"

#include "host/cli/photo/photo.h"

constexpr int LONGEST_JPEG_SIDE = 65500;
constexpr int LONGEST_WEBP_SIDE = 16383;

static const picture_format formats[] = {
    {"png", "PNG", true, true, true, RAFTER_MAX_IMAGE_SIDE},
    {"tif", "TIFF", true, true, true, RAFTER_MAX_IMAGE_SIDE},
    {"tiff", "TIFF", true, true, true, RAFTER_MAX_IMAGE_SIDE},
    {"jpg", "JPEG", true, false, false, LONGEST_JPEG_SIDE},
    {"jpeg", "JPEG", true, false, false, LONGEST_JPEG_SIDE},
    {"webp", "WEBP", true, true, false, LONGEST_WEBP_SIDE},
    {"bmp", "BMP3", true, false, false, RAFTER_MAX_IMAGE_SIDE},
    {"pgm", "PGM", false, false, true, RAFTER_MAX_IMAGE_SIDE},
    {"ppm", "PPM", true, false, true, RAFTER_MAX_IMAGE_SIDE},
    {"pnm", "PNM", true, false, true, RAFTER_MAX_IMAGE_SIDE},
};

const picture_format *find_picture_format(const char *name) {
    for (size_t i = 0; i < RF_COUNT(formats); i++)
        if (has_extension(name, formats[i].extension))
            return &formats[i];
    return nullptr;
}

const char *find_misfit(const picture_format *format, const rafter_shape *shape) {
    const int64_t channels = channel_count(shape);
    if (channels % 2 == 0 && !format->holds_alpha)
        return "cannot hold alpha";
    if (channels > 2 && !format->holds_colour)
        return "cannot hold colour";
    if (RF_MAX(shape->sizes[0], shape->sizes[1]) > format->longest_side)
        return "cannot have so long a side";
    return nullptr;
}
