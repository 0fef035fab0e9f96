/* The tables of image filters. */
#include "base/clock.h"
#include "bench/check.h"
#include "bench/conv/opencv_peer.h"
#include "bench/conv/samples.h"
#include "bench/conv/suite.h"

#include <math.h>
#include <string.h>

typedef struct filter_shape {
    int width, height, side;
    int channels; /* one is in f32, and more are in 8 bits */
    bool is_gaussian;
} filter_shape;

typedef struct problem {
    filter_shape shape;
    char name[RAFTER_NAME_SIZE];
    rafter_filtering filtering;
    float *kernel, bell[RAFTER_MAX_FILTER_SIDE];
    size_t samples, bytes; /* of an image */
    void *input, *output;
} problem;

typedef struct planned_filter {
    rafter_filter *plan;
    device_array input, output;
} planned_filter;

/* Nobody tunes on these, and the shipped tables leave them out. */
static const filter_shape held_out[] = {{1280, 720, 5, 1, false},   {3001, 2003, 9, 1, false},
                                        {1920, 1080, 31, 1, false}, {1920, 1080, 5, 3, false},
                                        {3840, 2160, 7, 4, false},  {3840, 2160, 11, 1, true}};

static void scale_to_sum_1(float *weights, int count) {
    float total = 0;
    for (int i = 0; i < count; i++)
        total += weights[i];
    for (int i = 0; i < count; i++)
        weights[i] /= total;
}

/* Its sum is 1, so that saturation hides no wrong result in 8 bits. */
static void make_kernel(problem *p) {
    const int side = p->shape.side, area = side * side;
    for (int i = 0; i < side; i++)
        p->bell[i] = (float)exp(-0.5 * pow(5.0 * i / (side - 1) - 2.5, 2));
    scale_to_sum_1(p->bell, side);
    p->kernel = random_floats((size_t)area, 1);
    for (int i = 0; i < area; i++)
        p->kernel[i] =
            p->shape.is_gaussian ? p->bell[i / side] * p->bell[i % side] : fabsf(p->kernel[i]);
    if (!p->shape.is_gaussian)
        scale_to_sum_1(p->kernel, area);
}

static void fill_problem(problem *p) {
    const filter_shape *shape = &p->shape;
    const rafter_sample_type type = shape->channels > 1 ? RAFTER_SAMPLE_U8 : RAFTER_SAMPLE_F32;
    make_kernel(p);
    p->filtering = (rafter_filtering){shape->width,
                                      shape->height,
                                      shape->channels,
                                      type,
                                      type,
                                      .kernel_width = shape->side,
                                      .kernel_height = shape->side,
                                      .kernel = p->kernel};
    p->samples = (size_t)shape->width * (size_t)shape->height * (size_t)shape->channels;
    p->bytes = type == RAFTER_SAMPLE_U8 ? p->samples : p->samples * sizeof(float);
    float *values = random_floats(p->samples, 2);
    p->input = values;
    for (size_t i = 0; type == RAFTER_SAMPLE_U8 && i < p->samples; i++)
        ((uint8_t *)p->input)[i] = (uint8_t)(127.5F * (values[i] + 1));
    p->output = allocate_plain(p->bytes);
}

static int reflect(int index, int count) {
    return index < 0 ? -index : index < count ? index : 2 * (count - 1) - index;
}

static double sample_at(const problem *p, const void *image, int y, int x, int channel) {
    const filter_shape *s = &p->shape;
    const int i = (reflect(y, s->height) * s->width + reflect(x, s->width)) * s->channels + channel;
    return s->channels > 1 ? (float)((const uint8_t *)image)[i] : ((const float *)image)[i];
}

static bool is_right(const problem *p, double tolerance) {
    const filter_shape *s = &p->shape;
    uint64_t seed = 3;
    for (int sample = 0; sample < SAMPLES; sample++) {
        const int y = biased_to_ends(&seed, s->height), x = biased_to_ends(&seed, s->width);
        const int channel = biased_to_ends(&seed, s->channels), reach = s->side / 2;
        double value = 0, magnitude = 0;
        for (int i = 0; i < s->side * s->side; i++) {
            const double term = p->kernel[i] * sample_at(p, p->input, y + i / s->side - reach,
                                                         x + i % s->side - reach, channel);
            value += term;
            magnitude += fabs(term);
        }
        const double allowed = tolerance * magnitude + (s->channels > 1 ? 0.5 : 0);
        if (!(fabs(sample_at(p, p->output, y, x, channel) - value) <= allowed))
            return false;
    }
    return s->channels > 1 || are_all_written(p->output, p->samples);
}

