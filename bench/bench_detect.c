/* Times the detector, and prints rows of Markdown. bench/run.py drives it. */
#include "base/array.h"
#include "base/clock.h"
#include "bench/measure.h"
#include "bench/opencv_peer.h"
#include "bench/picture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: bench_detect MODE CASCADE.xml PHOTO[@WxH] [ARGUMENT...]\n"
    "  peers [cpu]                  beside OpenCV (only on the CPU), which must agree\n"
    "  inputs [SETTINGS...]         from grey, BGR and device pixels, and as a stream\n"
    "  without SECONDS SETTINGS...  each held fixed, with the rest tuned for that long\n";

typedef struct subject {
    rafter_device *device;
    rafter_cascade *cascade;
    const char *cascade_path, *photo;
    rafter_image image;
} subject;

typedef struct peer_run {
    opencv_peer *peer;
    opencv_path path;
    const rafter_image *image;
    rafter_boxes boxes;
} peer_run;

static void run_peer(void *context) {
    peer_run *run = context;
    const rafter_detect_options options = rafter_detect_defaults();
    run->boxes = opencv_detect(run->peer, run->path, run->image, &options);
}

static size_t count_matches(rafter_boxes boxes, const rafter_box *wanted) {
    size_t count = 0;
    for (const rafter_box *box = boxes.items; box < boxes.items + boxes.count; box++)
        count += box->x == wanted->x && box->y == wanted->y && box->width == wanted->width &&
                 box->height == wanted->height && box->neighbors == wanted->neighbors;
    return count;
}

/* In any order, as OpenCV's threads give none. */
static void require_same_boxes(rafter_boxes found, rafter_boxes expected) {
    bool same = found.count == expected.count;
    for (size_t i = 0; same && i < found.count; i++)
        same = count_matches(found, &found.items[i]) == count_matches(expected, &found.items[i]);
    if (!same) {
        fprintf(stderr, "bench: %zu boxes differ from OpenCV's %zu\n", found.count, expected.count);
        exit(EXIT_FAILURE);
    }
}

/* OpenCV falls back to the CPU without a word, so a time like the CPU's is not counted. */
static double time_opencl_peer(const subject *s, const rafter_device_info *device, double cpu_ms) {
    if (!opencv_gpu_name() || strcmp(opencv_gpu_name(), device->name) != 0)
        check(RF_FAIL(RAFTER_ERROR_NO_DEVICE, "set OPENCV_OPENCL_DEVICE to the same GPU"));
    peer_run gpu = {opencv_open(s->cascade_path), OPENCV_OPENCL, &s->image, {}};
    const double ms = median_ms(run_peer, &gpu);
    opencv_close(gpu.peer);
    return fabs(ms - cpu_ms) > 0.15 * cpu_ms ? ms : NAN;
}

/* Rafter on the same GPU, through its other back end. */
static double time_through_opencl(const subject *s, rafter_boxes expected) {
    rafter_device *device;
    check(rafter_device_open("opencl", &device));
    if (strcmp(rafter_device_describe(device)->name, rafter_device_describe(s->device)->name) != 0)
        check(RF_FAIL(RAFTER_ERROR_NO_DEVICE, "OpenCL does not list this GPU"));
    timed_detector timed = open_timed(device, s->cascade, nullptr);
    const double ms = frame_ms(&timed, s->image);
    require_same_boxes(timed.boxes, expected);
    close_timed(&timed);
    rafter_device_close(device);
    return ms;
}

