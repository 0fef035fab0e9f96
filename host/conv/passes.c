#include "host/conv/passes.h"

#include "host/conv/algorithms.h"
#include "host/conv/compiled.h"
#include "host/conv/cost.h"
#include "host/conv/matrix.h"
#include "host/sparse/product.h"
#include "platforms/program.h"

#include <stdlib.h>

static rafter_status hold(rf_passes *p, int which, size_t count) {
    p->summary.held_bytes += (double)(count * sizeof(float));
    return rf_memory_create(p->device, count * sizeof(float), &p->memories[which]);
}

static rafter_status upload(rf_passes *p, const rf_packed_weights *packed) {
    const rf_backend *backend = p->device->backend;
    rafter_status status = RAFTER_OK;
    for (int i = 0; !status && i < RF_CONSTANT_COUNT; i++) {
        const rf_floats *array = &packed->arrays[i];
        if (array->values && !p->memories[i])
            status = hold(p, i, array->count);
        if (array->values && !status)
            status = backend->write(p->device->queue, p->memories[i], 0, array->values,
                                    array->count * sizeof(float));
    }
    const rafter_status finished = backend->finish(p->device->queue);
    return status ? status : finished;
}

static rafter_status take_weights(rf_passes *p, const rf_conv_job *job) {
    const rf_conv_scheme *scheme = &p->scheme;
    rf_packed_weights packed;
    rafter_status status = rf_pack_weights(job, scheme, &p->blocking, &packed);
    if (!status && rf_takes_taps(scheme))
        memcpy(p->taps, packed.arrays[RF_WEIGHTS].values,
               packed.arrays[RF_WEIGHTS].count * sizeof(float));
    if (!status)
        status = upload(p, &packed);
    p->summary.skipped_share = rf_skips_zeros(scheme) ? packed.zero_share : 0;
    p->summary.multiplications = rf_multiplications(job, scheme) * (1 - p->summary.skipped_share);
    rf_release_packed_weights(&packed);
    return status;
}

/* null stands for the run's x or y. */
static rf_conv_pass start_pass(rf_kernel *kernel, size_t groups, int group_size, bool overlaps,
                               rf_memory *from, rf_memory *to) {
    rf_conv_pass pass = {{kernel, {groups}, {(size_t)group_size}, .overlaps = overlaps},
                         .reads_x = !from,
                         .writes_y = !to};
    RF_PASS(&pass.launch, from);
    RF_PASS(&pass.launch, to);
    return pass;
}

static rf_conv_pass main_pass(const rf_passes *p, const rf_conv_scheme *scheme,
                              const rf_blocking *b) {
    rf_memory *const *memories = p->memories;
    const rf_conv_method method = scheme->method;
    if (method == RF_BY_LIBRARY)
        return (rf_conv_pass){.product = {(size_t)b->layer.out_channels, b->chunk, (size_t)b->terms,
                                          1, 0, memories[RF_WEIGHTS], memories[RF_SPREAD_SPACE],
                                          memories[RF_GATHER_SPACE]}};
    rf_conv_pass pass =
        start_pass(p->kernels[RF_MAIN_KERNEL], b->groups, b->group_size, scheme->overlap,
                   memories[RF_SPREAD_SPACE], memories[RF_GATHER_SPACE]);
    rf_launch *launch = &pass.launch;
    const bool can_fuse = method == RF_BY_DIRECT || method == RF_BY_GEMM;
    const int constants = can_fuse ? RF_CONSTANT_COUNT : rf_takes_taps(scheme) ? 1 : 2;
    if (rf_takes_taps(scheme) && p->device->backend->language == RF_CUDA_CPP)
        rf_pass_large(launch, p->taps);
    else
        for (int i = 0; i < constants;
             i++) /* one that the kernel leaves alone must still be a buffer */
            rf_pass(launch, &memories[memories[i] ? i : RF_WEIGHTS], sizeof(rf_memory *));
    if (rf_takes_extent(scheme))
        RF_PASS(launch, b->extent);
    if (method == RF_BY_STAGED || method == RF_BY_FUSED_WINOGRAD || rf_is_staged_sparse(scheme) ||
        can_fuse)
        rf_pass_local(launch, RF_MAX(b->local_bytes, 16));
    return pass;
}

static rafter_status add_matrix_passes(rf_passes *p) {
    rf_product *product = rf_product_of(p->matrix);
    rf_product_bind(product, 1, p->memories[RF_SPREAD_SPACE], 0, p->memories[RF_GATHER_SPACE]);
    for (size_t i = 0; i < product->launch_count; i++)
        RF_TRY(RF_APPEND(p->all, (rf_conv_pass){.launch = product->launches[i]}));
    return RAFTER_OK;
}

