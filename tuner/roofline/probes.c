/* Measuring a roofline, with the kernels of cl-kernels/roofline/. */
#include "base/clock.h"
#include "platforms/program.h"
#include "platforms/stopwatch.h"
#include "tuner/roofline/roofline.h"

#include <math.h>
#include <stdlib.h>

constexpr int WORD = sizeof(float);
constexpr int GROUP = 256;
constexpr int SMALL_GROUP = 64;
constexpr int ROUND_STEPS = 192;
constexpr int LEAST_CACHE_BYTES = 1 << 20;
constexpr int SCRATCH_BYTES = 4096;
static const double SAMPLE_SECONDS = 2e-3, PROBE_SECONDS = 0.06;

typedef struct bench {
    rafter_device *device;
    rf_queue *queue;
    rf_module *module;
    rf_memory *to, *from;
    size_t bytes;      /* of each; a power of two, far past the cache */
    size_t wide_bytes; /* of one access */
    size_t lanes;      /* of a native vector */
    rf_launch launch;
    double *of;
} bench;

typedef struct probe {
    const char *kernel;
    size_t items, group;
    uint32_t size;
    size_t local_bytes;
} probe;

static rafter_status enqueue(void *context) {
    const bench *b = context;
    return b->device->backend->launch(b->queue, &b->launch);
}

/* Other work on the machine only ever slows a probe down, so the least time counts. */
static rafter_status least_time(bench *b, double *seconds) {
    size_t repeats = 1;
    RF_TRY(rf_time_work(b->device, b->queue, enqueue, b, repeats, seconds)); /* it may compile */
    *seconds = INFINITY;
    const double start = rf_seconds();
    for (int sample = 0; sample < 3 || rf_seconds() - start < PROBE_SECONDS; sample++) {
        double all;
        RF_TRY(rf_time_work(b->device, b->queue, enqueue, b, repeats, &all));
        if (all < SAMPLE_SECONDS && repeats < 1024)
            repeats *= 4, sample--;
        else
            *seconds = fmin(*seconds, all / (double)repeats);
    }
    return *seconds > 0 ? RAFTER_OK
                        : RF_FAIL(RAFTER_ERROR_DEVICE, "the device's clock stands still");
}

/* Makes the probe's group smaller if the kernel needs that. */
static rafter_status time_probe(bench *b, probe *p, double *seconds) {
    const rafter_device *device = b->device;
    rf_kernel_facts facts;
    rf_kernel *kernel;
    RF_TRY(device->backend->kernel_create(device->context, b->module, p->kernel, &kernel, &facts));
    while (p->group > RF_MIN(facts.max_group_size, device->info.max_group_size))
        p->group /= 2;
    b->launch = (rf_launch){kernel, .groups = {p->items / p->group}, .group_size = {p->group}};
    const float seed = 0.5F;
    RF_PASS(&b->launch, b->to);
    RF_PASS(&b->launch, b->from);
    RF_PASS(&b->launch, p->size);
    RF_PASS(&b->launch, seed);
    rf_pass_local(&b->launch, p->local_bytes ? p->local_bytes : b->wide_bytes);
    const rafter_status status = least_time(b, seconds);
    device->backend->kernel_destroy(b->launch.kernel);
    return status;
}

static rafter_status measure_bandwidth(bench *b, probe p, size_t bytes, double *bandwidth) {
    double seconds;
    RF_TRY(time_probe(b, &p, &seconds));
    *bandwidth = (double)bytes / seconds;
    return RAFTER_OK;
}

