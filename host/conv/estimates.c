/* The sizes of tiles and groups are those that the model finds fastest. Rules set the rest. */
#include "host/conv/estimates.h"

#include "host/conv/algorithms.h"
#include "host/conv/cost.h"
#include "host/conv/work.h"

#include <math.h>

constexpr int LEAST_WINOGRAD_CHANNELS = 16;
constexpr int MOST_DIRECT_TERMS = 1024;
constexpr int MOST_DIRECT_TAPS = 81;
constexpr int MOST_LISTED_SUMS = 32;
constexpr int SPARE_REGISTERS = 30; /* beside the sums of constants */
constexpr int LARGEST_USUAL_GROUP = 256;

bool rf_is_pruned(const rf_conv_job *job) {
    return 5 * job->census.non_zeros <= 3 * rf_weight_count(&job->layer);
}

/* A run gains at most the time of its terms from lists, which is a cycle of a unit for a warp's. */
static bool may_repay_constants(const rf_problem *problem, const rf_conv_scheme *scheme) {
    const rf_conv_job *job = problem->subject;
    const rafter_device *device = problem->device;
    const double terms = (double)job->census.non_zeros * (double)rf_pixel_count(&job->layer);
    return rf_making_cycles(problem, scheme) <
           2 * terms / device->unit.lanes / device->info.compute_units + 2000;
}

bool rf_conv_method_suits(const rf_problem *problem, const rf_conv_scheme *scheme) {
    const rf_conv_job *job = problem->subject;
    const rf_layer *layer = rf_last_layer(job);
    if (rf_object_to_method(problem, scheme))
        return false;
    if (scheme->method == RF_BY_PARTS || scheme->method == RF_BY_DEPTHWISE ||
        scheme->method == RF_BY_LIBRARY)
        return true;
    if (scheme->method == RF_BY_MATRIX)
        return rf_is_pruned(job);
    if (rf_is_for_cpus(scheme) != rf_is_cpu(problem->device))
        return false;
    if (rf_is_staged_sparse(scheme))
        return rf_is_pruned(job) &&
               (scheme->method == RF_BY_LISTS || may_repay_constants(problem, scheme));
    if (scheme->method == RF_BY_SIMD_LISTS)
        return rf_is_pruned(job);
    if (scheme->method == RF_BY_FILTER)
        return rf_taps(layer) <= MOST_DIRECT_TAPS;
    if (scheme->winograd)
        return RF_MIN(rf_group_channels(layer), rf_group_filters(layer)) >= LEAST_WINOGRAD_CHANNELS;
    return scheme->method != RF_BY_DIRECT || rf_taps(layer) == 1 || rf_group_channels(layer) == 1 ||
           (rf_terms(layer) <= MOST_DIRECT_TERMS && layer->stride_x == 1);
}

double rf_cycles_if_valid(const rf_problem *problem, const rf_conv_scheme *scheme) {
    return rf_object_to_conv_scheme(problem, scheme)
               ? INFINITY
               : rf_conv_cycles(problem, scheme) + rf_making_cycles(problem, scheme);
}

typedef struct hunt {
    const rf_problem *problem;
    rf_conv_scheme next, best;
    double least;
    const rf_parameter *parameters[RF_MAX_PARAMETERS];
    int *fields[RF_MAX_PARAMETERS]; /* of `next` */
    size_t count;
} hunt;

/* OpenCL's drivers may refuse larger ones once the kernel is built, which takes long with
 * constants. */
static int largest_usual_group(const rafter_device *device, const rf_conv_scheme *s) {
    if (device->backend->language != RF_CUDA_CPP)
        return LARGEST_USUAL_GROUP;
    return LARGEST_USUAL_GROUP * (rf_is_staged_sparse(s)              ? 4
                                  : s->method == RF_BY_FUSED_WINOGRAD ? 2
                                                                      : 1);
}