/* A GPU's long launch is cut into several, so that no display's watchdog ends it. */
static rafter_status add_main_passes(rf_passes *p, const rf_problem *problem,
                                     const rf_blocking *b) {
    const double longest_cycles = 1.5e8;
    const rf_conv_scheme *scheme = &p->scheme;
    if (p->matrix)
        return add_matrix_passes(p);
    const rf_conv_pass whole = main_pass(p, scheme, b);
    if (scheme->method == RF_BY_LIBRARY || rf_is_for_cpus(scheme))
        return RF_APPEND(p->all, whole);
    const double cycles =
        rf_is_cpu(p->device) ? 0 : rf_conv_cycles(problem, scheme) / (double)b->chunks;
    const size_t each = RF_MAX(rf_divide_up(b->groups, (size_t)(cycles / longest_cycles) + 1),
                               (size_t)p->device->info.compute_units);
    for (size_t first = 0; first < b->groups; first += each) {
        rf_conv_pass pass = whole;
        pass.launch.groups[0] = RF_MIN(each, b->groups - first);
        RF_PASS(&pass.launch, (uint32_t){(uint32_t)first});
        RF_TRY(RF_APPEND(p->all, pass));
    }
    return RAFTER_OK;
}

static rf_conv_pass transform_pass(const rf_passes *p, const rf_conv_scheme *scheme,
                                   const rf_blocking *b, bool gathers, uint32_t first) {
    const size_t items =
        (gathers ? b->gathered_values : b->spread_values) / rf_points(scheme) / scheme->lanes;
    rf_conv_pass pass =
        start_pass(p->kernels[gathers ? RF_GATHER_KERNEL : RF_SPREAD_KERNEL],
                   rf_divide_up(items, b->transform_group), b->transform_group, scheme->overlap,
                   gathers ? p->memories[RF_GATHER_SPACE] : nullptr,
                   gathers ? nullptr : p->memories[RF_SPREAD_SPACE]);
    if (gathers)
        RF_PASS(&pass.launch, p->memories[RF_BIAS]);
    RF_PASS(&pass.launch, first);
    return pass;
}

static rafter_status add_chunks(rf_passes *p, const rf_problem *problem, const rf_blocking *b,
                                rf_module *module) {
    const rf_conv_scheme *scheme = &p->scheme;
    RF_TRY(rf_kernel_for_group(p->device, module, "spread_tiles", (size_t)b->transform_group,
                               &p->kernels[RF_SPREAD_KERNEL], nullptr));
    RF_TRY(rf_kernel_for_group(p->device, module, "gather_tiles", (size_t)b->transform_group,
                               &p->kernels[RF_GATHER_KERNEL], nullptr));
    RF_TRY(hold(p, RF_SPREAD_SPACE, b->spread_values));
    RF_TRY(hold(p, RF_GATHER_SPACE, b->gathered_values));
    for (size_t i = 0; i < b->chunks; i++) {
        RF_TRY(RF_APPEND(p->all, transform_pass(p, scheme, b, false, (uint32_t)(i * b->chunk))));
        RF_TRY(add_main_passes(p, problem, b));
        RF_TRY(RF_APPEND(p->all, transform_pass(p, scheme, b, true, (uint32_t)(i * b->chunk))));
    }
    if (scheme->method != RF_BY_LIBRARY)
        return RAFTER_OK;
    /* The library builds its kernels at the first call, or turns out to be missing. */
    const rf_backend *backend = p->device->backend;
    RF_TRY(backend->fill(p->device->queue, p->memories[RF_SPREAD_SPACE], 0, b->spread_values));
    RF_TRY(backend->gemm(p->device->queue, &p->all.items[1].product));
    return backend->finish(p->device->queue);
}

static rafter_status set_up(rf_passes *p, const rf_problem *problem, const rf_conv_scheme *scheme,
                            rf_module *module) {
    static const char *const names[RF_BY_PARTS] = {
        [RF_BY_DIRECT] = "convolve",        [RF_BY_DEPTHWISE] = "convolve",
        [RF_BY_GEMM] = "multiply",          [RF_BY_FILTER] = "filter",
        [RF_BY_STAGED] = "filter",          [RF_BY_STRIPS] = "filter",
        [RF_BY_PANELS] = "multiply",        [RF_BY_SIMD_LISTS] = "multiply",
        [RF_BY_LISTS] = "multiply",         [RF_BY_CONSTANTS] = "multiply",
        [RF_BY_FUSED_WINOGRAD] = "multiply"};
    const rf_blocking *b = &p->blocking;
    p->blocking = rf_blocking_of(problem, scheme);
    p->uses_tf32 = scheme->tensor;
    if (module && names[scheme->method])
        RF_TRY(rf_kernel_for_group(p->device, module, names[scheme->method], (size_t)b->group_size,
                                   &p->kernels[RF_MAIN_KERNEL], nullptr));
    rf_count_work(problem, scheme, &p->summary);
    RF_TRY(take_weights(p, problem->subject));
    if (scheme->method == RF_BY_MATRIX) {
        RF_TRY(rf_plan_weight_matrix(p->device, problem->subject, b->chunk, &p->matrix));
        p->summary.held_bytes += rafter_spmv_describe(p->matrix)->held_bytes;
    }
    RF_TRY(b->chunk ? add_chunks(p, problem, b, module) : add_main_passes(p, problem, b));
    return module ? RAFTER_OK : rf_compiled_create(problem, p);
}

/* Takes over the part's passes, with the working space as the first one's y and the second one's x.
 */