static rafter_status measure_copies(bench *b) {
    const size_t units = (size_t)b->device->info.compute_units;
    const size_t all = b->bytes;
    const size_t some = all / 4; /* for the slow ones */
    const size_t turns = some / b->wide_bytes / (units * SMALL_GROUP);
    const size_t starved = turns * units * SMALL_GROUP * b->wide_bytes;
    const size_t most_local = RF_MIN(b->device->info.local_bytes, 64 << 10) - 1024;
    const struct {
        rf_figure figure;
        size_t bytes;
        probe probe;
    } copies[] = {
        {RF_GLOBAL_BANDWIDTH, all, {"copy_wide", all / b->wide_bytes, GROUP, 0, 0}},
        {RF_UNCOALESCED_BANDWIDTH, some, {"copy_uncoalesced", some / WORD, GROUP, 0, 0}},
        {RF_NARROW_BANDWIDTH, all, {"copy_four_words", all / WORD / 4, GROUP, 0, 0}},
        {RF_ONE_WORD_BANDWIDTH, all, {"copy_one_word", all / WORD, GROUP, 0, 0}},
        {RF_CONFLICTED_BANDWIDTH,
         some,
         {"copy_with_bank_conflicts", some / WORD / 4, GROUP, 0, SCRATCH_BYTES}},
        {RF_CROWDED_BANDWIDTH, all, {"copy_wide", all / b->wide_bytes, SMALL_GROUP, 0, most_local}},
        {RF_STARVED_BANDWIDTH,
         starved,
         {"copy_in_turn", units * SMALL_GROUP, SMALL_GROUP, (uint32_t)turns, 0}},
    };
    for (size_t i = 0; i < RF_COUNT(copies); i++) {
        double *bandwidth = &b->of[copies[i].figure];
        RF_TRY(measure_bandwidth(b, copies[i].probe, 2 * copies[i].bytes, bandwidth));
        b->of[RF_GLOBAL_BANDWIDTH] = fmax(b->of[RF_GLOBAL_BANDWIDTH], *bandwidth);
    }
    b->of[RF_ROUND_TRIP_SECONDS] =
        2 * (double)starved / b->of[RF_STARVED_BANDWIDTH] / (double)turns;
    return RAFTER_OK;
}

static rafter_status measure_reads(bench *b, size_t working_bytes, double *bandwidth) {
    const size_t bytes = RF_MAX(working_bytes, b->bytes / 4);
    return measure_bandwidth(b,
                             (probe){"read_wide", bytes / b->wide_bytes / 4, GROUP,
                                     (uint32_t)(working_bytes / b->wide_bytes), 0},
                             bytes, bandwidth);
}

/* The cache is the largest working set that is read clearly faster than all of memory. */
static rafter_status measure_cache(bench *b) {
    RF_TRY(measure_reads(b, b->bytes, &b->of[RF_READ_BANDWIDTH]));
    size_t working = b->bytes / 2;
    for (; working > LEAST_CACHE_BYTES; working /= 2) {
        double bandwidth;
        RF_TRY(measure_reads(b, working, &bandwidth));
        if (bandwidth > 1.3 * b->of[RF_READ_BANDWIDTH])
            break;
    }
    b->of[RF_CACHE_BYTES] = (double)working;
    RF_TRY(measure_reads(b, working / 2, &b->of[RF_CACHE_BANDWIDTH]));
    b->of[RF_CACHED_OPERAND_RATE] = 2 * b->of[RF_CACHE_BANDWIDTH] / WORD;
    return RAFTER_OK;
}

static rafter_status measure_arithmetic(bench *b) {
    const rafter_device_info *info = &b->device->info;
    const bool is_cpu = info->type == RAFTER_DEVICE_CPU;
    const size_t units = (size_t)info->compute_units;
    const size_t group = is_cpu ? 16 : GROUP;
    const size_t items = units * group * 32;
    const uint32_t rounds = is_cpu ? 64 : 48;
    const size_t operand_bytes = (group + ROUND_STEPS) * b->lanes * WORD;
    const struct {
        rf_figure figure;
        size_t lanes;
        probe probe;
    } chains[] = {
        {RF_F32_RATE, b->lanes, {"fuse_f32", items, group, rounds, 0}},
        {RF_F64_RATE, rf_divide_up(b->lanes, 2), {"fuse_f64", items, group, rounds / 2, 0}},
        {RF_INTEGER_RATE, b->lanes, {"fuse_integers", items, group, rounds, 0}},
        {RF_UNFUSED_RATE, b->lanes, {"multiply_then_add", items, group, rounds, 0}},
        {RF_DIVERGENT_RATE, b->lanes, {"fuse_on_two_paths", items, group, rounds, 0}},
        {RF_SCALAR_RATE, 1, {"fuse_scalars", items, group, rounds, 0}},
        {RF_STARVED_RATE,
         b->lanes,
         {"fuse_in_one_chain", units * SMALL_GROUP, SMALL_GROUP, rounds * 8, 0}},
        {RF_LOCAL_OPERAND_RATE,
         b->lanes,
         {"fuse_from_local", items, group, rounds / 2, operand_bytes}},
    };
    for (size_t i = 0; i < RF_COUNT(chains); i++) {
        probe p = chains[i].probe;
        double seconds;
        if (chains[i].figure == RF_F64_RATE && !info->has_f64)
            continue;
        RF_TRY(time_probe(b, &p, &seconds));
        b->of[chains[i].figure] =
            2.0 * ROUND_STEPS * p.size * (double)(p.items * chains[i].lanes) / seconds;
    }
    b->of[RF_LOCAL_BANDWIDTH] = b->of[RF_LOCAL_OPERAND_RATE] / 2 * WORD;
    return RAFTER_OK;
}

