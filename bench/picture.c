#include "bench/picture.h"

#include "host/cli/photo/photo.h"

#include <string.h>

rafter_image load_picture(const char *spec, rafter_pixel_format format) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", spec);
    char *size = strrchr(path, '@');
    if (size)
        *size++ = '\0';
    photo file = {};
    check(open_photo(path, &file));
    check(decode_photo(path, &file));
    pixEndianByteSwap(file.pix);
    const int width = size ? (int)strtol(size, &size, 10) : file.image.width;
    const int height = size ? (int)strtol(size + 1, nullptr, 10) : file.image.height;
    PIX *sized = pixScaleGeneral(file.pix, (float)width / (float)file.image.width,
                                 (float)height / (float)file.image.height, 0, 0);
    PIX *pix = format == RAFTER_GREY ? pixConvertTo8(sized, 0) : pixConvertTo32(sized);

    rafter_image image = {.width = pixGetWidth(pix), .height = pixGetHeight(pix), .format = format};
    const int channels = format == RAFTER_GREY ? 1 : 3;
    unsigned char *next = malloc((size_t)image.width * image.height * channels);
    image.pixels = next;
    for (int i = 0; i < image.width * image.height; i++) {
        l_uint32 pixel;
        pixGetPixel(pix, i % image.width, i / image.width, &pixel);
        for (int c = 0; c < channels; c++)
            *next++ = (unsigned char)(channels == 1 ? pixel : pixel >> (L_BLUE_SHIFT + 8 * c));
    }
    pixDestroy(&pix);
    pixDestroy(&sized);
    release_photo(&file);
    return image;
}
