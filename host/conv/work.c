#include "host/conv/work.h"

#include "host/conv/counting.h"
#include "host/conv/sparse_work.h"

constexpr int NEAR_STRIP_BYTES = 48 << 10;

double rf_transformed_density(const rf_conv_job *job, const rf_conv_scheme *scheme) {
    const int inner = scheme->winograd;
    if (!inner)
        return (double)job->census.non_zeros / (double)rf_weight_count(&job->layer);
    return (4 * job->census.filled[0] + 4 * inner * job->census.filled[1] +
            inner * inner * job->census.filled[2]) /
           rf_points(scheme);
}

/* Of the cache, that a warp touches where its lanes lie `spacing` words apart in runs of `run`. */
static double lines_touched(double spacing, double run) {
    return run >= WARP ? fmin(spacing, WARP)
                       : fmin(WARP, WARP / run * (1 + (run - 1) * spacing / WARP));
}

static double input_rows(const rf_layer *l, int rows) {
    return fmin(rf_rows_for(l, rows), (double)rows * l->kernel_height);
}

/* Of window.cl, so many times, where `run` work-items lie side by side. */
static void add_windows(rf_work *w, const rf_conv_scheme *s, const rf_blocking *b, double count,
                        double run, int sample_bytes) {
    const double own = s->columns * b->layer.stride_x;
    const double margins = fmax(
        0, fmin(rf_columns_for(&b->layer, s->columns), s->columns * b->layer.kernel_width) - own);
    const double own_loads = own / b->pack;
    const double margin_loads = fmin(margins, (b->held - own) / b->pack);
    const double lines = lines_touched(own * sample_bytes / WORD, run);
    const double unlent = s->shuffle ? fmin(1, up(margins / 2, own) / fmin(run, WARP)) : 1;
    const double conversions =
        sample_bytes == 1 ? 2 * (own + (s->shuffle ? b->held - own : margins)) : 0;
    w->others += count * (3 + 2 * (own_loads + margin_loads) + (own + margins) / 2 +
                          s->shuffle * 2 * margins + conversions);
    w->lines +=
        count * (own_loads * lines + (s->shuffle ? margins + margin_loads : margin_loads * lines));
    w->loaded_bytes += count * (own + margins * unlent) * sample_bytes * w->groups * w->group_size;
}

static void direct_work(rf_work *w, const rf_conv_job *job, const rf_conv_scheme *s,
                        const rf_blocking *b) {
    const rf_layer *l = &b->layer;
    const bool is_fused = job->kind == RF_BLOCK;
    const double channels = (double)rf_group_channels(l) / s->split;
    const double tile = s->rows * s->columns;
    const double rows = input_rows(l, s->rows);
    const double abreast = (double)s->group / s->split;
    const bool follows_on = s->rows * l->stride_y == 1 && rf_group_channels(l) == 1;
    const double run = follows_on ? abreast : fmin(up(l->out_width, s->columns), abreast);
    const double row_weights = up(l->kernel_width * (is_fused ? 1 : s->filters), 4);
    const double weight_loads = l->kernel_height * row_weights * (s->unroll ? 1 : s->rows) +
                                is_fused * (1 + up(s->filters, 4));
    w->products = channels * tile * (is_fused ? rf_taps(l) + s->filters : rf_taps(l) * s->filters);
    w->others =
        channels * (6 + weight_loads + is_fused * 4 * tile + !s->unroll * rows * (8 + 6 * s->rows));
    w->kind = is_fused ? RF_FUSED_DIRECT_WORK : RF_DIRECT_WORK;
    w->lines = channels * weight_loads *
               fmax(2, WARP / (l->groups > 1 ? fmin(abreast, up(l->out_height, s->rows) *
                                                                 up(l->out_width, s->columns))
                                             : abreast));
    w->code = w->products / channels * s->depth / (s->unroll ? 1 : l->kernel_height);
    w->trips = 1 + channels * (s->ahead ? 1.0 / s->depth : s->unroll ? 1 + rows / 4 : rows);
    w->registers = BASE_REGISTERS + (s->filters + is_fused) * tile +
                   (s->ahead ? rf_columns_for(l, s->columns) * rows * s->depth
                             : fmin(b->held * rows * s->depth, 2 * b->held + 16)) +
                   4 * row_weights * fmin(s->rows, l->kernel_height) +
                   is_fused * fmin(s->filters, 12);
    const double blocks = up(rf_group_filters(l), s->filters);
    const double group_rows = s->rows * fmax(1, abreast / up(l->out_width, s->columns));
    w->cache_bytes = WORD * (input_values(l) * blocks *
                                 fmin(1 + (l->kernel_height - 1) / group_rows, l->kernel_height) +
                             w->groups * rf_group_channels(l) * 4 * weight_loads);
    w->tile_use = output_values(l) / (w->groups * abreast * tile * s->filters);
    add_windows(w, s, b, channels * rows, run, WORD);
    add_stores(w, s, b, tile * s->filters, lines_touched(s->columns, run));
}

