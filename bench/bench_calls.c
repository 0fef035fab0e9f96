/* The smallest planned calls, from C, in microseconds: bench/python_calls.py sets Python beside
 * them.
 *
 * bench_calls SPEC.json, where that is the example transpose. */
#include "bench/measure.h"
#include "bench/picture.h"

#include <stdio.h>

constexpr int SIDE = 32;
constexpr int BURST = 64;

typedef struct transposer {
    rafter_kernel_plan *plan;
    rafter_buffer *buffers[2];
    float words[SIDE * SIDE];
} transposer;

static void run_with_copies(void *context) {
    transposer *t = context;
    for (int i = 0; i < 2; i++)
        check(rafter_buffer_write(t->buffers[i], 0, t->words, sizeof t->words));
    check(rafter_kernel_run(t->plan, t->buffers, 2));
    check(rafter_buffer_read(t->buffers[0], 0, t->words, sizeof t->words));
}

/* A read of nothing only waits. */
static void run_burst(void *context) {
    transposer *t = context;
    for (int i = 0; i < BURST; i++)
        check(rafter_kernel_run(t->plan, t->buffers, 2));
    check(rafter_buffer_read(t->buffers[0], 0, t->words, 0));
}

static void time_kernel(rafter_device *device, const char *spec) {
    static transposer t;
    rafter_kernel *kernel;
    check(rafter_kernel_load(spec, &kernel));
    check(rafter_kernel_set_size(kernel, "ROWS", SIDE));
    check(rafter_kernel_set_size(kernel, "COLUMNS", SIDE));
    check(rafter_kernel_plan_create(device, kernel, nullptr, &t.plan));
    for (int i = 0; i < 2; i++)
        check(rafter_buffer_create(device, sizeof t.words, &t.buffers[i]));
    printf("%f ", 1e3 * median_ms(run_with_copies, &t));
    printf("%f\n", 1e3 * median_ms(run_burst, &t) / BURST);
    for (int i = 0; i < 2; i++)
        rafter_buffer_destroy(t.buffers[i]);
    rafter_kernel_plan_destroy(t.plan);
    rafter_kernel_destroy(kernel);
}

static void time_detector(rafter_device *device) {
    static const unsigned char pixels[SIDE * SIDE];
    rafter_cascade *cascade;
    rafter_buffer *buffer;
    check(rafter_cascade_load("frontalface_default", &cascade));
    check(rafter_buffer_create(device, sizeof pixels, &buffer));
    check(rafter_buffer_write(buffer, 0, pixels, sizeof pixels));
    timed_detector timed = open_timed(device, cascade, nullptr);
    printf("%f ", 1e3 * frame_ms(&timed, (rafter_image){SIDE, SIDE, .pixels = pixels}));
    printf("%f ", 1e3 * frame_ms(&timed, (rafter_image){SIDE, SIDE, .buffer = buffer}));
    close_timed(&timed);
    rafter_buffer_destroy(buffer);
    rafter_cascade_destroy(cascade);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: bench_calls transpose.json\n", stderr);
        return 2;
    }
    rafter_device *device;
    check(rafter_device_open(nullptr, &device));
    time_detector(device);
    time_kernel(device, argv[1]);
    rafter_device_close(device);
    return 0;
}