static void compare_with_peers(const subject *s, peer_run *cpu, bool with_opencl) {
    const double start = rf_seconds();
    timed_detector timed = open_timed(s->device, s->cascade, nullptr);
    const double plan_ms = (rf_seconds() - start) * 1e3;
    const double own_ms = frame_ms(&timed, s->image);
    const double cpu_ms = median_ms(run_peer, cpu);
    require_same_boxes(timed.boxes, cpu->boxes);
    printf("| %zu | %.3f | %.1f | %.1fx ", timed.boxes.count, own_ms, cpu_ms, cpu_ms / own_ms);

    double best_peer_ms = cpu_ms;
    const rafter_device_info *device = rafter_device_describe(s->device);
    if (device->type == RAFTER_DEVICE_GPU) {
        const double gpu_ms = with_opencl ? time_opencl_peer(s, device, cpu_ms) : NAN;
        best_peer_ms = fmin(cpu_ms, gpu_ms);
        if (isnan(gpu_ms))
            printf("| | ");
        else
            printf("| %.1f | %.1fx ", gpu_ms, gpu_ms / own_ms);
    }
    if (strcmp(device->backend, "cuda") == 0)
        printf("| %.3f ", time_through_opencl(s, cpu->boxes));
    printf("| %.0f | %.0f |\n", plan_ms, 1 + plan_ms / (best_peer_ms - own_ms));
    close_timed(&timed);
}

static void compare_inputs(const subject *s, const char *settings, rafter_boxes expected) {
    timed_detector timed = open_timed(s->device, s->cascade, settings);
    const size_t bytes = (size_t)s->image.width * (size_t)s->image.height;
    rafter_buffer *buffer;
    check(rafter_buffer_create(s->device, bytes, &buffer));
    check(rafter_buffer_write(buffer, 0, s->image.pixels, bytes));
    const rafter_image resident = {
        .width = s->image.width, .height = s->image.height, .buffer = buffer};
    const rafter_image colour = load_picture(s->photo, RAFTER_BGR);

    printf("| %.3f ", frame_ms(&timed, s->image));
    printf("| %.3f ", frame_ms(&timed, colour));
    printf("| %.3f ", frame_ms(&timed, resident));
    require_same_boxes(timed.boxes, expected);
    printf("| %.0f ", 1e3 / stream_ms(&timed, s->image));
    require_same_boxes(timed.boxes, expected);
    printf("| %s |\n", rafter_detector_choice(timed.detector)->configuration);
    free((void *)colour.pixels);
    rafter_buffer_destroy(buffer);
    close_timed(&timed);
}

static void measure_without(const subject *s, double budget, const char *fixed,
                            rafter_boxes expected) {
    const rafter_tune_options options = {.budget_seconds = budget, .fixed = fixed, .discard = true};
    rafter_tune_report report;
    check(rafter_detector_tune(s->device, s->cascade, &s->image, 1, nullptr, &options, &report));
    timed_detector timed = open_timed(s->device, s->cascade, report.configuration);
    const double ms = frame_ms(&timed, s->image);
    require_same_boxes(timed.boxes, expected);
    printf("| %s | %.3f | %d | %s |\n", fixed, ms, report.trials, report.configuration);
    close_timed(&timed);
}

int main(int argc, char **argv) {
    const char *mode = argc >= 4 ? argv[1] : "";
    const bool peers = strcmp(mode, "peers") == 0;
    const bool inputs = strcmp(mode, "inputs") == 0;
    if (!peers && !inputs && (strcmp(mode, "without") != 0 || argc < 6)) {
        fputs(usage, stderr);
        return 2;
    }
    setvbuf(stdout, nullptr, _IOLBF, 0);
    subject s = {
        .cascade_path = argv[2], .photo = argv[3], .image = load_picture(argv[3], RAFTER_GREY)};
    check(rafter_device_open(nullptr, &s.device));
    check(rafter_cascade_load(s.cascade_path, &s.cascade));
    peer_run cpu = {opencv_open(s.cascade_path), OPENCV_CPU, &s.image, {}};
    if (!cpu.peer)
        check(RF_FAIL(RAFTER_ERROR_FILE, "OpenCV cannot load %s", s.cascade_path));
    run_peer(&cpu);

    if (peers)
        compare_with_peers(&s, &cpu, argc == 4);
    else if (inputs)
        for (int i = 4; i < RF_MAX(argc, 5); i++)
            compare_inputs(&s, argv[i], cpu.boxes);
    else
        for (int i = 5; i < argc; i++)
            measure_without(&s, strtod(argv[4], nullptr), argv[i], cpu.boxes);

    opencv_close(cpu.peer);
    free((void *)s.image.pixels);
    rafter_cascade_destroy(s.cascade);
    rafter_device_close(s.device);
    return 0;
}
