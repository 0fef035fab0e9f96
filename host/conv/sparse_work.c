/* Delays are in cycles, fitted to the times of 850 schemes on an H200. */
#include "host/conv/sparse_work.h"

#include "host/conv/counting.h"

/* Some 16 units share a cache of code. What misses it comes with little look-ahead, and through one
 * port. Staggered steps overlap those waits, but need room for all that are under way. */
static void add_code_delays(rf_work *w, const rafter_device *device, const rf_conv_scheme *s,
                            const rf_blocking *b, double warp_code) {
    static const struct {
        double cached, sharers, first_pass, wait, transfer, supply, crowding;
    } code = {5560, 16, 1.71, 3.44, 0.557, 0.674, 0.644};
    const double tiles = up(b->layer.out_channels, s->filters * s->down);
    const double own = warp_code * s->down * s->split;
    const double shared = own * fmin(tiles, code.sharers);
    const double busy = fmin(w->groups / device->info.compute_units, 1) * code.sharers;
    const double staggered = fmin(s->stagger, b->steps);
    const double streams = fmin(staggered, fmax(1, busy / tiles));
    const double misses = fmin(1, fmax(0, tiles * own / code.cached - 1));
    w->wave_delay += code.first_pass * own +
                     (s->stagger > 1) * code.crowding * shared * staggered / b->steps +
                     misses * (code.wait * warp_code / streams + code.transfer * shared);
    w->group_delay += misses * code.supply * own;
}

/* How many turns a warp's load of inputs takes, as its slots cross the gaps between rows. */
static double bank_conflicts(const rf_layer *l, const rf_spans *spans) {
    const double run =
        spans->slot_columns * (spans->slot_columns == spans->pitch ? (double)l->out_height : 1);
    return (l->kernel_width > 1 ? l->stride_x : 1) +
           (rf_taps(l) > 1 && fmod(run, WARP) > 0) * fmin(1, WARP / run);
}

void rf_sparse_work(rf_work *w, const rf_problem *problem, const rf_conv_scheme *s,
                    const rf_blocking *b) {
    const rf_conv_job *job = problem->subject;
    const rf_layer *l = &b->layer;
    const double density = rf_transformed_density(job, s);
    const double sums = s->filters * s->pixels;
    const double filters = fmin(s->filters, l->out_channels);
    const double taps = fmin(b->steps * s->depth, l->in_channels) * rf_taps(l);
    const double terms = density * taps * filters;
    const double places = (double)l->in_channels * (double)b->spans.span;
    const double copies = places / b->pack / w->group_size;
    const double list_copies = b->steps * up((double)b->stage_weights, 4 * w->group_size);
    const double conflicts = bank_conflicts(l, &b->spans);
    const double stores = sums * s->down * up(s->across, WARP);
    w->products = terms * s->pixels;
    if (s->method == RF_BY_LISTS) {
        const double scatter = l->is_nhwc ? 2.1 : 1;
        w->kind = RF_LISTS_WORK;
        w->others = terms * (2 * s->pixels + 2) + b->steps * s->filters * 16;
        w->lines = terms * (s->pixels * conflicts + 1) + b->steps * s->filters;
        w->trips = 2 + b->steps + (terms / 4 + 2 * b->steps * s->filters) / 4;
        w->registers = BASE_REGISTERS + sums + 2 * s->pixels;
        w->group_delay = 3.33 * scatter * places / WARP;
        w->wave_delay = 4.44 * scatter * stores;
    } else {
        const double reads = taps * (1 - pow(1 - density, filters)) * s->pixels;
        const double scatter = l->is_nhwc ? 3.2 : 1;
        w->kind = RF_CONSTANTS_WORK;
        w->others = reads;
        w->lines = reads * conflicts;
        w->trips = 2 + b->steps * 2.0 / s->stages;
        w->registers = BASE_REGISTERS + 10 + sums;
        w->group_delay = (b->pack == 1 ? 4 : 1.9 / b->pack) * scatter * places / WARP;
        w->wave_delay = 1.88 * scatter * stores + b->steps * (s->stages == 2 ? 470 : 122);
        add_code_delays(w, problem->device, s, b, w->products + reads);
    }
    if (w->registers > rf_registers_within(problem->device, b->group_size))
        w->products *= 1.3; /* for spills */
    w->others += START + 30 * (s->pixels + up((double)b->spans.span / b->pack, w->group_size)) +
                 b->steps * 40 + 2 * (copies + list_copies);
    w->lines += copies * (l->is_nhwc ? 6 : 2 + b->pack) + 8 * list_copies;
    w->wave_delay += w->group_delay / b->steps / 4; /* the first stage, which nothing overlaps */
    w->loaded_bytes = WORD * places * w->groups;
    w->cache_bytes = w->loaded_bytes + WORD * w->groups * b->steps * (double)b->stage_weights;
    w->bytes = WORD * (input_values(l) + output_values(l) + 2 * (double)job->census.non_zeros);
    w->tile_use = output_values(l) / (w->groups * s->down * s->across * sums);
    add_stores(w, s, b, sums, l->is_nhwc ? WARP : 2);
}

/* A load at any word takes two turns. */
void rf_simd_lists_work(rf_work *w, const rf_conv_job *job, const rf_conv_scheme *s,
                        const rf_blocking *b) {
    const rf_layer *l = &b->layer;
    const double filters = l->out_channels / up(l->out_channels, s->down);
    const double terms = rf_transformed_density(job, s) * rf_terms(l) * filters;
    const double span = (double)b->spans.span;
    const double moves =
        (l->in_channels * span + filters * s->pixels * s->lanes) / fmin(s->lanes, b->spans.pitch);
    w->products = terms * s->pixels;
    w->lines = terms * (1.6 * s->pixels + 2);
    w->others = 20 * START + 12 * moves + 4 * b->step * span / s->lanes +
                b->steps * filters * (60 + 4 * s->pixels);
    w->registers = s->pixels + 2;
    w->cache_bytes = WORD * b->step * span;
    w->loaded_bytes = WORD * l->in_channels * span * w->groups;
    w->tile_use = output_values(l) / (w->groups * filters * s->pixels * s->lanes);
}
