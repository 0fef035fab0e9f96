/* What the files that count a kernel's work share. */
#ifndef RF_CONV_COUNTING_H
#define RF_CONV_COUNTING_H

#include "host/conv/work.h"

#include <math.h>

constexpr int WARP = 32;
constexpr int WORD = sizeof(float);
constexpr int BASE_REGISTERS = 20;
constexpr int START = 50;

static inline double up(double count, double each) {
    return ceil(count / each);
}

static inline double input_values(const rf_layer *l) {
    return (double)l->images * l->in_channels * l->in_height * l->in_width;
}

static inline double output_values(const rf_layer *l) {
    return (double)rf_pixel_count(l) * l->out_channels;
}

static inline void add_stores(rf_work *w, const rf_conv_scheme *s, const rf_blocking *b,
                              double sums, double lines) {
    const double runs = sums / b->store_run;
    const double own = up(runs, s->split);
    w->others += START + sums + own * (4 + b->store_run);
    w->lines += own * lines;
    if (s->split > 1) {
        w->others += runs + own * (12 + s->split * (1 + b->store_run));
        w->lines += 2 * sums;
    }
    w->cache_bytes +=
        WORD * output_values(&b->layer) * fmax(1, fmin(lines / b->store_run, 8.0 / b->store_run));
}

#endif