static void filter_work(rf_work *w, const rf_conv_job *job, const rf_conv_scheme *s,
                        const rf_blocking *b) {
    const rf_layer *l = &b->layer;
    const rf_samples *samples = &job->samples;
    const double tile = s->rows * s->columns;
    const double rows = rf_rows_for(l, s->rows);
    const double group_rows = (double)s->rows * s->group / s->across;
    w->products = samples->is_separable
                      ? rows * s->columns * l->kernel_width + tile * l->kernel_height
                      : tile * rf_taps(l);
    w->others = 6 * rows + (s->unroll ? 0 : w->products / s->columns / 2 + 3 * rows * s->rows) +
                (samples->output_bytes == 1) * 4 * tile;
    w->kind = RF_FILTER_WORK;
    w->code = w->products / (s->unroll ? 1 : l->kernel_height);
    w->trips = s->ahead ? 2 : s->unroll ? 1 + rows / 2 : 2 * rows;
    w->registers = BASE_REGISTERS + tile + b->held * (s->ahead ? rows : 1 + s->unroll);
    w->tile_use = output_values(l) / (w->groups * w->group_size * tile);
    add_windows(w, s, b, rows, s->across, samples->input_bytes);
    add_stores(w, s, b, tile,
               lines_touched((double)s->columns * samples->output_bytes / WORD, s->across));
    w->cache_bytes =
        w->cache_bytes * samples->output_bytes / WORD +
        input_values(l) * samples->input_bytes * (1 + (l->kernel_height - 1) / group_rows);
    w->bytes = input_values(l) * (samples->input_bytes + samples->output_bytes);
}

static void staged_work(rf_work *w, const rf_conv_job *job, const rf_conv_scheme *s,
                        const rf_blocking *b) {
    const rf_layer *l = &b->layer;
    const rf_samples *samples = &job->samples;
    const double tile = s->rows * s->columns;
    const double copy_rows = rf_rows_for(l, s->group / s->across * s->rows);
    const double copies = copy_rows * b->pixel_pitch / b->pack / s->group;
    const double first_rows = samples->is_separable ? up(copy_rows * s->across, s->group) : 0;
    const double runs = samples->is_separable ? 1 : up(l->kernel_width, s->columns);
    const double reads = first_rows * (1 + up(rf_columns_for(l, s->columns), s->columns)) +
                         runs * rf_rows_for(l, s->rows) * (s->columns > 1 && runs > 1 ? 2 : 1);
    w->products = samples->is_separable
                      ? first_rows * s->columns * l->kernel_width + tile * l->kernel_height
                      : tile * rf_taps(l);
    w->others = reads + 4 * runs + rf_taps(l) / (samples->is_separable ? l->kernel_width : 2.0) +
                copies * (samples->input_bytes == 1 ? 10 + 2 * b->pack : 9) +
                (samples->output_bytes == 1) * 4 * tile;
    w->lines =
        (reads * s->columns + 2 * copies * b->pack) * (s->across * s->columns < WARP ? 2 : 1);
    w->kind = RF_STAGED_WORK;
    w->trips = 2;
    w->registers =
        BASE_REGISTERS + 10 + tile * (rf_taps(l) > RF_PLAIN_SUM_TERMS ? 2 : 1) + 4 * s->columns;
    w->code = tile * l->kernel_height *
              (samples->is_separable ? 1 : fmin(2 * s->columns - 1, l->kernel_width));
    w->tile_use = output_values(l) / (w->groups * w->group_size * tile);
    w->loaded_bytes = w->groups * copy_rows * b->pixel_pitch * samples->input_bytes;
    add_stores(w, s, b, tile,
               lines_touched((double)s->columns * samples->output_bytes / WORD, s->across));
    w->cache_bytes = w->cache_bytes * samples->output_bytes / WORD + w->loaded_bytes;
    w->bytes = input_values(l) * (samples->input_bytes + samples->output_bytes);
}

