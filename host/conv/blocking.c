/* The host's side of the sizes that the kernels work out from the same macros. */
#include "host/conv/scheme.h"

constexpr int MIB = 1 << 20;
constexpr int BANKS = 32;
constexpr int TRANSFORM_GROUP = 128;

/* The longest run of 1, 2 or 4 numbers that divides both. */
static int run_of(int a, int b) {
    return (a | b) % 4 == 0 ? 4 : (a | b) % 2 == 0 ? 2 : 1;
}

static rf_layer main_layer(const rf_conv_job *job) {
    rf_layer layer = job->layer;
    if (job->kind == RF_BLOCK) {
        layer.groups = 1;
        layer.out_channels = job->pointwise.out_channels;
        layer.activation = job->pointwise.activation;
        layer.bias = job->pointwise.bias;
    }
    return layer;
}

/* As few chunks as the space allows, all of one size, which is a multiple of `grain`. */
static void cut_into_chunks(rf_blocking *b, const rf_problem *problem, const rf_conv_scheme *scheme,
                            size_t count, size_t grain, size_t spread_each, size_t gathered_each) {
    const size_t fitting =
        (size_t)scheme->space * MIB / sizeof(float) / (spread_each + gathered_each);
    b->chunks = rf_divide_up(count, RF_MAX(fitting / grain, 1) * grain);
    b->chunk = rf_round_up(rf_divide_up(count, b->chunks), grain);
    b->spread_values = b->chunk * spread_each;
    b->gathered_values = b->chunk * gathered_each;
    b->transform_group = rf_power_within(rf_group_limit(problem), TRANSFORM_GROUP);
}

/* A pointwise layer over one row of so many tiles. */
static rf_layer products_layer(int groups, int channels, int filters, size_t tiles) {
    return (rf_layer){.images = 1,
                      .groups = groups,
                      .in_channels = groups * channels,
                      .in_height = 1,
                      .in_width = (int)tiles,
                      .out_channels = groups * filters,
                      .out_height = 1,
                      .out_width = (int)tiles,
                      .kernel_height = 1,
                      .kernel_width = 1,
                      .stride_y = 1,
                      .stride_x = 1,
                      .dilation_y = 1,
                      .dilation_x = 1};
}

static void block_winograd(rf_blocking *b, const rf_problem *problem,
                           const rf_conv_scheme *scheme) {
    const rf_layer outer = b->layer;
    const size_t points = (size_t)rf_points(scheme);
    const bool is_simd = scheme->method == RF_BY_PANELS;
    cut_into_chunks(b, problem, scheme, rf_tile_count(&outer, scheme->winograd, scheme->winograd),
                    (size_t)RF_MAX(scheme->pixels * (is_simd ? scheme->lanes : scheme->across), 4),
                    points * outer.in_channels, points * outer.out_channels);
    b->layer = products_layer((int)points * outer.groups, rf_group_channels(&outer),
                              rf_group_filters(&outer), b->chunk);
    b->layer.is_nhwc = outer.is_nhwc && !is_simd;
    b->terms = rf_group_channels(&outer);
}

static void block_window(rf_blocking *b, const rf_conv_scheme *scheme, int pitch, int out_pitch) {
    const rf_layer *layer = &b->layer;
    const int own = scheme->columns * layer->stride_x;
    b->pack = run_of(pitch, own);
    b->store_run = run_of(out_pitch, scheme->columns);
    b->margin = (int)rf_round_up(layer->pad_x, b->pack);
    b->held = b->margin +
              (int)rf_round_up(RF_MAX(rf_columns_for(layer, scheme->columns) - layer->pad_x, own),
                               b->pack);
}

static void make_room_for_slices(rf_blocking *b, const rf_conv_scheme *scheme, int sums) {
    if (scheme->split > 1)
        b->local_bytes = RF_MAX(b->local_bytes, sizeof(float) * sums * b->group_size);
}

/* One long row wastes no lanes, and is aligned more often. */
static void flatten_if_pointwise(rf_layer *layer) {
    if (rf_is_pointwise(layer)) {
        layer->in_width = layer->out_width *= layer->in_height;
        layer->in_height = layer->out_height = 1;
    }
}

static void block_direct(rf_blocking *b, const rf_conv_scheme *scheme) {
    rf_layer *layer = &b->layer;
    flatten_if_pointwise(layer);
    block_window(b, scheme, layer->in_width, layer->out_width);
    make_room_for_slices(b, scheme, scheme->filters * scheme->rows * scheme->columns);
    b->groups = rf_divide_up(rf_tile_count(layer, scheme->rows, scheme->columns) * layer->groups,
                             scheme->group / scheme->split) *
                rf_divide_up(rf_group_filters(layer), scheme->filters);
}