static void run_plan(void *context) {
    const planned_filter *f = context;
    check(rafter_filter_run(f->plan, f->input.buffer, f->output.buffer));
}

/* Planning is timed the second time, when the programs are built. */
static timing time_rafter(suite *s, const problem *p, const char *settings) {
    const rafter_plan_options options = {settings};
    planned_filter f;
    if (rafter_filter_plan(s->bed->device, &p->filtering, &options, &f.plan))
        return failure(s, p->name, "Rafter", rafter_last_error());
    rafter_filter_destroy(f.plan);
    const double start = rf_seconds();
    check(rafter_filter_plan(s->bed->device, &p->filtering, &options, &f.plan));
    timing t = {.planning_seconds = rf_seconds() - start};
    t.summary = *rafter_filter_describe(f.plan);
    f.input = upload(s->bed, p->input, p->bytes);
    f.output = upload(s->bed, nullptr, p->bytes);
    spoil(s->bed, &f.output, p->bytes);
    t.seconds = median_seconds(s->bed, run_plan, &f);
    check(rafter_buffer_read(f.output.buffer, 0, p->output, p->bytes));
    free_array(&f.input);
    free_array(&f.output);
    rafter_filter_destroy(f.plan);
    return is_right(p, TOLERANCE)
               ? t
               : failure(s, p->name, t.summary.choice.configuration, "the result is wrong");
}

static timing time_opencv(suite *s, const problem *p, opencv_split split) {
    static const char *const names[OPENCV_SPLIT_COUNT] = {"whole", "bands", "separate bands"};
    opencv_filtering job = {&p->filtering, p->shape.is_gaussian ? p->bell : nullptr,
                            p->input,      p->output,
                            split,         rafter_device_describe(s->bed->device)->compute_units};
    memset(p->output, 0xff, p->bytes);
    timing t = {.seconds = median_seconds(nullptr, opencv_filter, &job)};
    snprintf(t.note, sizeof t.note, "%s", names[split]);
    return is_right(p, PEER_TOLERANCE) ? t : failure(s, p->name, "OpenCV", "the result is wrong");
}

static void add_cells(suite *s, const problem *p) {
    const timing ours = time_rafter(s, p, nullptr);
    add_time(s, "Rafter", &ours);
    timing rival = {};
    if (!s->request->no_peers) {
        const timing whole = time_opencv(s, p, OPENCV_WHOLE);
        const timing bands = time_opencv(s, p, OPENCV_BANDS);
        rival = faster(faster(whole, bands), time_opencv(s, p, OPENCV_SEPARATE_BANDS));
        add_number(&s->table, "OpenCV in one call, µs", whole.seconds * 1e6, "");
        add_time(s, "OpenCV at its best", &rival);
        add_ratio(&s->table, "Speed-up", rival.seconds / ours.seconds);
    }
    for (size_t i = 0; i < s->request->settings.count; i++) {
        const timing t = time_rafter(s, p, s->request->settings.items[i]);
        add_further_time(s, s->request->settings.items[i], &t);
    }
    const int terms = p->shape.side * (p->shape.is_gaussian ? 2 : p->shape.side);
    end_with_plan(s, &ours, rival.seconds, 2 * (double)p->bytes, 2.0 * terms * (double)p->samples);
}

static void add_row(suite *s, filter_shape shape) {
    static const char *const samples[] = {[1] = "f32", [3] = "RGB", [4] = "RGBA"};
    char kernel[RAFTER_NAME_SIZE / 2], image[RAFTER_NAME_SIZE / 2];
    problem p = {.shape = shape};
    snprintf(kernel, sizeof kernel, "%dx%d%s", shape.side, shape.side,
             shape.is_gaussian ? " Gaussian" : "");
    snprintf(image, sizeof image, "%dx%d %s", shape.width, shape.height, samples[shape.channels]);
    snprintf(p.name, sizeof p.name, "%s %s", image, kernel);
    if (!strstr(p.name, s->request->only))
        return;
    fill_problem(&p);
    begin_row(&s->table, "Kernel", kernel, "Image", image);
    add_cells(s, &p);
    free(p.kernel);
    free(p.input);
    free(p.output);
}

void run_filters(suite *s) {
    static const int images[][2] = {{1920, 1080}, {4096, 4096}};
    puts("\n## Filters");
    for (size_t i = 0; i < RF_COUNT(images); i++)
        for (int side = 3; side <= 15; side += 2)
            add_row(s, (filter_shape){images[i][0], images[i][1], side, .channels = 1});
    end_table(&s->table);
    puts("\n## Filters: held");
    for (size_t i = 0; i < RF_COUNT(held_out); i++)
        add_row(s, held_out[i]);
    end_table(&s->table);
}