/* Leaves out most of the space, unseen: tiles that are mostly empty, and groups of odd sizes. */
static bool is_plausible(const hunt *h, bool is_complete) {
    const rf_conv_scheme *s = &h->next;
    const rafter_device *device = h->problem->device;
    const rf_conv_job *job = h->problem->subject;
    const rf_layer *layer = rf_last_layer(job);
    const int limit = rf_power_within(rf_group_limit(h->problem), largest_usual_group(device, s));
    const int group = rf_is_staged_product(s) || rf_is_staged_sparse(s)
                          ? s->down * s->across * s->split
                          : s->group;
    const int filters = s->filters * (s->method == RF_BY_STRIPS ? 1 : s->down);
    const bool has_fours = s->method == RF_BY_FUSED_WINOGRAD ||
                           s->method == RF_BY_CONSTANTS; /* of filters, at the least */
    if (group > limit ||
        (is_complete && !rf_is_cpu(device) && 8 * group < RF_MIN(limit, LARGEST_USUAL_GROUP)))
        return false;
    if (filters >= RF_MAX(2 * rf_group_filters(layer), s->tensor || s->method == RF_BY_SIMD_LISTS
                                                           ? 32
                                                       : has_fours ? 8
                                                                   : 2) ||
        s->lanes > RF_MAX(device->info.vector_lanes, rf_is_cpu(device) ? 4 : 2))
        return false;
    if (s->method == RF_BY_STRIPS &&
        ((s->down > 1 && s->down * s->rows >= 2 * layer->out_height) ||
         (s->across > 1 && s->across * s->columns * s->lanes >= 2 * layer->out_width)))
        return false;
    if (rf_is_staged_sparse(s))
        return s->filters * s->pixels <=
                   (s->method == RF_BY_LISTS
                        ? MOST_LISTED_SUMS
                        : rf_registers_within(device, group) - SPARE_REGISTERS) &&
               s->split * s->depth < 2 * layer->in_channels &&
               (!is_complete || s->across >= device->unit.lanes);
    if (s->method != RF_BY_GEMM)
        return s->rows < 2 * (rf_is_pointwise(&job->layer) ? 1 : layer->out_height);
    const size_t pixels =
        s->winograd ? rf_tile_count(layer, s->winograd, s->winograd) : rf_pixel_count(layer);
    return (size_t)s->pixels * s->across < 2 * RF_MAX(pixels, 64) &&
           s->split * (s->depth - 1) < 2 * RF_MAX(rf_terms(layer), 4);
}

/* Each parameter is left at its least, so that what is implausible stays so with any values of the
 * rest. */
static void hunt_from(hunt *h, size_t index) {
    if (!is_plausible(h, index == h->count))
        return;
    if (index == h->count) {
        const double cycles = rf_cycles_if_valid(h->problem, &h->next);
        if (cycles < h->least) {
            h->least = cycles;
            h->best = h->next;
        }
        return;
    }
    const rf_parameter *parameter = h->parameters[index];
    for (size_t i = parameter->count; i-- > 0;) {
        *h->fields[index] = parameter->values[i];
        hunt_from(h, index + 1);
    }
}

/* Goes through the parameters that are named. */
static rf_conv_scheme fastest(const rf_problem *problem, const rf_algorithm *algorithm,
                              rf_conv_scheme start, const char *const *names) {
    hunt h = {problem, start, .least = INFINITY};
    for (const rf_parameter *p = algorithm->parameters;
         p < algorithm->parameters + algorithm->parameter_count; p++) {
        for (const char *const *name = names; *name; name++) {
            if (strcmp(*name, p->name) == 0) {
                h.parameters[h.count] = p;
                h.fields[h.count] = rf_conv_field(&h.next, p);
                *h.fields[h.count++] = p->values[0];
            }
        }
    }
    h.best = h.next;
    hunt_from(&h, 0);
    return h.best;
}

#define FASTEST(start, ...) \
    fastest(problem, algorithm, start, (const char *const[]){__VA_ARGS__, nullptr})

static rf_conv_scheme faster(const rf_problem *problem, rf_conv_scheme a, rf_conv_scheme b) {
    return rf_cycles_if_valid(problem, &a) <= rf_cycles_if_valid(problem, &b) ? a : b;
}

static rf_conv_scheme estimate_product(const rf_problem *problem, const rf_algorithm *algorithm,
                                       rf_conv_scheme s) {
    return s.method == RF_BY_PANELS
               ? FASTEST(s, "filters", "pixels", "down", "depth")
               : FASTEST(s, "filters", "pixels", "down", "across", "split", "depth", "stages");
}

/* With and without the one technique that the problem permits. */
static rf_conv_scheme estimate_products(const rf_problem *problem, const rf_algorithm *algorithm,
                                        rf_conv_scheme s) {
    const rf_conv_job *job = problem->subject;
    const rf_conv_scheme plain = estimate_product(problem, algorithm, s);
    s.zero_skip = (s.winograd || s.method == RF_BY_PANELS) && rf_is_pruned(job);
    s.tensor = s.method == RF_BY_GEMM && !s.winograd && job->allows_tf32 &&
               problem->device->unit.has_ampere_ptx;
    return s.zero_skip || s.tensor ? faster(problem, plain, estimate_product(problem, algorithm, s))
                                   : plain;
}

/* The tiles, and then the details for them, as the whole space is too large. */
static rf_conv_scheme estimate_sparse(const rf_problem *problem, const rf_algorithm *algorithm,
                                      rf_conv_scheme s) {
    rf_conv_scheme found[2];
    s.pack = rf_widest_pack(&((const rf_conv_job *)problem->subject)->layer);
    s.stages = s.method == RF_BY_CONSTANTS ? 3 : 2;
    s.stagger = s.method == RF_BY_CONSTANTS ? 8 : 1;
    for (s.compact = 0; s.compact < 2; s.compact++)
        found[s.compact] =
            FASTEST(FASTEST(s, "filters", "pixels", "down", "across", "split", "depth"), "depth",
                    "stages", "pack", "stagger");
    return faster(problem, found[0], found[1]);
}

