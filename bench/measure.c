#include "bench/measure.h"

#include "base/array.h"
#include "base/clock.h"
#include "bench/picture.h"

constexpr int LEAST_SAMPLES = 7;
constexpr int MOST_SAMPLES = 2001;
constexpr int FRAMES_PER_BURST = 24;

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
    return rf_median(samples, count) * 1e3;
}

timed_detector open_timed(rafter_device *device, const rafter_cascade *cascade,
                          const char *settings) {
    timed_detector timed = {};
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
    check(rafter_detect(timed->detections[0], &timed->image, nullptr, &timed->boxes));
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
            check(rafter_detect_start(detection, &timed->image, nullptr));
    }
}

double stream_ms(timed_detector *timed, rafter_image image) {
    timed->image = image;
    return median_ms(run_burst, timed) / FRAMES_PER_BURST;
}
