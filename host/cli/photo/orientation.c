#include "host/cli/photo/orientation.h"

#include "host/cli/photo/jpeg.h"

#include <libexif/exif-data.h>
#include <libexif/exif-utils.h>
#include <string.h>

static const unsigned char exif_header[] = {'E', 'x', 'i', 'f', 0, 0};

static int read_orientation(const unsigned char *data, size_t bytes) {
    ExifData *exif = exif_data_new_from_data(data, (unsigned)bytes);
    const ExifEntry *entry =
        exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    const int orientation = entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2
                                ? exif_get_short(entry->data, exif_data_get_byte_order(exif))
                                : 1;
    exif_data_unref(exif);
    return orientation;
}

/* libexif wants JPEG's header, which the other formats' chunks usually leave out. */
static int read_chunk(const unsigned char *chunk, size_t bytes) {
    unsigned char block[1 << 16];
    const bool has_header =
        bytes >= sizeof exif_header && !memcmp(chunk, exif_header, sizeof exif_header);
    const size_t start = has_header ? 0 : sizeof exif_header;
    bytes = RF_MIN(bytes, sizeof block - start);
    memcpy(block, exif_header, start);
    memcpy(block + start, chunk, bytes);
    return read_orientation(block, start + bytes);
}

int exif_orientation(const rf_bytes *file, int format) {
    const unsigned char *data = (const unsigned char *)file->items;
    if (format == IFF_JFIF_JPEG) {
        const size_t start = jpeg_exif_start(file);
        return read_chunk(data + start, file->count - start);
    }
    if (format != IFF_PNG && format != IFF_WEBP)
        return 1;
    /* A PNG chunk is a length, a name, data and a checksum; a WebP one, a name, a length and data.
     */
    const bool is_png = format == IFF_PNG;
    for (size_t at = is_png ? 8 : 12; at + 8 <= file->count;) {
        const size_t length = is_png ? exif_get_long(data + at, EXIF_BYTE_ORDER_MOTOROLA)
                                     : exif_get_long(data + at + 4, EXIF_BYTE_ORDER_INTEL);
        if (is_png ? !memcmp(data + at + 4, "eXIf", 4) : !memcmp(data + at, "EXIF", 4))
            return read_chunk(data + at + 8, RF_MIN(length, file->count - at - 8));
        at += 8 + length + (is_png ? 4 : length % 2);
    }
    return 1;
}

PIX *turn_upright(PIX *pix, int orientation) {
    static const struct {
        bool mirrored;
        int clockwise_quarters; /* after the mirroring */
    } undo[] = {{false, 0}, {true, 0},  {false, 2}, {true, 2},
                {true, 3},  {false, 1}, {true, 1},  {false, 3}};
    if (orientation < 1 || orientation > 8)
        return pixClone(pix);
    if (undo[orientation - 1].mirrored)
        pixFlipLR(pix, pix);
    const int quarters = undo[orientation - 1].clockwise_quarters;
    return quarters ? pixRotateOrth(pix, quarters) : pixClone(pix);
}
