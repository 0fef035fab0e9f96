#include "host/cli/photo/photo.h"

#include "host/cli/photo/jpeg.h"
#include "host/cli/photo/magick.h"
#include "host/cli/photo/orientation.h"

#include <string.h>
#include <strings.h>

constexpr int MAX_FILE_BYTES = INT_MAX;
constexpr int LEAST_HEADER_BYTES = 12;

/* Leptonica prints its errors. The first is the cause, and the rest are its callers'. */
static thread_local char first_complaint[200];

static void note_complaint(const char *message) {
    const char *cause = strstr(message, ": ");
    cause = cause ? cause + 2 : message;
    if (!first_complaint[0])
        snprintf(first_complaint, sizeof first_complaint, "%.*s", (int)strcspn(cause, "\n"), cause);
}

void init_photos(void) {
    leptSetStderrHandler(note_complaint);
}

bool has_extension(const char *name, const char *extension) {
    const char *dot = strrchr(name, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

bool has_photo_extension(const char *name) {
    /* The last four cannot be read, but a folder's photos should not be passed over in silence. */
    static const char *const extensions[] = {"jpg",  "jpeg", "jpe",  "jfif", "png",  "webp", "tif",
                                             "tiff", "bmp",  "pnm",  "ppm",  "pgm",  "pbm",  "pam",
                                             "gif",  "jp2",  "heic", "heif", "avif", "jxl"};
    for (size_t i = 0; i < RF_COUNT(extensions); i++)
        if (has_extension(name, extensions[i]))
            return true;
    return false;
}

static const l_uint8 *bytes_of(const photo *opened) {
    return (const l_uint8 *)opened->file.items;
}

rafter_status undecodable(const char *path, const char *cause) {
    return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: truncated, damaged or not a still image (%s)", path,
                   cause);
}

static rafter_status check_size(const char *name, int width, int height) {
    if (RF_MIN(width, height) < 1 || RF_MAX(width, height) > RAFTER_MAX_IMAGE_SIDE ||
        (int64_t)width * height > RAFTER_MAX_IMAGE_PIXELS)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "%s: %dx%d pixels is outside the limits of %d a side and %d megapixels",
                       name, width, height, RAFTER_MAX_IMAGE_SIDE,
                       RAFTER_MAX_IMAGE_PIXELS / 1000000);
    return RAFTER_OK;
}

rafter_status open_photo(const char *path, photo *opened) {
    RF_TRY(rf_read_file(path, MAX_FILE_BYTES, &opened->file));
    if (opened->file.count < LEAST_HEADER_BYTES)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: the file is %s", path,
                       opened->file.count ? "truncated" : "empty");
    if (findFileFormatBuffer(bytes_of(opened), &opened->format) || opened->format == IFF_SPIX)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: not a JPEG, PNG, WebP, TIFF, BMP or PNM image",
                       path);
    first_complaint[0] = '\0';
    if (magick_reads(opened->format)) {
        if (magick_measure(opened))
            return undecodable(path, rf_error());
    } else if (pixReadHeaderMem(bytes_of(opened), opened->file.count, nullptr, &opened->image.width,
                                &opened->image.height, nullptr, nullptr, nullptr)) {
        return undecodable(path, first_complaint);
    }
    return check_size(path, opened->image.width, opened->image.height);
}

/* Many cameras write small faults that libjpeg warns of and reads past, as it does in OpenCV. */
static rafter_status decode_jpeg(const char *path, photo *opened) {
    int warnings = 0;
    opened->pix = pixReadMemJpeg(bytes_of(opened), opened->file.count, 0, 1, &warnings,
                                 L_JPEG_CONTINUE_WITH_BAD_DATA);
    opened->damaged = warnings > 0;
    if ((opened->damaged || !opened->pix) && jpeg_is_cut_short(&opened->file))
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: the JPEG file is truncated", path);
    return RAFTER_OK;
}

static void replace_pix(photo *changed, PIX *pix) {
    pixDestroy(&changed->pix);
    changed->pix = pix;
}

static void describe_pixels(photo *decoded) {
    PIX *pix = decoded->pix;
    decoded->image = (rafter_image){.width = pixGetWidth(pix),
                                    .height = pixGetHeight(pix),
                                    .format = pixGetDepth(pix) == 8 ? RAFTER_GREY : RAFTER_RGBA,
                                    .stride = sizeof(l_uint32) * (size_t)pixGetWpl(pix),
                                    .pixels = pixGetData(pix)};
}

rafter_status decode_photo(const char *path, photo *opened) {
    first_complaint[0] = '\0';
    int orientation = exif_orientation(&opened->file, opened->format);
    if (opened->format == IFF_JFIF_JPEG)
        RF_TRY(decode_jpeg(path, opened));
    else if (!magick_reads(opened->format))
        opened->pix = pixReadMem(bytes_of(opened), opened->file.count);
    else if (magick_decode(opened, &orientation))
        return undecodable(path, rf_error());
    release_file(opened);

    if (opened->pix && pixGetColormap(opened->pix))
        replace_pix(opened, pixRemoveColormap(opened->pix, REMOVE_CMAP_BASED_ON_SRC));
    if (opened->pix && pixGetDepth(opened->pix) != 8 && pixGetDepth(opened->pix) != 32)
        replace_pix(opened, pixConvertTo8(opened->pix, 0));
    if (opened->pix)
        replace_pix(opened, turn_upright(opened->pix, orientation));
    if (!opened->pix)
        return undecodable(path, first_complaint);
    pixEndianByteSwap(opened->pix); /* Leptonica keeps the first byte at the top of each word */
    describe_pixels(opened);
    return RAFTER_OK;
}

rafter_status create_photo(int width, int height, photo *created) {
    RF_TRY(check_size("standard input", width, height));
    created->format = IFF_PNG;
    created->pix = pixCreateNoInit(width, height, 8);
    if (!created->pix)
        return RF_OUT_OF_MEMORY();
    describe_pixels(created);
    return RAFTER_OK;
}

void release_file(photo *decoded) {
    free(decoded->file.items);
    decoded->file = (rf_bytes){};
}

void release_photo(photo *released) {
    release_file(released);
    pixDestroy(&released->pix);
    *released = (photo){};
}