static void depthwise_work(rf_work *w, const rafter_device *device, const rf_conv_scheme *s,
                           const rf_blocking *b) {
    const rf_layer *l = &b->layer;
    const double tile = s->rows * s->columns;
    const double columns = fmin(rf_columns_for(l, s->columns), s->columns * l->kernel_width);
    const double loads = input_rows(l, s->rows) * columns;
    const double width = rf_is_cpu(device) ? 1 : s->lanes;
    const double group_tiles = fmax(1, (double)s->group / b->across);
    const double group_columns = fmin(l->out_width, group_tiles * s->columns);
    const double group_rows = fmin(l->out_height, group_tiles * tile / group_columns);
    if (b->across * s->lanes < l->out_channels) /* memory is slower for short pieces of pixels */
        w->bytes *= 1 + 1.5 / (b->across * s->lanes);
    w->kind = RF_DEPTHWISE_WORK;
    w->code = w->products = tile * rf_taps(l) * width;
    w->others = START + loads * (2 + width / 2) + rf_taps(l) + tile * (2 + 2 * width);
    w->lines = (loads + rf_taps(l) + tile) *
               (rf_is_cpu(device) ? width : lines_touched(s->lanes, b->across));
    w->trips = 1 + loads * s->lanes / 48;
    w->registers = rf_is_cpu(device) ? tile + fmin(columns, 4)
                                     : BASE_REGISTERS + width * (tile + 2 * columns + rf_taps(l));
    w->cache_bytes =
        WORD * (output_values(l) + w->groups * fmin(s->group, b->across) * s->lanes * rf_taps(l) +
                output_values(l) * rf_rows_for(l, (int)group_rows) / group_rows *
                    rf_columns_for(l, (int)group_columns) / group_columns);
    w->loaded_bytes = WORD * loads * s->lanes * w->groups * w->group_size;
    w->tile_use = output_values(l) / (w->groups * w->group_size * tile * s->lanes);
}