static rf_conv_scheme estimate_tiles(const rf_problem *problem, const rf_algorithm *algorithm,
                                     rf_conv_scheme s) {
    const rf_conv_job *job = problem->subject;
    const rf_layer *layer = &job->layer;
    switch (s.method) {
    case RF_BY_DIRECT:
        s.shuffle = problem->device->unit.has_ptx && job->kind == RF_LAYER &&
                    layer->kernel_width > 1 && layer->dilation_x == 1;
        s.unroll = rf_taps(layer) <= MOST_DIRECT_TAPS && layer->dilation_y < 16;
        return FASTEST(s, "rows", "columns", "filters", "split", "depth", "group", "ahead");
    case RF_BY_FILTER:
        s.unroll = rf_taps(layer) <= MOST_DIRECT_TAPS;
        return FASTEST(s, "rows", "columns", "across", "group", "ahead");
    case RF_BY_STAGED:
        return FASTEST(s, "rows", "columns", "across", "group");
    case RF_BY_DEPTHWISE:
        if (!rf_is_cpu(problem->device))
            return FASTEST(s, "rows", "columns", "lanes", "across", "group");
        s.across = 0; /* a pixel's channels in a row, which the prefetchers follow */
        return FASTEST(s, "rows", "columns", "lanes", "group");
    case RF_BY_SIMD_LISTS:
        return FASTEST(s, "pixels", "down", "depth");
    case RF_BY_STRIPS:
        return FASTEST(s, "rows", "columns", "down", "across", "depth");
    case RF_BY_LISTS:
    case RF_BY_CONSTANTS:
        return estimate_sparse(problem, algorithm, s);
    case RF_BY_FUSED_WINOGRAD:
        return FASTEST(s, "filters", "pixels", "down", "across", "split", "depth");
    case RF_BY_GEMM:
    case RF_BY_PANELS:
        return estimate_products(problem, algorithm, s);
    default:
        return s;
    }
}

/* Left alone, NVIDIA's assembler saves registers by waiting for each load in turn. A cap that is
 * above the need makes it use them. */
static int roomy_cap(const rf_problem *problem, const rf_conv_scheme *s) {
    rf_work works[RF_MAX_WORKS];
    rf_work_of(problem, s, works);
    switch (works->kind) {
    case RF_FUSED_WINOGRAD_WORK:
    case RF_CONSTANTS_WORK:
        return works->registers > 120 &&
                       rf_registers_within(problem->device, (int)works->group_size) < 256
                   ? 168
                   : 0;
    case RF_GEMM_WORK:
        return works->registers <= 90 ? 96 : 0;
    case RF_DIRECT_WORK:
    case RF_DEPTHWISE_WORK:
    case RF_FILTER_WORK:
    case RF_FUSED_GEMM_WORK:
        return works->registers <= 100 ? 128 : works->registers <= 150 ? 168 : 0;
    default:
        return 0;
    }
}

/* If the next launch started early, its groups would crowd on the units that this one frees first.
 * That costs a long launch more than the early start gains. */
static bool is_long(const rf_problem *problem, const rf_conv_scheme *s) {
    const double long_cycles = s->winograd && s->method == RF_BY_GEMM ? 45000 : 20000;
    return rf_conv_cycles(problem, s) > long_cycles;
}

rf_conv_scheme rf_estimate_conv_scheme(const rf_problem *problem, const rf_algorithm *algorithm,
                                       rf_conv_scheme neutral) {
    const rafter_device *device = problem->device;
    rf_conv_scheme s = neutral;
    s.overlap = device->unit.overlaps_launches;
    s.space =
        rf_is_cpu(device)
            ? 8
            : RF_MAX(rf_power_within((double)device->info.global_bytes / (128 << 20), 512), 4);
    if (rf_is_for_cpus(&s))
        s.lanes = rf_power_within(RF_MAX(device->info.vector_lanes, 4), 16);
    s = estimate_tiles(problem, algorithm, s);
    if (device->info.limits_registers && s.method < RF_BY_STRIPS &&
        !rf_object_to_conv_scheme(problem, &s))
        s.registers = roomy_cap(problem, &s);
    if (s.registers && rf_object_to_conv_scheme(problem, &s))
        s.registers = 0;
    if (s.overlap && s.method != RF_BY_PARTS && !rf_object_to_conv_scheme(problem, &s) &&
        is_long(problem, &s))
        s.overlap = 2;
    return s;
}

rf_conv_scheme rf_estimate_twin(const rf_problem *problem, const rf_algorithm *algorithm,
                                rf_conv_scheme scheme) {
    scheme.method = RF_BY_LISTS;
    scheme.registers = 0;
    scheme.stagger_slots = scheme.stagger > 1 ? scheme.pixels * scheme.across : 0;
    return scheme.split * scheme.stagger == 1
               ? FASTEST(scheme, "filters", "pixels", "down", "across", "stages", "depth")
               : FASTEST(scheme, "filters", "pixels", "down", "across", "stages");
}
