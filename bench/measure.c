#include "bench/measure.h"

#include "base/clock.h"
#include "host/cli/photo/photo.h"

#include <string.h>

enum { LEAST_SAMPLES = 7, MOST_SAMPLES = 2001, FRAMES_PER_BURST = 24 };

void check(rafter_status status) {
    if (status) {
        fprintf(stderr, "bench: %s\n", *rafter_last_error() ? rafter_last_error() : rf_error());
        exit(EXIT_FAILURE);
    }
}

rafter_image load_picture(const char *spec, rafter_pixel_format format) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", spec);
    char *size = strrchr(path, '@');
    if (size)
        *size++ = '\0';
    photo file = {0};
    check(open_photo(path, &file));
    check(decode_photo(path, &file));
    pixEndianByteSwap(file.pix);
    const int width = size ? (int)strtol(size, &size, 10) : file.image.width;
    const int height = size ? (int)strtol(size + 1, NULL, 10) : file.image.height;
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

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_ms(void (*call)(void *context), void *context) {
    call(context);
    double samples[MOST_SAMPLES];
    size_t count = 0;
    for (double total = 0; count < LEAST_SAMPLES || (total < 0.5 && count < MOST_SAMPLES);) {
        const double start = rf_seconds();
        call(context);
        samples[count] = rf_seconds() - start;
        total += samples[count++];
    }
    qsort(samples, count, sizeof *samples, compare);
    return samples[count / 2] * 1e3;
}

timed_detector open_timed(rafter_device *device, const rafter_cascade *cascade, const char *settings) {
    timed_detector timed = {0};
    check(rafter_detector_plan(device, cascade, &(rafter_plan_options){settings}, &timed.detector));
    for (size_t i = 0; i < RF_COUNT(timed.detections); i++)
        check(rafter_detection_create(timed.detector, &timed.detections[i]));
    return timed;
}

void close_timed(timed_detector *timed) {
    for (size_t i = 0; i < RF_COUNT(timed->detections); i++)
        rafter_detection_destroy(timed->detections[i]);
    rafter_detector_destroy(timed->detector);
}

static void run_frame(void *context) {
    timed_detector *timed = context;
    check(rafter_detect(timed->detections[0], &timed->image, NULL, &timed->boxes));
}

double frame_ms(timed_detector *timed, rafter_image image) {
    timed->image = image;
    return median_ms(run_frame, timed);
}

/* A burst starts and ends with an idle device, so it errs on the slow side of an endless stream. */
static void run_burst(void *context) {
    timed_detector *timed = context;
    const size_t depth = RF_COUNT(timed->detections);
    for (size_t frame = 0; frame < FRAMES_PER_BURST + depth; frame++) {
        rafter_detection *detection = timed->detections[frame % depth];
        if (frame >= depth)
            check(rafter_detect_wait(detection, &timed->boxes));
        if (frame < FRAMES_PER_BURST)
            check(rafter_detect_start(detection, &timed->image, NULL));
    }
}

double stream_ms(timed_detector *timed, rafter_image image) {
    timed->image = image;
    return median_ms(run_burst, timed) / FRAMES_PER_BURST;
}
