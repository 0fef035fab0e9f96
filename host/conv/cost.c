#include "host/conv/cost.h"

#include "host/conv/algorithms.h"
#include "host/conv/work.h"

#include <math.h>

/* Of a GPU's compute unit, in cycles and bytes. They are fitted to the times of some thousand
 * schemes on NVIDIA's Hopper. */
static const struct {
    double launch, crowded_launch; /* the latter is added where the next launch finds no room */
    double group;
    double instruction, lone_instruction, cold_instruction;
    double last_wave;   /* the share of a wave in which memory idles, as the groups end */
    double starvation;  /* over the resident warps, the share of turns in which none is ready */
    double code_length; /* at which fetching instructions doubles their time */
    double cache_bandwidth, memory_bandwidth, cache_bytes;
} gpu = {.launch = 1820,
         .crowded_launch = 109,
         .group = 187,
         .instruction = 1.34,
         .lone_instruction = 1.17,
         .cold_instruction = 0.413,
         .last_wave = 0.297,
         .starvation = 0.841,
         .code_length = 11900,
         .cache_bandwidth = 40.9,
         .memory_bandwidth = 11.4,
         .cache_bytes = 317000};

/* What one of the other instructions, of the lines and of the trips costs. */
static const struct {
    double other, line, trip;
} weights[] = {
    [RF_DIRECT_WORK] = {0.796, 0.724, 136},     [RF_DEPTHWISE_WORK] = {0.485, 0.493, 250},
    [RF_GEMM_WORK] = {0.86, 0.546, 102},        [RF_FUSED_GEMM_WORK] = {1.09, 1.2, 966},
    [RF_FILTER_WORK] = {0.562, 0.407, 278},     [RF_STAGED_WORK] = {0.639, 0.992, 1880},
    [RF_TRANSFORM_WORK] = {0.953, 2.5, 645},    [RF_TENSOR_WORK] = {1.61, 0.565, 293},
    [RF_FUSED_DIRECT_WORK] = {2.69, 1.18, 310}, [RF_FUSED_WINOGRAD_WORK] = {1.11, 1.24, 500},
    [RF_LISTS_WORK] = {0.7, 1.0, 330},          [RF_CONSTANTS_WORK] = {0.2, 0.6, 24}};

constexpr int MOST_REGISTERS = 255;
constexpr int TENSOR_CORE_GAIN = 8;

static double cube(double value) {
    return value * value * value;
}

static double resident_groups(const rf_unit *unit, const rf_work *w, double lanes) {
    const double by_registers = unit->registers / (fmin(w->registers, MOST_REGISTERS) * lanes);
    return fmax(1, floor(fmin(fmin(unit->groups, unit->items / lanes),
                              fmin(by_registers, unit->local_bytes / (w->local_bytes + 1024)))));
}

/* The busiest unit's resources overlap, so they combine as a 3-norm. */
static double gpu_cycles(const rafter_device *device, const rf_work *w, double working_set) {
    const double units = device->info.compute_units;
    const double groups = ceil(w->groups / units);
    const double warps = ceil(w->group_size / device->unit.lanes);
    const double resident = resident_groups(&device->unit, w, warps * device->unit.lanes);
    const double spills = fmax(1, cube(cube(w->registers / MOST_REGISTERS)));
    const double length = w->code / gpu.code_length;
    const double instructions =
        (w->products * (1 + length * length) + weights[w->kind].other * w->others) * spills;
    const double issue = ceil(groups * warps / RF_SCHEDULERS) * instructions * gpu.instruction *
                         (1 + gpu.starvation / (fmin(groups, resident) * warps));
    const double near = groups * warps * w->lines * weights[w->kind].line;
    const double latency = ceil(groups / resident) *
                           (w->trips * weights[w->kind].trip + instructions * gpu.lone_instruction);
    const double cache = w->cache_bytes * groups / w->groups / gpu.cache_bandwidth;
    const double misses = fmin(1, fmax(0, 2 * working_set / (gpu.cache_bytes * units) - 1));
    const double memory = misses * w->bytes / units / gpu.memory_bandwidth *
                          (1 + gpu.last_wave * fmin(1, resident / groups));
    const double crowding = fmin(1, fmax(0, 2 - resident / groups));
    return gpu.launch + crowding * gpu.crowded_launch + w->code * gpu.cold_instruction +
           groups * w->group_delay + ceil(groups / resident) * w->wave_delay +
           cbrt(cube(issue) + cube(near) + cube(latency) + cube(cache) + cube(memory) +
                cube(groups * gpu.group));
}

