#include "bench/subject.h"

#include "bench/picture.h"
#include "host/kernel/operation.h"
#include "host/kernel/workload.h"

#include <stdlib.h>

enum { SPEC = 0x100, SIZE, CASCADE, PHOTO };

static error_t parse(int key, char *text, struct argp_state *state) {
    subject *s = state->input;
    if (key == SPEC)
        s->spec = text;
    else if (key == SIZE)
        s->sizes = text;
    else if (key == CASCADE)
        s->cascade_name = text;
    else if (key == PHOTO)
        s->photo = text;
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp_option options[] = {
    {"spec", SPEC, "FILE", 0, "A kernel's spec", 0},
    {"size", SIZE, "NAME=N,...", 0, "Its sizes", 0},
    {"cascade", CASCADE, "NAME", 0, "Or else a cascade", 0},
    {"photo", PHOTO, "FILE[@WxH]", 0, "And its photo", 0},
    {}};

const struct argp subject_argp = {.options = options, .parser = parse};

static void open_kernel(subject *s, rafter_device *device) {
    check(rafter_kernel_load(s->spec, &s->kernel));
    for (char *rest = s->sizes; rest;) {
        char *size = strsep(&rest, ",");
        const char *name = strsep(&size, "=");
        check(rafter_kernel_set_size(s->kernel, name, size ? strtol(size, nullptr, 10) : 0));
    }
    check(rf_kernel_problem(device, s->kernel, &s->problem));
    check(rf_kernel_task(&s->problem, &s->task));
}

static void open_detector(subject *s, rafter_device *device) {
    if (!s->cascade_name || !s->photo)
        check(RF_FAIL(RAFTER_ERROR_ARGUMENT, "give --spec, or --cascade and --photo"));
    check(rafter_cascade_load(s->cascade_name, &s->cascade));
    const rafter_image image = load_picture(s->photo, RAFTER_GREY);
    check(rf_detect_sample_make(&s->sample, device, s->cascade, &image, 1, nullptr, nullptr));
    free((void *)image.pixels);
    s->problem = s->sample.problem;
    s->task = s->sample.task;
}

void open_subject(subject *s, rafter_device *device) {
    (s->spec ? open_kernel : open_detector)(s, device);
}

void close_subject(subject *s) {
    if (s->kernel)
        free((void *)s->task.data);
    rafter_kernel_destroy(s->kernel);
    rf_detect_sample_release(&s->sample);
    rafter_cascade_destroy(s->cascade);
}