static void gemm_work(rf_work *w, const rf_conv_job *job, const rf_conv_scheme *s,
                      const rf_blocking *b) {
    const rf_layer *l = &b->layer;
    const bool is_fused = job->kind == RF_BLOCK;
    const double terms = (double)b->steps * s->depth;
    const double sums = s->filters * s->pixels;
    const double tile_pixels = s->pixels * s->across;
    const double filter_run = s->filters % 4 == 0 ? 4 : s->filters % 2 == 0 ? 2 : 1;
    const double weight_copies = up((double)b->step * b->weight_pitch, 4 * w->group_size);
    const double pixel_copies = up(b->step * tile_pixels, b->pack * w->group_size);
    const double taps = is_fused ? rf_taps(l) : 1;
    const double per_copy = is_fused                         ? taps * (l->is_nhwc ? 10 : 14)
                            : rf_is_pointwise(l)             ? 3
                            : rf_group_channels(l) % b->step ? 16
                                                             : 6;
    const double reads =
        s->filters / filter_run + (l->is_nhwc ? s->pixels / 4.0 : up(s->pixels, 4));
    const double scatter = l->is_nhwc
                               ? fmax(1, 16 / fmin(b->step, rf_group_channels(l) * l->kernel_width))
                               : l->stride_x;
    const double conflicts = fmax(1, WARP / (double)(s->down * s->across));
    if (s->tensor) { /* an instruction for 1,024 terms takes as long as 6 for 32 */
        w->products = terms * sums * 6 / WARP;
        w->others = terms * (reads + s->pixels) / 4;
        w->lines = terms * (s->filters + s->pixels) / 4;
    } else if (s->zero_skip) {
        const double sharing = fmax(1, (double)WARP / s->across);
        const bool branches = s->pixels > 8; /* a shorter run is only masked, and takes its turns */
        w->products =
            terms * sums * (branches ? 1 - pow(1 - rf_transformed_density(job, s), sharing) : 1);
        w->others = terms * (reads + (branches ? 12 : 1) * s->filters);
        w->lines = terms * (s->filters / 2.0 + s->pixels);
    } else {
        w->products = terms * sums;
        w->others = terms * reads;
        w->lines =
            terms *
            fmax(reads, (s->filters + s->pixels) / 2.0 * (s->down < 4 || s->across < 4 ? 1.5 : 1)) *
            conflicts;
    }
    w->others += b->steps * (16 + 2 * weight_copies + per_copy * pixel_copies) +
                 !s->tensor * (up(terms, rf_part_terms(s)) - 1) * 3 * sums;
    w->lines += b->steps * 2 * (4 * weight_copies + taps * pixel_copies * b->pack * scatter);
    w->kind = is_fused ? RF_FUSED_GEMM_WORK : s->tensor ? RF_TENSOR_WORK : RF_GEMM_WORK;
    w->code = w->products / b->steps;
    w->trips = is_fused ? b->steps : 1 + (b->steps - 1) * 2.0 / s->stages;
    w->registers = BASE_REGISTERS + 10 + sums + 2 * s->filters + (l->is_nhwc ? 4 : 2) * s->pixels;
    w->loaded_bytes = WORD * w->groups * b->steps * b->step * tile_pixels * taps;
    w->cache_bytes = WORD * w->groups * b->steps * b->step *
                     (b->weight_pitch + tile_pixels * sqrt(taps) * scatter);
    w->tile_use = output_values(l) / (w->groups * s->down * s->across * sums);
    add_stores(w, s, b, sums, l->is_nhwc ? fmin(s->across, 8) : fmax(4, WARP / (double)s->across));
}

/* The arithmetic instructions of one transform of a tile. */
static double transform_products(const rf_conv_scheme *s) {
    return rf_points(s) * (s->winograd == 2 ? 2 : s->add_opt ? 4 : 12);
}

