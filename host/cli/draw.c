#include "host/cli/draw.h"

#include "host/cli/photo/formats.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <string.h>
#include <zlib.h>

constexpr int PIXELS_PER_LINE_WIDTH = 400;

/* The comment of a JPEG, PNG or TIFF drawing ends with the file's checksum. Editors keep comments,
 * so only that shows that nobody has worked on it since. */
#define SIGNATURE "Boxes drawn by rafter detect, checksum "
constexpr int DIGITS = 8;
constexpr int PNG_CRC_BYTES = 4;

/* Where the comment's digits are, or null; and what they should be. */
static char *find_checksum(char *file, size_t bytes, char digits[DIGITS + 1]) {
    char *comment = memmem(file, bytes, SIGNATURE, strlen(SIGNATURE));
    const size_t before = comment ? (size_t)(comment - file) + strlen(SIGNATURE) : bytes;
    const size_t after = before + DIGITS + PNG_CRC_BYTES;
    if (!comment || before + DIGITS > bytes)
        return nullptr;
    uLong sum = crc32_z(0, (Bytef *)file, before);
    if (after < bytes)
        sum = crc32_z(sum, (Bytef *)file + after, bytes - after);
    snprintf(digits, DIGITS + 1, "%08x", (unsigned)sum);
    return file + before;
}

static void sign(char *file, size_t bytes, int format) {
    char digits[DIGITS + 1];
    char *place = find_checksum(file, bytes, digits);
    if (!place)
        return;
    memcpy(place, digits, DIGITS);
    if (format == IFF_PNG) {
        const size_t chunk = sizeof "tEXtComment" + strlen(SIGNATURE) + DIGITS;
        const uint32_t crc = htonl((uint32_t)crc32_z(0, (Bytef *)place + DIGITS - chunk, chunk));
        memcpy(place + DIGITS, &crc, sizeof crc);
    }
}

static bool is_signed(const rf_bytes *file) {
    char digits[DIGITS + 1];
    const char *place = find_checksum(file->items, file->count, digits);
    return place && memcmp(place, digits, DIGITS) == 0;
}

static rafter_status encode(photo *picture, rafter_boxes boxes, l_uint8 **data, size_t *bytes) {
    pixEndianByteSwap(picture->pix);
    PIX *colour =
        pixGetDepth(picture->pix) == 32 ? pixClone(picture->pix) : pixConvertTo32(picture->pix);
    if (!colour)
        return RF_OUT_OF_MEMORY();
    pixSetSpp(colour, 3); /* what the detector saw, without alpha */
    pixSetText(colour, SIGNATURE "00000000");
    const int width =
        2 + RF_MIN(picture->image.width, picture->image.height) / PIXELS_PER_LINE_WIDTH / 2;
    for (const rafter_box *box = boxes.items; box < boxes.items + boxes.count; box++)
        pixRenderBoxArb(colour, &(BOX){box->x, box->y, box->width, box->height, 1}, width, 0, 255,
                        64);
    const int format = L_FORMAT_IS_TIFF(picture->format) ? IFF_TIFF_ZIP : picture->format;
    const bool failed = format == IFF_JFIF_JPEG
                            ? pixWriteMemJpeg(data, bytes, colour, JPEG_QUALITY, 0)
                            : pixWriteMem(data, bytes, colour, format);
    pixDestroy(&colour);
    if (failed)
        return RF_FAIL(RAFTER_ERROR_FILE, "cannot encode the drawing");
    sign((char *)*data, *bytes, format);
    return RAFTER_OK;
}

static rafter_status check_target(const char *path, const input_list *inputs, const void *drawing,
                                  size_t bytes) {
    struct stat target;
    if (stat(path, &target) != 0)
        return RAFTER_OK;
    if (is_input(inputs, &target))
        return RF_FAIL(RAFTER_ERROR_FILE,
                       "%s: not drawn over, because it is an input; give --draw another folder",
                       path);
    rf_bytes old = {};
    const bool is_drawing =
        S_ISREG(target.st_mode) && !rf_read_file(path, INT_MAX, &old) &&
        (is_signed(&old) || (old.count == bytes && memcmp(old.items, drawing, bytes) == 0));
    free(old.items);
    if (!is_drawing)
        return RF_FAIL(RAFTER_ERROR_FILE,
                       "%s: not drawn over, because it may be a photo; remove it, or give --draw "
                       "another folder",
                       path);
    return RAFTER_OK;
}

rafter_status draw_boxes(const char *folder, const input_list *inputs, const input *source,
                         size_t frame, photo *picture, rafter_boxes boxes) {
    char path[PATH_MAX];
    const int length =
        is_video(source)
            ? snprintf(path, sizeof path, "%s/frame-%06zu.png", folder, frame)
            : snprintf(path, sizeof path, "%s/%s", folder, source->absolute + strlen(inputs->root));
    if (length >= PATH_MAX)
        return RF_FAIL(RAFTER_ERROR_FILE, "%s: the path of its drawing is too long", source->path);
    if (inputs->has_video && !is_video(source) &&
        fnmatch("frame-[0-9]*.png", path + strlen(folder) + 1, FNM_PATHNAME) == 0)
        return RF_FAIL(RAFTER_ERROR_FILE, "%s: not drawn, because a video frame may take that name",
                       path);
    l_uint8 *data = nullptr;
    size_t bytes;
    rafter_status status = encode(picture, boxes, &data, &bytes);
    if (status)
        rf_set_error("%s: %s", path, rf_error());
    if (!status)
        status = check_target(path, inputs, data, bytes);
    if (!status)
        status = rf_replace_file(path, data, bytes);
    lept_free(data);
    return status;
}