/* A core starts two multiply-adds, two loads or three others a cycle. For vector kernels,
 * `cache_bytes` is what a work-item wants in the nearest cache. */
static double cpu_cycles(const rafter_device *device, const rf_conv_scheme *scheme,
                         const rf_work *w) {
    const double launch = 3e4;
    const double group = 150;
    const double near_bytes = 28e3;
    const double registers = device->info.vector_lanes >= 16 ? 32 : 16;
    const double width = ceil((double)scheme->lanes / RF_MAX(device->info.vector_lanes, 4));
    const double chains = width * scheme->pixels * scheme->rows * scheme->columns *
                          (scheme->zero_skip ? 1 : scheme->filters);
    const double spilled = fmax(0, width * w->registers - registers) / registers;
    const bool overflows = scheme->method != RF_BY_DEPTHWISE && w->cache_bytes > near_bytes;
    const double loads = w->lines * (overflows ? 1.3 : 1);
    const double item = width * (fmax(w->products * fmax(1, 9 / chains), loads) / 2 + loads / 16 +
                                 (w->products + loads) * spilled) +
                        w->others / 3;
    const double turns = w->groups / device->info.compute_units;
    return launch + (turns + 0.5) * (group + w->group_size * item);
}

static double cycles_of(const rf_problem *problem, const rf_conv_scheme *scheme,
                        const rf_work *works, size_t count) {
    double cycles = 0;
    for (const rf_work *w = works; w < works + count; w++)
        cycles += w->launches * (rf_is_cpu(problem->device)
                                     ? cpu_cycles(problem->device, scheme, w)
                                     : gpu_cycles(problem->device, w, works->bytes));
    return cycles;
}

/* A block's layer, as it runs untuned. It must not move. */
typedef struct part {
    rf_conv_job job;
    rf_problem problem;
    rf_conv_scheme scheme;
} part;

static void estimate_part(const rf_problem *block, int which, part *p) {
    p->job = rf_block_part(block->subject, which);
    p->problem = rf_conv_problem(block->device, &p->job);
    const rf_configuration untuned = p->problem.operation->favourite(&p->problem);
    p->scheme = rf_conv_scheme_of(&untuned);
}

static size_t all_work_of(const rf_problem *problem, const rf_conv_scheme *scheme,
                          rf_work works[2 * RF_MAX_WORKS]) {
    if (scheme->method != RF_BY_PARTS)
        return rf_work_of(problem, scheme, works);
    size_t count = 0;
    for (int which = 1; which >= 0; which--) {
        part p;
        estimate_part(problem, which, &p);
        count += rf_work_of(&p.problem, &p.scheme, works + count);
    }
    return count;
}

double rf_conv_cycles(const rf_problem *problem, const rf_conv_scheme *scheme) {
    rf_work works[2 * RF_MAX_WORKS];
    /* Unlike kernels overlap less than the like ones that the model was fitted to. */
    const double changeover = scheme->method == RF_BY_PARTS ? 1.2 : 1;
    return changeover * cycles_of(problem, scheme, works, all_work_of(problem, scheme, works));
}

rf_level_choice rf_conv_level(const rf_problem *problem, const rf_conv_scheme *scheme) {
    const rf_conv_job *job = problem->subject;
    const double terms = (double)job->census.non_zeros * scheme->pixels;
    const bool is_one_statement = problem->device->backend->language == RF_CUDA_CPP;
    return scheme->method == RF_BY_CONSTANTS
               ? rf_cheapest_level(problem->device, &job->constants,
                                   (rf_code_size){terms, is_one_statement ? 1 : terms})
               : (rf_level_choice){RAFTER_LEVEL_NONE, 0};
}

double rf_making_cycles(const rf_problem *problem, const rf_conv_scheme *scheme) {
    const double usual_clock = 1.75e9;
    const rf_conv_job *job = problem->subject;
    return job->constants.level == RAFTER_LEVEL_AUTO
               ? usual_clock * rf_conv_level(problem, scheme).seconds
               : 0;
}