static rafter_status measure_launches(bench *b) {
    RF_TRY(time_probe(b, &(probe){"do_nothing", 1, 1, 0, 0}, &b->of[RF_LAUNCH_SECONDS]));
    const size_t groups = (size_t)b->device->info.compute_units << 12;
    RF_TRY(time_probe(b, &(probe){"do_nothing", groups, 1, 0, 0}, &b->of[RF_GROUP_SECONDS]));
    b->of[RF_GROUP_SECONDS] /= (double)groups;
    return RAFTER_OK;
}

static void define_vector(FILE *out, const char *name, const char *element, size_t lanes) {
    fprintf(out, "#define %s %s%.0zu\n", name, element, lanes > 1 ? lanes : 0);
}

static size_t native_lanes(const rafter_device_info *device) {
    return device->type == RAFTER_DEVICE_CPU ? (size_t)RF_MAX(device->vector_lanes, 1) : 1;
}

static size_t wide_lanes(const rafter_device_info *device) {
    return RF_MAX(native_lanes(device), 4);
}

rafter_status rf_write_probes(const rafter_device_info *device, rf_source *source) {
    rf_draft text;
    RF_TRY(rf_draft_open(&text));
    fprintf(text.out, "#define ROUND_STEPS %d\n#define HAS_F64 %d\n", ROUND_STEPS, device->has_f64);
    define_vector(text.out, "Wide", "float", wide_lanes(device));
    define_vector(text.out, "Native", "float", native_lanes(device));
    define_vector(text.out, "NativeDoubles", "double", native_lanes(device) / 2);
    define_vector(text.out, "NativeIntegers", "uint", native_lanes(device));
    rf_include_kernel(text.out, "prelude.cl");
    rf_include_kernel(text.out, "roofline/memory.cl");
    rf_include_kernel(text.out, "roofline/compute.cl");
    RF_TRY(rf_draft_close(&text));
    *source = (rf_source){.text = text.text};
    return RAFTER_OK;
}

static rafter_status build(bench *b) {
    rf_source source;
    RF_TRY(rf_write_probes(&b->device->info, &source));
    const rafter_status status = rf_program_try(b->device, &source, &b->module);
    free(source.text);
    return status;
}

static rafter_status measure(bench *b) {
    rafter_device *device = b->device;
    const rf_backend *backend = device->backend;
    RF_TRY(build(b));
    RF_TRY(backend->queue_create(device->context, true, &b->queue));
    RF_TRY(rf_memory_create(device, b->bytes, &b->to));
    RF_TRY(rf_memory_create(device, b->bytes, &b->from));
    const uint32_t about_pi = 0x40490fdb;
    RF_TRY(backend->fill(b->queue, b->from, about_pi, b->bytes / WORD));
    RF_TRY(measure_copies(b));
    RF_TRY(measure_cache(b));
    RF_TRY(measure_arithmetic(b));
    return measure_launches(b);
}

rafter_status rf_roofline_measure(rafter_device *device, rf_roofline *roofline) {
    const rafter_device_info *info = &device->info;
    *roofline = (rf_roofline){{[RF_UNITS] = info->compute_units,
                               [RF_UNIT_LANES] = device->unit.lanes,
                               [RF_UNIT_ITEMS] = device->unit.items,
                               [RF_UNIT_GROUPS] = device->unit.groups,
                               [RF_UNIT_REGISTERS] = device->unit.registers,
                               [RF_UNIT_LOCAL_BYTES] = device->unit.local_bytes}};
    bench b = {.device = device,
               .bytes = info->shares_host_memory && info->compute_units < 8 ? 256 << 20 : 1 << 30,
               .wide_bytes = wide_lanes(info) * WORD,
               .lanes = native_lanes(info),
               .of = roofline->of};
    while (b.bytes > RF_MIN(info->max_buffer_bytes, info->global_bytes / 8))
        b.bytes /= 2;
    const rafter_status status = measure(&b);
    device->backend->queue_destroy(b.queue);
    rf_memory_destroy(device, b.to);
    rf_memory_destroy(device, b.from);
    device->backend->module_destroy(b.module);
    return status ? RF_FAIL(status, "cannot measure the roofline of %s: %s", info->name, rf_error())
                  : RAFTER_OK;
}