static void fused_winograd_work(rf_work *w, const rf_conv_job *job, const rf_conv_scheme *s,
                                const rf_blocking *b) {
    const rf_layer *l = &job->layer;
    const double points = rf_points(s);
    const double tile_pixels = s->pixels * s->across;
    const double terms = (double)b->steps * s->depth * rf_rounds(s);
    const double sums = rf_rounds(s) * s->filters * s->pixels;
    const double turns = s->depth * tile_pixels / w->group_size;
    const double spreads = b->steps * turns;
    const double gathers = b->weight_pitch * tile_pixels / w->group_size;
    const double loads = points / (l->is_nhwc || l->in_width % s->winograd ? 1 : 2);
    const double weight_copies =
        b->steps * up((double)b->step * b->weight_pitch, 4 * w->group_size);
    const double parts = up(rf_group_channels(l), rf_part_terms(s));
    w->products = terms * s->filters * s->pixels;
    w->others = START + terms * (s->filters / 4.0 + up(s->pixels, 4)) + b->steps * 20 +
                2 * weight_copies + spreads * (transform_products(s) + points + 3 * loads) +
                parts * 2 * sums + gathers * (START + transform_products(s) + points);
    w->lines = terms * (s->filters + s->pixels) / 2 + 8 * weight_copies + sums +
               (spreads + gathers) * (points + 4 * loads);
    w->kind = RF_FUSED_WINOGRAD_WORK;
    w->code = w->products / b->steps;
    w->trips = 4 + b->steps;
    w->registers = BASE_REGISTERS + sums + ceil(turns) * points + s->filters + s->pixels;
    w->loaded_bytes = WORD * w->groups * b->terms * tile_pixels;
    w->cache_bytes = w->loaded_bytes * (s->winograd + 2) * s->winograd / points +
                     WORD * (w->groups * b->terms * b->weight_pitch + output_values(l));
    w->bytes = WORD * (input_values(l) + output_values(l) + (double)l->out_channels * b->terms);
    w->tile_use = output_values(&b->layer) / (w->groups * b->weight_pitch * tile_pixels);
}

static void strips_work(rf_work *w, const rf_conv_job *job, const rf_conv_scheme *s,
                        const rf_blocking *b) {
    const rf_layer *l = &b->layer;
    const double across = up(l->out_width, s->columns * s->lanes) /
                          up(l->out_width, s->across * s->columns * s->lanes);
    const double down = up(l->out_height, s->rows) / up(l->out_height, s->down * s->rows);
    const double tile = s->rows * s->columns;
    const double passes = job->samples.is_separable ? 1 : l->kernel_width;
    const double rows = rf_rows_for(l, (int)(down * s->rows));
    const double along =
        job->samples.is_separable ? rows * across * s->columns * l->kernel_width : 0;
    const double samples = rf_columns_for(l, (int)(across * s->columns * s->lanes));
    const double per_copy = WORD * rows * samples > NEAR_STRIP_BYTES ? 6 : 3;
    w->products = s->depth * (across * down * tile * passes * l->kernel_height +
                              along * 4 / fmin(4, s->columns));
    w->lines = s->depth * (across * down * passes *
                               (1.5 * input_rows(l, s->rows) * s->columns + l->kernel_height) +
                           1.5 * along);
    w->others = s->depth * (4 * START + rows * (2 * START + per_copy * samples / s->lanes) +
                            across * down * (4 * tile + 10 * passes));
    w->registers = tile + s->columns + fmin(s->rows, l->kernel_height);
    w->cache_bytes = WORD * rf_rows_for(l, s->rows) * samples;
    w->loaded_bytes = job->samples.input_bytes * rows * samples * w->groups * s->depth;
    w->tile_use = output_values(l) / (w->groups * s->depth * across * down * tile * s->lanes);
}

static void panels_work(rf_work *w, const rf_conv_job *job, const rf_conv_scheme *s,
                        const rf_blocking *b) {
    const rf_layer *l = &b->layer;
    const double blocks =
        up(rf_group_filters(l), s->filters) / up(rf_group_filters(l), s->filters * s->down);
    const double sums = blocks * s->filters * s->pixels;
    const double terms = b->terms * (s->zero_skip ? rf_transformed_density(job, s) : 1);
    const double scattered = l->is_nhwc || l->stride_x > 1
                                 ? 1
                                 : fmin(1, (double)s->lanes / l->out_height / l->out_width);
    const double per_vector = 3 + 4 * scattered * s->lanes;
    w->products = terms * sums;
    w->lines = terms * (s->zero_skip ? 1.5 * (sums + 2 * blocks * s->filters)
                                     : blocks * (s->filters + s->pixels));
    w->others = START + (b->terms + sums / s->pixels) * s->pixels * per_vector +
                b->steps * (4 * sums + 30 * blocks * (s->zero_skip ? 2 * s->filters : 1)) +
                (rf_taps(l) + b->steps) * s->pixels * s->lanes * 20;
    w->registers = s->zero_skip ? s->pixels + 2 : s->filters * s->pixels + s->pixels + 1;
    w->cache_bytes = WORD * (double)b->step * s->pixels * s->lanes;
    w->loaded_bytes = WORD * (double)b->terms * s->pixels * s->lanes * w->groups;
    w->tile_use = output_values(l) / (w->groups * sums * s->lanes);
}