static void block_filter(rf_blocking *b, const rf_conv_scheme *scheme) {
    rf_extent *extent = &b->extent;
    block_window(b, scheme, (int)extent->pitch, (int)extent->out_pitch);
    const int first = (int)rf_divide_up(b->margin, scheme->columns);
    const int end = (extent->width - (b->held - b->margin) + scheme->columns) / scheme->columns;
    if (end > first) {
        extent->first_inner = (uint32_t)first;
        extent->end_inner = (uint32_t)end;
    }
    const size_t strips = rf_divide_up(extent->height, scheme->rows);
    const size_t edge_columns =
        extent->width - (extent->end_inner - extent->first_inner) * scheme->columns;
    extent->edge_groups = (uint32_t)rf_divide_up(edge_columns * strips, scheme->group);
    b->groups = extent->edge_groups + rf_divide_up(extent->end_inner, scheme->across) *
                                          rf_divide_up(strips, scheme->group / scheme->across);
}

static void block_staged(rf_blocking *b, const rf_conv_job *job, const rf_conv_scheme *scheme) {
    const rf_layer *layer = &b->layer;
    const int width = scheme->across * scheme->columns;
    const int height = scheme->group / scheme->across * scheme->rows;
    b->pack = run_of(job->samples.pitch, width);
    b->store_run = run_of(job->samples.out_pitch | layer->out_width, scheme->columns);
    b->pixel_pitch = (int)rf_round_up(
        rf_round_up(layer->pad_x, 4) - layer->pad_x + rf_columns_for(layer, width), 4);
    b->local_bytes = sizeof(float) * rf_rows_for(layer, height) *
                     (b->pixel_pitch + (job->samples.is_separable ? width : 0));
    b->groups = rf_tile_count(layer, height, width);
}

static void block_depthwise(rf_blocking *b, const rf_conv_scheme *scheme) {
    const int packs = b->layer.out_channels / scheme->lanes;
    b->across = scheme->across ? RF_MIN(scheme->across, packs) : packs;
    b->groups = rf_divide_up(rf_tile_count(&b->layer, scheme->rows, scheme->columns) *
                                 rf_round_up(packs, b->across),
                             scheme->group);
}

static void block_strips(rf_blocking *b, const rf_conv_scheme *scheme) {
    const size_t strips = rf_tile_count(&b->layer, scheme->down * scheme->rows,
                                        scheme->across * scheme->columns * scheme->lanes);
    b->groups = rf_divide_up(strips * b->layer.out_channels, scheme->depth);
}

static void block_product(rf_blocking *b, int tile_filters, int tile_pixels, int step) {
    b->step = step;
    b->steps = (int)rf_divide_up(b->terms, step);
    b->groups = b->layer.groups * rf_divide_up(rf_group_filters(&b->layer), tile_filters) *
                rf_divide_up(rf_pixel_count(&b->layer), tile_pixels);
}

/* The pitches put the lines that a warp reads at once on different banks. */
static void block_gemm(rf_blocking *b, const rf_conv_job *job, const rf_conv_scheme *scheme) {
    const rf_layer *layer = &b->layer;
    const int tile_filters = scheme->filters * scheme->down;
    const int tile_pixels = scheme->pixels * scheme->across;
    const int area = layer->out_height * layer->out_width;
    block_product(b, tile_filters, tile_pixels, scheme->depth * scheme->split);
    b->group_size = scheme->down * scheme->across * scheme->split;
    if (layer->is_nhwc) {
        b->pack = run_of(rf_group_channels(layer), 4);
        b->store_run = run_of(rf_group_filters(layer), scheme->tensor ? 2 : scheme->filters);
        b->pixel_pitch = b->step + (scheme->tensor ? 8 : 4);
    } else {
        b->pack = rf_is_pointwise(layer) && job->kind != RF_BLOCK ? run_of(area, tile_pixels) : 1;
        b->store_run = run_of(area, scheme->pixels / (scheme->tensor ? 2 : 1));
        b->pixel_pitch = tile_pixels + (scheme->tensor ? 8 : 0);
    }
    b->weight_pitch = scheme->tensor
                          ? (int)rf_round_up(tile_filters, BANKS) + (layer->is_nhwc ? 4 : 8)
                          : tile_filters;
    b->stage_weights = (size_t)b->step * b->weight_pitch;
    const size_t stage =
        b->stage_weights + (size_t)(layer->is_nhwc ? tile_pixels : b->step) * b->pixel_pitch;
    b->local_bytes =
        sizeof(float) * (stage * RF_MIN(scheme->stages, b->steps) + scheme->skip_blanks);
    make_room_for_slices(b, scheme, scheme->filters * scheme->pixels);
}

/* The terms go by step, point and channel. At the end, all sums pass through local memory. */
static void block_fused_winograd(rf_blocking *b, const rf_conv_scheme *scheme) {
    const rf_layer outer = b->layer;
    const int points = rf_points(scheme);
    const int tile_pixels = scheme->pixels * scheme->across;
    b->terms = points * (int)rf_round_up(rf_group_channels(&outer), scheme->depth);
    b->layer = products_layer(outer.groups, b->terms, rf_group_filters(&outer),
                              rf_tile_count(&outer, scheme->winograd, scheme->winograd));
    b->weight_pitch = scheme->filters * scheme->down;
    b->pixel_pitch = tile_pixels + (outer.is_nhwc ? 4 : 0);
    b->group_size = scheme->down * scheme->across * scheme->split;
    block_product(b, b->weight_pitch, tile_pixels, points * scheme->depth);
    b->stage_weights = (size_t)b->step * b->weight_pitch;
    b->local_bytes = sizeof(float) * RF_MAX(2 * b->step * (b->weight_pitch + b->pixel_pitch),
                                            points * b->weight_pitch * b->pixel_pitch);
}

