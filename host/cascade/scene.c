/* A scan's work depends on how long windows survive. So the scene has, like a photo, texture at
 * every scale, sharp edges, and a few figures around which survivors crowd. */
#include "host/cascade/scene.h"

#include "base/array.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

constexpr int SHAPES = 900;
constexpr int FIGURES = 14;

typedef struct canvas {
    uint8_t *pixels;
    int width, height;
} canvas;

/* Its place and radii are in the units of what it is part of. */
typedef struct oval {
    double x, y, across, down, shade;
} oval;

static void paint(const canvas *c, oval o, double softness) {
    for (int y = (int)fmax(0, o.y - o.down); y < fmin(c->height, o.y + o.down + 1); y++) {
        for (int x = (int)fmax(0, o.x - o.across); x < fmin(c->width, o.x + o.across + 1); x++) {
            const double inside = 1 - hypot((x - o.x) / o.across, (y - o.y) / o.down);
            uint8_t *pixel = &c->pixels[y * c->width + x];
            *pixel =
                (uint8_t)lrint(*pixel + (o.shade - *pixel) * fmax(0, fmin(1, inside / softness)));
        }
    }
}

static void paint_figure(const canvas *c, double x, double y, double size) {
    static const oval parts[] = {
        {0, 1.9, 1.25, 1.3, 45},                                       /* shoulders */
        {0, -0.2, 0.6, 0.62, 55},                                      /* hair */
        {0, 0.02, 0.52, 0.68, 195},                                    /* face */
        {-0.2, -0.1, 0.2, 0.13, 110},                                  /* around the eyes */
        {0.2, -0.1, 0.2, 0.13, 110},   {-0.2, -0.09, 0.11, 0.055, 35}, /* eyes */
        {0.2, -0.09, 0.11, 0.055, 35}, {0, 0, 0.07, 0.24, 220},        /* nose */
        {0, 0.17, 0.14, 0.05, 110},    {0, 0.33, 0.22, 0.065, 85},     /* mouth */
    };
    for (const oval *p = parts; p < parts + RF_COUNT(parts); p++)
        paint(c,
              (oval){x + size * p->x, y + size * p->y, size * p->across, size * p->down, p->shade},
              0.45);
}

static void paint_scene(const canvas *c) {
    uint64_t random = 1;
    for (int i = 0; i < SHAPES * 20; i++) {
        const double size = 0.6 * c->height / sqrt(i + 1.0);
        oval shape = {.x = c->width * rf_random_fraction(&random)};
        shape.y = c->height * rf_random_fraction(&random);
        shape.across = size * (0.3 + rf_random_fraction(&random));
        shape.down = 1.6 * size - shape.across;
        shape.shade = 255 * rf_random_fraction(&random);
        paint(c, shape, i < SHAPES ? 0.3 : 4);
    }
    for (int i = 0; i < FIGURES; i++) {
        const double size = c->height * (0.04 + 0.07 * rf_random_fraction(&random));
        paint_figure(c, c->width * (i + 0.5) / FIGURES, c->height * (0.15 + 0.3 * (i % 3)), size);
    }
    for (int i = 0; i < c->width * c->height; i++)
        c->pixels[i] ^= (uint8_t)rf_random_below(&random, 4);
}

/* A CPU gets a smaller scene, and so more trials in its time. */
rafter_status rf_tune_on_scene(rafter_device *device, const char *cascade_name,
                               const rafter_tune_options *options, rafter_tune_report *report) {
    const bool is_cpu = rafter_device_describe(device)->type == RAFTER_DEVICE_CPU;
    rafter_cascade *cascade;
    RF_TRY(rafter_cascade_load(cascade_name, &cascade));
    canvas scene = {.width = is_cpu ? 960 : 1920, .height = is_cpu ? 540 : 1080};
    scene.pixels = calloc((size_t)scene.width, (size_t)scene.height);
    rafter_status status = scene.pixels ? RAFTER_OK : RF_OUT_OF_MEMORY();
    if (!status) {
        paint_scene(&scene);
        const rafter_image image = {
            .width = scene.width, .height = scene.height, .pixels = scene.pixels};
        status = rafter_detector_tune(device, cascade, &image, 1, nullptr, options, report);
    }
    free(scene.pixels);
    rafter_cascade_destroy(cascade);
    return status;
}
