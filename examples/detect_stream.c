/* Finds faces in raw grey frames from standard input, with several frames in flight:
 *
 *     ffmpeg -i clip.mp4 -s 640x480 -pix_fmt gray -f rawvideo - | detect_stream 640 480
 */
#include <rafter/rafter.h>
#include <stdio.h>
#include <stdlib.h>

constexpr int IN_FLIGHT = 3;

static void check(rafter_status status) {
    if (status != RAFTER_OK) {
        fprintf(stderr, "%s\n", rafter_last_error());
        exit(EXIT_FAILURE);
    }
}

static void print_boxes(rafter_detection **detections, size_t frame) {
    rafter_boxes boxes;
    check(rafter_detect_wait(detections[frame % IN_FLIGHT], &boxes));
    for (size_t i = 0; i < boxes.count; i++)
        printf("frame %zu: %dx%d at %d,%d\n", frame, boxes.items[i].width, boxes.items[i].height,
               boxes.items[i].x, boxes.items[i].y);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s WIDTH HEIGHT < FRAMES\n", argv[0]);
        return 2;
    }
    rafter_device *device;
    rafter_cascade *cascade;
    rafter_detector *detector;
    rafter_detection *detections[IN_FLIGHT];
    check(rafter_device_open(nullptr, &device));
    check(rafter_cascade_load("frontalface_default", &cascade));
    check(rafter_detector_plan(device, cascade, nullptr, &detector));
    for (int i = 0; i < IN_FLIGHT; i++)
        check(rafter_detection_create(detector, &detections[i]));

    rafter_image image = {.width = (int)strtol(argv[1], nullptr, 10),
                          .height = (int)strtol(argv[2], nullptr, 10),
                          .format = RAFTER_GREY};
    const size_t bytes = (size_t)image.width * (size_t)image.height;
    void *pixels = malloc(bytes); /* one is enough: it is free again once a frame is started */
    image.pixels = pixels;
    size_t started = 0;
    size_t printed = 0;
    while (pixels && fread(pixels, bytes, 1, stdin) == 1) {
        check(rafter_detect_start(detections[started++ % IN_FLIGHT], &image, nullptr));
        if (started - printed == IN_FLIGHT)
            print_boxes(detections, printed++);
    }
    while (printed < started)
        print_boxes(detections, printed++);

    free(pixels);
    for (int i = 0; i < IN_FLIGHT; i++)
        rafter_detection_destroy(detections[i]);
    rafter_detector_destroy(detector);
    rafter_cascade_destroy(cascade);
    rafter_device_close(device);
    return 0;
}
