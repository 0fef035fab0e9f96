#include "host/cli/photo/magick.h"

#include "host/cli/photo/header.h"

#include <magick/api.h>
#include <math.h>
#include <pthread.h>
#include <string.h>

#define PLAIN_ALPHA "tiff:alpha=unassociated"

bool magick_reads(int format) {
    return L_FORMAT_IS_TIFF(format) || format == IFF_PNG || format == IFF_BMP || format == IFF_PNM;
}

static void initialise(void) {
    InitializeMagickEx(nullptr, MAGICK_OPT_NO_SIGNAL_HANDER, nullptr);
    SetMagickResourceLimit(ThreadsResource, 1); /* the cores are already busy with other photos */
}

static ImageInfo *create_info(void) {
    static pthread_once_t initialised = PTHREAD_ONCE_INIT;
    pthread_once(&initialised, initialise);
    return CloneImageInfo(nullptr);
}

/* `options` are GraphicsMagick's definitions, or null. */
static rafter_status read_first_page(const photo *opened, bool header_only, const char *options,
                                     Image **image) {
    ImageInfo *info = create_info();
    info->subrange = 1;
    ExceptionInfo problem;
    GetExceptionInfo(&problem);
    if (options)
        AddDefinitions(info, options, &problem);
    *image = (header_only ? PingBlob : BlobToImage)(info, opened->file.items, opened->file.count,
                                                    &problem);
    rafter_status status = RAFTER_OK;
    if (!*image || problem.severity >= ErrorException ||
        (*image)->exception.severity >= ErrorException) {
        const char *cause = problem.reason ? problem.reason
                            : *image       ? (*image)->exception.reason
                                           : nullptr;
        status = RF_FAIL(RAFTER_ERROR_FORMAT, "%s", cause ? cause : "no image");
        DestroyImageList(*image);
    }
    DestroyExceptionInfo(&problem);
    DestroyImageInfo(info);
    return status;
}

rafter_status magick_measure(photo *opened) {
    Image *image;
    RF_TRY(read_first_page(opened, true, nullptr, &image));
    opened->image.width = (int)RF_MIN(image->columns, INT_MAX);
    opened->image.height = (int)RF_MIN(image->rows, INT_MAX);
    DestroyImageList(image);
    return RAFTER_OK;
}

/* The high byte of each sample, as cv2.imread takes it. */
static PIX *copy_pixels(Image *image) {
    constexpr int SHIFT = QuantumDepth - 8;
    if (!TransformColorspace(image, RGBColorspace))
        return nullptr;
    PIX *pix = pixCreateNoInit((int)image->columns, (int)image->rows, 32);
    for (size_t y = 0; pix && y < image->rows; y++) {
        const PixelPacket *from =
            AcquireImagePixels(image, 0, (long)y, image->columns, 1, &image->exception);
        l_uint32 *to = pixGetData(pix) + y * image->columns;
        for (size_t x = 0; from && x < image->columns; x++)
            to[x] = (l_uint32)(from[x].red >> SHIFT) << L_RED_SHIFT |
                    (l_uint32)(from[x].green >> SHIFT) << L_GREEN_SHIFT |
                    (l_uint32)(from[x].blue >> SHIFT) << L_BLUE_SHIFT;
        if (!from)
            pixDestroy(&pix);
    }
    return pix;
}

rafter_status magick_decode(photo *opened, int *orientation) {
    Image *image;
    RF_TRY(read_first_page(opened, false, nullptr, &image));
    release_file(opened);
    if (L_FORMAT_IS_TIFF(opened->format))
        *orientation = (int)image->orientation; /* numbered as in EXIF */
    opened->pix = copy_pixels(image);
    DestroyImageList(image);
    return opened->pix ? RAFTER_OK : RF_OUT_OF_MEMORY();
}

/* With the file's channels and depth */

static void set_sample(rafter_samples *samples, size_t index, Quantum value) {
    if (samples->type == RAFTER_SAMPLE_U8)
        ((uint8_t *)samples->values)[index] = (uint8_t)(value >> (QuantumDepth - 8));
    else
        ((float *)samples->values)[index] = ScaleQuantumToShort(value);
}

/* Into samples that have their type. */
static rafter_status export_samples(Image *image, int channels, rafter_samples *samples) {
    const size_t sample_bytes = samples->type == RAFTER_SAMPLE_U8 ? 1 : sizeof(float);
    samples->shape = picture_shape((int64_t)image->rows, (int64_t)image->columns, channels);
    samples->values = malloc(image->rows * image->columns * channels * sample_bytes);
    for (size_t y = 0, at = 0; y < image->rows; y++) {
        const PixelPacket *from =
            AcquireImagePixels(image, 0, (long)y, image->columns, 1, &image->exception);
        if (!from || !samples->values)
            return RF_OUT_OF_MEMORY();
        for (size_t x = 0; x < image->columns; x++) {
            set_sample(samples, at++, from[x].red);
            if (channels > 2) {
                set_sample(samples, at++, from[x].green);
                set_sample(samples, at++, from[x].blue);
            }
            if (channels % 2 == 0)
                set_sample(samples, at++, (Quantum)(MaxRGB - from[x].opacity));
        }
    }
    return RAFTER_OK;
}

