#include "host/cli/photo/samples.h"

#include "host/cli/photo/magick.h"
#include "host/cli/photo/orientation.h"

bool starts_as_picture(const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    int format;
    const bool is_known = findFileFormatStream(file, &format) == 0;
    fclose(file);
    return is_known;
}

static rafter_status copy_samples(const photo *decoded, rafter_samples *samples) {
    const rafter_image *image = &decoded->image;
    const int step = image->format == RAFTER_GREY ? 1 : 4;
    const int channels = step == 1 ? 1 : pixGetSpp(decoded->pix) == 4 ? 4 : 3;
    uint8_t *to = malloc((size_t)image->height * image->width * channels);
    if (!to)
        return RF_OUT_OF_MEMORY();
    *samples = (rafter_samples){picture_shape(image->height, image->width, channels),
                                RAFTER_SAMPLE_U8, to};
    for (int y = 0; y < image->height; y++) {
        const uint8_t *from = (const uint8_t *)image->pixels + y * image->stride;
        for (int x = 0; x < image->width; x++)
            for (int c = 0; c < channels; c++)
                *to++ = from[x * step + c];
    }
    return RAFTER_OK;
}

static rafter_status decode_samples(const char *path, photo *opened, rafter_samples *samples) {
    RF_TRY(open_photo(path, opened));
    if (!magick_reads(opened->format)) {
        RF_TRY(decode_photo(path, opened));
        return copy_samples(opened, samples);
    }
    const rafter_status status =
        magick_decode_samples(opened, exif_orientation(&opened->file, opened->format), samples);
    if (status == RAFTER_ERROR_FORMAT)
        return undecodable(path, rf_error());
    return status ? RF_FAIL(status, "%s: %s", path, rf_error()) : RAFTER_OK;
}

rafter_status load_picture(const char *path, rafter_samples *samples, bool *damaged) {
    photo opened = {};
    const rafter_status status = decode_samples(path, &opened, samples);
    *damaged = opened.damaged;
    release_photo(&opened);
    return status;
}

rafter_status save_picture(const rafter_samples *samples, const picture_format *format,
                           const char *path) {
    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    const rafter_status status = magick_encode(samples, format, draft.out);
    if (!status)
        return rf_draft_publish(&draft, path);
    if (!rf_draft_close(&draft))
        free(draft.text);
    return RF_FAIL(status, "%s: cannot encode the picture (%s)", path, rf_error());
}