double rf_free_skip_cycles(const rf_problem *problem, const rf_conv_scheme *scheme) {
    rf_conv_scheme dense = *scheme;
    dense.zero_skip = 0;
    rf_work works[RF_MAX_WORKS];
    const size_t count = rf_work_of(problem, &dense, works);
    works->products *= rf_transformed_density(problem->subject, scheme);
    return cycles_of(problem, &dense, works, count);
}

double rf_multiplications(const rf_conv_job *job, const rf_conv_scheme *scheme) {
    const rf_layer *l = &job->layer;
    const double pixels = (double)rf_pixel_count(l);
    if (scheme->winograd)
        return (double)rf_tile_count(l, scheme->winograd, scheme->winograd) * rf_points(scheme) *
               l->out_channels * rf_group_channels(l);
    if (job->samples.is_separable)
        return pixels * (l->kernel_height + l->kernel_width);
    return pixels * (double)(rf_weight_count(l) +
                             (job->kind == RF_BLOCK ? rf_weight_count(&job->pointwise) : 0));
}

/* Idle units, idle schedulers, idle lanes of a warp and the empty parts of tiles all count against
 * it. */
static double utilisation(const rafter_device *device, const rf_work *w) {
    const double units = device->info.compute_units;
    const double groups = ceil(w->groups / units);
    const double warps = groups * ceil(w->group_size / device->unit.lanes);
    const double lanes = rf_is_cpu(device)
                             ? groups * w->group_size
                             : ceil(warps / RF_SCHEDULERS) * RF_SCHEDULERS * device->unit.lanes;
    return fmin(1, w->tile_use * w->groups * w->group_size / (units * lanes));
}

void rf_count_work(const rf_problem *problem, const rf_conv_scheme *scheme,
                   rafter_conv_summary *summary) {
    rf_work works[RF_MAX_WORKS];
    rf_work_of(problem, scheme, works);
    summary->loaded_bytes = works->launches * works->loaded_bytes;
    summary->utilisation = utilisation(problem->device, works);
}

/* A stride may pass over some of the input. */
static double least_bytes(const rf_conv_job *job) {
    const rf_layer *l = &job->layer;
    const rf_layer *last = rf_last_layer(job);
    const double rows =
        fmin(l->in_height, (double)l->out_height * RF_MIN(l->kernel_height, l->stride_y));
    const double columns =
        fmin(l->in_width, (double)l->out_width * RF_MIN(l->kernel_width, l->stride_x));
    return rows * columns * l->images * l->in_channels * job->samples.input_bytes +
           (double)(rf_pixel_count(l) * last->out_channels * job->samples.output_bytes +
                    sizeof(float) * rf_weight_count(last));
}

/* The roofline knows no tensor cores, so their operations count as the f32 ones that take as long.
 */
rf_cost rf_conv_cost(const rf_problem *problem, const rf_conv_scheme *scheme) {
    const rf_conv_job *job = problem->subject;
    const bool is_cpu = rf_is_cpu(problem->device);
    const bool may_use_tf32 = scheme->tensor || (scheme->method == RF_BY_PARTS && job->allows_tf32);
    rf_work works[2 * RF_MAX_WORKS];
    const size_t count = all_work_of(problem, scheme, works);
    rf_cost cost = {.bytes = least_bytes(job),
                    .operations =
                        2 * rf_multiplications(job, scheme) *
                        (rf_skips_zeros(scheme) ? rf_transformed_density(job, scheme) : 1) /
                        (may_use_tf32 ? TENSOR_CORE_GAIN : 1) *
                        (1 - scheme->skip_blanks * job->blank_share),
                    .arithmetic = RAFTER_F32,
                    .round_trips = works->trips,
                    .group_size = works->group_size,
                    .registers = works->registers,
                    .group_local_bytes = works->local_bytes};
    for (const rf_work *w = works; w < works + count; w++) {
        const double items = w->launches * w->groups * w->group_size;
        const double lanes = is_cpu ? problem->device->info.vector_lanes : 1;
        cost.launches += w->launches;
        cost.groups += w->launches * w->groups;
        cost.cache_bytes += w->launches * (is_cpu ? w->bytes : w->cache_bytes);
        cost.instructions += items * lanes * (w->products + w->others * (is_cpu ? 0.5 : 1));
        cost.local_bytes += items * lanes * w->lines * sizeof(float);
    }
    return cost;
}