static rafter_status export_upright(Image *image, photo_header header, int orientation,
                                    rafter_samples *samples) {
    if (header.is_signed_or_float || image->depth > QuantumDepth)
        return RF_FAIL(
            RAFTER_ERROR_UNSUPPORTED,
            "only unsigned samples of up to %d bits are read from a picture: save it as .npy",
            QuantumDepth);
    samples->type = image->depth > 8 && !header.has_palette ? RAFTER_SAMPLE_F32 : RAFTER_SAMPLE_U8;
    const bool is_grey =
        header.is_grey || (header.has_palette && IsGrayImage(image, &image->exception));
    const int channels = (is_grey ? 1 : 3) + (image->matte && !header.is_padded);
    if (!TransformColorspace(image, RGBColorspace))
        return RF_OUT_OF_MEMORY();
    if (orientation <= TopLeftOrientation || orientation > LeftBottomOrientation)
        return export_samples(image, channels, samples);
    Image *upright = AutoOrientImage(image, (OrientationType)orientation, &image->exception);
    const rafter_status status =
        upright ? export_samples(upright, channels, samples) : RF_OUT_OF_MEMORY();
    DestroyImageList(upright);
    return status;
}

rafter_status magick_decode_samples(photo *opened, int orientation, rafter_samples *samples) {
    const photo_header header = read_photo_header(opened);
    Image *image;
    /* cv2 does not say what kind of alpha it writes, and GraphicsMagick would divide by it. */
    RF_TRY(read_first_page(opened, false, header.is_premultiplied ? nullptr : PLAIN_ALPHA, &image));
    release_file(opened);
    if (L_FORMAT_IS_TIFF(opened->format))
        orientation = (int)image->orientation;
    const rafter_status status = export_upright(image, header, orientation, samples);
    DestroyImageList(image);
    return status;
}

static Quantum quantum_at(const rafter_samples *samples, size_t index) {
    if (samples->type == RAFTER_SAMPLE_U8)
        return (Quantum)(((const uint8_t *)samples->values)[index] * (MaxRGB / UINT8_MAX));
    const float value = fminf(fmaxf(((const float *)samples->values)[index], 0), UINT16_MAX);
    return (Quantum)(lrintf(value) * MaxRGB / UINT16_MAX);
}

static bool import_samples(const rafter_samples *samples, Image *image) {
    const size_t channels = (size_t)channel_count(&samples->shape);
    const size_t step = channels > 2 ? 1 : 0; /* from red to green to blue */
    image->rows = (unsigned long)samples->shape.sizes[0];
    image->columns = (unsigned long)samples->shape.sizes[1];
    image->depth = samples->type == RAFTER_SAMPLE_U8 ? 8 : 16;
    image->matte = channels % 2 == 0;
    for (size_t y = 0, at = 0; y < image->rows; y++) {
        PixelPacket *to = SetImagePixels(image, 0, (long)y, image->columns, 1);
        for (size_t x = 0; to && x < image->columns; x++, at += channels)
            to[x] = (PixelPacket){
                .red = quantum_at(samples, at),
                .green = quantum_at(samples, at + step),
                .blue = quantum_at(samples, at + 2 * step),
                .opacity = image->matte ? (Quantum)(MaxRGB - quantum_at(samples, at + channels - 1))
                                        : OpaqueOpacity};
        if (!to || !SyncImagePixels(image))
            return false;
    }
    image->is_grayscale = channels <= 2;
    return true;
}

rafter_status magick_encode(const rafter_samples *samples, const picture_format *format,
                            FILE *out) {
    /* Without a type, a writer would drop the channels that this picture happens not to need. */
    static const ImageType types[] = {GrayscaleType, GrayscaleMatteType, TrueColorType,
                                      TrueColorMatteType};
    ImageInfo *info = create_info();
    const int64_t channels = channel_count(&samples->shape);
    info->type = types[channels - 1];
    if (strcmp(format->coder, "JPEG") == 0)
        info->quality = JPEG_QUALITY;
    if (strcmp(format->coder, "TIFF") == 0)
        info->compression = ZipCompression;
    ExceptionInfo problem;
    GetExceptionInfo(&problem);
    AddDefinitions(info, "webp:lossless=true," PLAIN_ALPHA, &problem);
    Image *image = AllocateImage(info);
    void *file = nullptr;
    size_t bytes = 0;
    if (image && import_samples(samples, image)) {
        snprintf(image->magick, sizeof image->magick, "%s", format->coder);
        if (channels == 1 && strcmp(format->coder, "BMP3") == 0)
            GrayscalePseudoClassImage(image, true); /* it has grey only as a palette */
        file = ImageToBlob(info, image, &bytes, &problem);
    }
    const rafter_status status = file             ? RAFTER_OK
                                 : problem.reason ? RF_FAIL(RAFTER_ERROR_FILE, "%s", problem.reason)
                                                  : RF_OUT_OF_MEMORY();
    if (file)
        fwrite(file, 1, bytes, out);
    MagickFree(file);
    DestroyImageList(image);
    DestroyExceptionInfo(&problem);
    DestroyImageInfo(info);
    return status;
}