/* A kernel of winograd.cl or im2col.cl, for the working space of so many values. */
static rf_work transform_work(const rf_conv_scheme *s, const rf_blocking *b, size_t values,
                              double others) {
    const double points = rf_points(s);
    const double bytes =
        WORD * (double)values * (1 + (s->winograd ? s->winograd * s->winograd / points : 1));
    return (rf_work){.launches = (double)b->chunks,
                     .groups = up((double)values / points / s->lanes, b->transform_group),
                     .group_size = b->transform_group,
                     .registers = s->lanes > 1 ? 0 : BASE_REGISTERS + points,
                     .products = points * (s->add_opt ? 4 : 12),
                     .others = s->lanes * (START + points * others),
                     .lines = points * (s->lanes > 1 ? s->lanes : 3),
                     .trips = 2,
                     .cache_bytes = s->lanes > 1 ? 0 : bytes,
                     .bytes = bytes,
                     .tile_use = 1,
                     .kind = RF_TRANSFORM_WORK};
}

size_t rf_work_of(const rf_problem *problem, const rf_conv_scheme *scheme,
                  rf_work works[RF_MAX_WORKS]) {
    const rf_conv_job *job = problem->subject;
    const rf_blocking b = rf_blocking_of(problem, scheme);
    rf_work *w = works;
    *w = (rf_work){.launches = (double)b.chunks,
                   .groups = (double)b.groups,
                   .group_size = b.group_size,
                   .local_bytes = (double)b.local_bytes,
                   .bytes = WORD * (input_values(&b.layer) + output_values(&b.layer) +
                                    (double)b.layer.out_channels * b.terms),
                   .tile_use = 1};
    switch (scheme->method) {
    case RF_BY_DIRECT:
        direct_work(w, job, scheme, &b);
        break;
    case RF_BY_DEPTHWISE:
        depthwise_work(w, problem->device, scheme, &b);
        break;
    case RF_BY_GEMM:
        gemm_work(w, job, scheme, &b);
        break;
    case RF_BY_FUSED_WINOGRAD:
        fused_winograd_work(w, job, scheme, &b);
        break;
    case RF_BY_LISTS:
    case RF_BY_CONSTANTS:
        rf_sparse_work(w, problem, scheme, &b);
        break;
    case RF_BY_FILTER:
        filter_work(w, job, scheme, &b);
        break;
    case RF_BY_STAGED:
        staged_work(w, job, scheme, &b);
        break;
    case RF_BY_STRIPS:
        strips_work(w, job, scheme, &b);
        break;
    case RF_BY_SIMD_LISTS:
        rf_simd_lists_work(w, job, scheme, &b);
        break;
    case RF_BY_PANELS:
        panels_work(w, job, scheme, &b);
        break;
    default: /* a library's kernels are unknown: say a work-item for each output */
        w->group_size = b.transform_group;
        w->groups = up((double)b.gathered_values, b.transform_group);
        w->products = b.terms * (rf_skips_zeros(scheme) ? rf_transformed_density(job, scheme) : 1);
        break;
    }
    if (scheme->skip_blanks) { /* as if each blank run of the sample were in a blank step */
        w->others += w->products / 16;
        w->products *= 1 - job->blank_share;
        w->lines *= 1.1 - job->blank_share;
    }
    if (!b.chunk)
        return 1;
    works[1] = transform_work(scheme, &b, b.spread_values, 5);
    works[2] = transform_work(scheme, &b, b.gathered_values, 3);
    return 3;
}
