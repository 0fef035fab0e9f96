#include "host/cli/photo/header.h"

#include <libexif/exif-utils.h>
#include <string.h>

constexpr int PNG_COLOUR_TYPE_AT = 25;
constexpr int PNG_HAS_PALETTE = 1;
constexpr int PNG_HAS_COLOUR = 2;
constexpr int BMP_HEADER_SIZE_AT = 14;
constexpr int BMP_SIZE_WITH_ALPHA_MASK = 56;
constexpr int BMP_BITS_AT = 28;
constexpr int TIFF_ENTRY_BYTES = 12;
constexpr int PHOTOMETRIC_TAG = 262;
constexpr int EXTRA_SAMPLES_TAG = 338;
constexpr int SAMPLE_FORMAT_TAG = 339;
constexpr int MIN_IS_BLACK = 1;
constexpr int PALETTE = 3;
constexpr int ASSOCIATED_ALPHA = 1;
constexpr int SIGNED_SAMPLES = 2;
constexpr int FLOAT_SAMPLES = 3;

/* Gives 0 past the file's end. */
static unsigned char byte_at(const rf_bytes *file, size_t at) {
    return at < file->count ? (unsigned char)file->items[at] : 0;
}

/* The same for 2 or 4 bytes, in a TIFF file's order. */
static size_t number_at(const rf_bytes *file, size_t at, size_t bytes) {
    if (at + bytes > file->count)
        return 0;
    const unsigned char *place = (const unsigned char *)file->items + at;
    const ExifByteOrder order =
        file->items[0] == 'I' ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA;
    return bytes == 2 ? exif_get_short(place, order) : exif_get_long(place, order);
}

/* The first of its 16-bit values on the first page, or 0. An entry is a tag, a type, a count, and
 * the values or, if they take over 4 bytes, their place. */
static size_t tiff_tag(const rf_bytes *file, size_t tag) {
    const size_t directory = number_at(file, 4, 4);
    for (size_t i = 0; i < number_at(file, directory, 2); i++) {
        const size_t entry = directory + 2 + i * TIFF_ENTRY_BYTES;
        if (number_at(file, entry, 2) != tag)
            continue;
        const bool is_inside = number_at(file, entry + 4, 4) <= 2;
        return number_at(file, is_inside ? entry + 8 : number_at(file, entry + 8, 4), 2);
    }
    return 0;
}

photo_header read_photo_header(const photo *opened) {
    const rf_bytes *file = &opened->file;
    if (opened->format == IFF_PNG) {
        const int type = byte_at(file, PNG_COLOUR_TYPE_AT);
        return (photo_header){.is_grey = !(type & PNG_HAS_COLOUR),
                              .has_palette = type & PNG_HAS_PALETTE};
    }
    if (opened->format == IFF_BMP)
        return (photo_header){.has_palette = byte_at(file, BMP_BITS_AT) <= 8,
                              .is_padded =
                                  byte_at(file, BMP_HEADER_SIZE_AT) < BMP_SIZE_WITH_ALPHA_MASK};
    if (opened->format == IFF_PNM) {
        const char *end = byte_at(file, 1) == '7' ? strstr(file->items, "ENDHDR") : nullptr;
        const char *grey = end ? strstr(file->items, "GRAYSCALE") : nullptr;
        return (photo_header){.is_grey = strchr("1245", file->items[1]) || (grey && grey < end)};
    }
    const size_t photometric = tiff_tag(file, PHOTOMETRIC_TAG);
    const size_t format = tiff_tag(file, SAMPLE_FORMAT_TAG);
    return (photo_header){.is_grey = photometric <= MIN_IS_BLACK,
                          .has_palette = photometric == PALETTE,
                          .is_signed_or_float = format == SIGNED_SAMPLES || format == FLOAT_SAMPLES,
                          .is_premultiplied =
                              tiff_tag(file, EXTRA_SAMPLES_TAG) == ASSOCIATED_ALPHA};
}
