#include "host/cli/draw.h"

#include <string.h>

enum { JPEG_QUALITY = 92, PIXELS_PER_LINE_WIDTH = 400 };

/* Stored as a comment by the formats that have one: JPEG, PNG and TIFF. */
static const char signature[] = "Boxes drawn by rafter detect";

static rafter_status encode(photo *picture, rafter_boxes boxes, l_uint8 **data, size_t *bytes) {
    pixEndianByteSwap(picture->pix);
    PIX *colour =
        pixGetDepth(picture->pix) == 32 ? pixClone(picture->pix) : pixConvertTo32(picture->pix);
    if (!colour)
        return RF_OUT_OF_MEMORY();
    pixSetSpp(colour, 3); /* what the detector saw, without alpha */
    pixSetText(colour, signature);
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
    return failed ? RF_FAIL(RAFTER_ERROR_FILE, "cannot encode the drawing") : RAFTER_OK;
}

static rafter_status check_target(const char *path, const input_list *inputs, const void *drawing,
                                  size_t bytes) {
    struct stat target;
    if (stat(path, &target) != 0)
        return RAFTER_OK;
    for (const input *file = inputs->files.items; file < inputs->files.items + inputs->files.count;
         file++)
        if (!is_video(file) && file->device == target.st_dev && file->inode == target.st_ino)
            return RF_FAIL(RAFTER_ERROR_FILE,
                           "%s: not drawn over, because it is an input; give --draw another folder",
                           path);
    rf_bytes old = {0};
    const bool is_drawing = S_ISREG(target.st_mode) && !rf_read_file(path, INT_MAX, &old) &&
                            (memmem(old.items, old.count, signature, strlen(signature)) ||
                             (old.count == bytes && memcmp(old.items, drawing, bytes) == 0));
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
    l_uint8 *data = NULL;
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