static rafter_status add_part(rf_passes *p, const rf_problem *block, const rf_conv_scheme *scheme,
                              int which) {
    const rf_conv_job job = rf_block_part(block->subject, which);
    const rf_problem problem = rf_conv_problem(p->device, &job);
    /* Groups that start while the first layer runs would crowd on the units that it frees first. */
    const char *overlap = !scheme->overlap ? "overlap=0" : which == 0 ? "overlap=2" : nullptr;
    const rafter_plan_options options = {p->device->unit.overlaps_launches ? overlap : nullptr};
    if (which == 0)
        RF_TRY(hold(p, RF_SPREAD_SPACE, rf_output_bytes(&job) / sizeof(float)));
    RF_TRY(rf_plan(&problem, &options, &p->parts[which]));
    rf_passes *part = p->parts[which].plan;
    rf_passes_bind(part, p->memories[RF_SPREAD_SPACE], p->memories[RF_SPREAD_SPACE]);
    for (size_t i = 0; i < part->all.count; i++) {
        rf_conv_pass pass = part->all.items[i];
        pass.reads_x &= which == 0;
        pass.writes_y &= which == 1;
        RF_TRY(RF_APPEND(p->all, pass));
    }
    p->uses_tf32 |= part->uses_tf32;
    p->summary.held_bytes += part->summary.held_bytes;
    p->summary.multiplications += part->summary.multiplications;
    p->summary.loaded_bytes += part->summary.loaded_bytes;
    p->summary.utilisation += part->summary.utilisation / 2;
    return RAFTER_OK;
}

rafter_status rf_passes_make(const rf_problem *problem, rf_conv_scheme scheme, rf_module *module,
                             rf_passes **passes) {
    rf_passes *p = calloc(1, sizeof *p);
    if (!p)
        return RF_OUT_OF_MEMORY();
    p->device = problem->device;
    p->scheme = scheme;
    p->summary.level = RAFTER_LEVEL_NONE;
    rafter_status status = scheme.method == RF_BY_PARTS ? add_part(p, problem, &scheme, 0)
                                                        : set_up(p, problem, &scheme, module);
    if (!status && scheme.method == RF_BY_PARTS)
        status = add_part(p, problem, &scheme, 1);
    p->summary.launches = (int)p->all.count;
    if (status)
        rf_passes_destroy(p);
    else
        *passes = p;
    return status;
}

rafter_status rf_passes_create(const rf_problem *problem, const rf_configuration *configuration,
                               rf_module *module, void **plan) {
    rf_passes *passes;
    RF_TRY(rf_passes_make(problem, rf_conv_scheme_of(configuration), module, &passes));
    *plan = passes;
    return RAFTER_OK;
}

void rf_passes_destroy(void *plan) {
    rf_passes *p = plan;
    rf_compiled_destroy(p->compiled);
    rafter_spmv_destroy(p->matrix);
    for (size_t i = 0; i < RF_COUNT(p->parts); i++)
        if (p->parts[i].plan)
            rf_planned_release(&p->parts[i]);
    for (int i = 0; i < RF_CONV_KERNELS; i++)
        p->device->backend->kernel_destroy(p->kernels[i]);
    for (int i = 0; i < RF_CONV_MEMORIES; i++)
        rf_memory_destroy(p->device, p->memories[i]);
    free(p->all.items);
    free(p);
}

bool rf_passes_take(const rf_passes *passes, const rf_problem *problem) {
    const rf_blocking *old = &passes->blocking;
    if (passes->matrix || rf_object_to_conv_scheme(problem, &passes->scheme))
        return false;
    if (passes->compiled)
        return rf_compiled_takes(passes->compiled, problem->subject);
    const rf_blocking b = rf_blocking_of(problem, &passes->scheme);
    return b.stage_weights <= old->stage_weights &&
           b.plain_steps >= RF_MIN(old->plain_steps, old->steps);
}

rafter_status rf_passes_set_weights(rf_passes *passes, const rf_conv_job *job) {
    RF_TRY(take_weights(passes, job));
    return passes->compiled ? rf_compiled_set_weights(passes, job) : RAFTER_OK;
}

void rf_bind_pass(rf_conv_pass *pass, rf_memory *x, rf_memory *y) {
    if (pass->reads_x)
        memcpy(pass->launch.arguments[0].value, &x, sizeof(rf_memory *));
    if (pass->writes_y)
        memcpy(pass->launch.arguments[1].value, &y, sizeof(rf_memory *));
}

void rf_passes_bind(rf_passes *passes, rf_memory *x, rf_memory *y) {
    for (size_t i = 0; i < passes->all.count; i++)
        rf_bind_pass(&passes->all.items[i], x, y);
}

rafter_status rf_passes_launch(const rf_passes *passes, rf_queue *queue) {
    const rf_backend *backend = passes->device->backend;
    for (const rf_conv_pass *pass = passes->all.items; pass < passes->all.items + passes->all.count;
         pass++)
        RF_TRY(pass->launch.kernel ? backend->launch(queue, &pass->launch)
                                   : backend->gemm(queue, &pass->product));
    return RAFTER_OK;
}
