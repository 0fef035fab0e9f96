#include "host/cli/photo/magick.h"

#include <magick/api.h>
#include <pthread.h>

bool magick_reads(int format) {
    return L_FORMAT_IS_TIFF(format) || format == IFF_PNG || format == IFF_BMP || format == IFF_PNM;
}

static void initialise(void) {
    InitializeMagickEx(NULL, MAGICK_OPT_NO_SIGNAL_HANDER, NULL);
    SetMagickResourceLimit(ThreadsResource, 1); /* the cores are already busy with other photos */
}

static rafter_status read_first_page(const photo *opened, bool header_only, Image **image) {
    static pthread_once_t initialised = PTHREAD_ONCE_INIT;
    pthread_once(&initialised, initialise);
    ImageInfo *info = CloneImageInfo(NULL);
    info->subrange = 1;
    ExceptionInfo problem;
    GetExceptionInfo(&problem);
    *image = (header_only ? PingBlob : BlobToImage)(info, opened->file.items, opened->file.count,
                                                    &problem);
    rafter_status status = RAFTER_OK;
    if (!*image || problem.severity >= ErrorException ||
        (*image)->exception.severity >= ErrorException) {
        const char *cause = problem.reason ? problem.reason
                            : *image       ? (*image)->exception.reason
                                           : NULL;
        status = RF_FAIL(RAFTER_ERROR_FORMAT, "%s", cause ? cause : "no image");
        DestroyImageList(*image);
    }
    DestroyExceptionInfo(&problem);
    DestroyImageInfo(info);
    return status;
}

rafter_status magick_measure(photo *opened) {
    Image *image;
    RF_TRY(read_first_page(opened, true, &image));
    opened->image.width = (int)RF_MIN(image->columns, INT_MAX);
    opened->image.height = (int)RF_MIN(image->rows, INT_MAX);
    DestroyImageList(image);
    return RAFTER_OK;
}

/* The high byte of each sample, as cv2.imread takes it. */
static PIX *copy_pixels(Image *image) {
    enum { SHIFT = QuantumDepth - 8 };
    if (!TransformColorspace(image, RGBColorspace))
        return NULL;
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
    RF_TRY(read_first_page(opened, false, &image));
    release_file(opened);
    if (L_FORMAT_IS_TIFF(opened->format))
        *orientation = (int)image->orientation; /* numbered as in EXIF */
    opened->pix = copy_pixels(image);
    DestroyImageList(image);
    return opened->pix ? RAFTER_OK : RF_OUT_OF_MEMORY();
}