/* Room for the lists of any stage, rounded up so that patterns which are alike share a build. */
static size_t list_room(const rf_conv_job *job, const rf_conv_scheme *scheme, int step) {
    const size_t lists = (size_t)scheme->filters * scheme->down * scheme->split;
    const size_t entries =
        rf_most_in_tile(&job->census, &job->layer, scheme->filters * scheme->down, step);
    const size_t numbers = rf_round_up(lists, 4) + 2 * (entries + lists);
    return rf_round_up(numbers, RF_MAX(rf_power_within((double)numbers / 8, 1 << 20), 4));
}

static void block_sparse(rf_blocking *b, const rf_conv_job *job, const rf_conv_scheme *scheme) {
    rf_layer *layer = &b->layer;
    const bool is_simd = scheme->method == RF_BY_SIMD_LISTS;
    const int tile_slots = scheme->pixels * scheme->across * scheme->lanes;
    flatten_if_pointwise(layer);
    b->spans = rf_spans_of(layer, tile_slots, scheme->pack,
                           is_simd           ? RF_WHOLE_SHEETS
                           : scheme->compact ? RF_NO_IDLE_SLOTS
                                             : RF_WHOLE_ROWS);
    b->pack = scheme->pack;
    b->store_run = layer->is_nhwc ? run_of(layer->out_channels, scheme->filters) : 1;
    b->step = scheme->depth * scheme->split;
    b->steps = (int)rf_divide_up(layer->in_channels, b->step);
    b->plain_steps = RF_MAX(job->census.plain_channels / b->step, 1);
    b->stage_weights = scheme->method == RF_BY_CONSTANTS ? 0 : list_room(job, scheme, b->step);
    b->groups = rf_divide_up(b->spans.slots, tile_slots) *
                rf_divide_up(layer->out_channels, (size_t)scheme->filters * scheme->down);
    if (is_simd)
        return;
    b->group_size = scheme->down * scheme->across * scheme->split;
    b->local_bytes = sizeof(float) * (RF_MIN(scheme->stages, b->steps) *
                                          (b->stage_weights + b->step * b->spans.span) +
                                      b->spans.span / b->pack + scheme->skip_blanks);
    make_room_for_slices(b, scheme, scheme->filters * scheme->pixels);
}

rf_blocking rf_blocking_of(const rf_problem *problem, const rf_conv_scheme *scheme) {
    const rf_conv_job *job = problem->subject;
    const rf_layer *layer = &job->layer;
    rf_blocking b = {.layer = main_layer(job),
                     .terms = rf_terms(rf_last_layer(job)),
                     .group_size = scheme->group,
                     .pack = 1,
                     .store_run = 1,
                     .across = scheme->across,
                     .plain_steps = rf_part_terms(scheme) / scheme->depth,
                     .chunks = 1,
                     .extent = {layer->in_width, layer->in_height, layer->out_width,
                                layer->out_height, (uint32_t)job->samples.pitch,
                                (uint32_t)job->samples.out_pitch,
                                .planes = (uint32_t)(layer->images * layer->out_channels),
                                .delta = job->samples.delta}};
    if (scheme->winograd && scheme->method == RF_BY_FUSED_WINOGRAD)
        block_fused_winograd(&b, scheme);
    else if (scheme->winograd)
        block_winograd(&b, problem, scheme);
    switch (scheme->method) {
    case RF_BY_DIRECT:
        block_direct(&b, scheme);
        break;
    case RF_BY_DEPTHWISE:
        block_depthwise(&b, scheme);
        break;
    case RF_BY_GEMM:
        block_gemm(&b, job, scheme);
        break;

    case RF_BY_LISTS:
    case RF_BY_SIMD_LISTS:
    case RF_BY_CONSTANTS:
        block_sparse(&b, job, scheme);
        break;
    case RF_BY_FILTER:
        block_filter(&b, scheme);
        break;
    case RF_BY_STAGED:
        block_staged(&b, job, scheme);
        break;
    case RF_BY_STRIPS:
        block_strips(&b, scheme);
        break;
    case RF_BY_PANELS:
        block_product(&b, scheme->filters * scheme->down, scheme->pixels * scheme->lanes,
                      RF_MIN(RF_MIN(scheme->depth, rf_part_terms(scheme)), b.terms));
        break;
    case RF_BY_LIBRARY:
    case RF_BY_MATRIX:
        cut_into_chunks(&b, problem, scheme, rf_pixel_count(layer),
                        scheme->method == RF_BY_MATRIX ? 16 : 1, (size_t)b.terms,
                        (size_t)layer->out_channels);
        break;
    case RF_BY_FUSED_WINOGRAD:
    case RF_BY_PARTS:
        break;
    }
    return b;
}
