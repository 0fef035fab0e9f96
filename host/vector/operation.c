#include "host/vector/operation.h"

#include "platforms/program.h"

#include <stdlib.h>

enum { GROUP, GROUPS, PACK_BYTES, LAUNCHES };

constexpr int DEPTH = 4; /* packs of each vector that a work-item loads at once */
constexpr int NORM_SUMS = 3;
constexpr int MOST_GROUPS = 4096;
constexpr int GPU_ITEMS_PER_UNIT = 1024; /* all resident at once, with up to 64 registers */
constexpr int CPU_GROUPS_PER_UNIT = 8;
/* the bytes of a vector that repay waking another core */
constexpr int LEAST_CPU_SHARE = 128 << 10;

static const rf_parameter parameters[] = {
    [GROUP] = RF_PARAMETER("group", 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024),
    [GROUPS] = RF_PARAMETER("groups", 1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096),
    [PACK_BYTES] = RF_PARAMETER("pack_bytes", 16, 32, 64),
    [LAUNCHES] = RF_PARAMETER("launches", 1, 2),
};

static size_t lanes_of(const rf_vector_shape *shape, const int *values) {
    return (size_t)values[PACK_BYTES] / rf_real_bytes(shape->type);
}

static size_t count_chunks(const rf_vector_shape *shape, const int *values) {
    const size_t chunk = (size_t)values[GROUP] * DEPTH * lanes_of(shape, values);
    return RF_MAX(rf_divide_up(shape->length, chunk), 1);
}

static void estimate(const rf_problem *problem, rf_configuration *configuration) {
    int *values = configuration->values;
    const rafter_device *device = problem->device;
    const rf_vector_shape *shape = problem->subject;
    const size_t units = (size_t)device->info.compute_units;
    const size_t cpu_shares = shape->length * rf_real_bytes(shape->type) / LEAST_CPU_SHARE;
    const int gpu_group = device->unit.has_ptx ? 512 : 256;
    values[GROUP] = rf_is_cpu(device) ? 1 : rf_power_within(rf_group_limit(problem), gpu_group);
    const size_t groups = rf_is_cpu(device) ? RF_MIN(units * CPU_GROUPS_PER_UNIT, cpu_shares)
                                            : units * GPU_ITEMS_PER_UNIT / values[GROUP];
    values[GROUPS] = rf_power_within((double)groups, MOST_GROUPS);
    values[PACK_BYTES] = 4 * rf_power_within(RF_MAX(device->info.vector_lanes, 4), 16);
    /* A lone group needs no second launch, nor to count arrivals. */
    values[LAUNCHES] = device->unit.has_ptx && count_chunks(shape, values) > 1 ? 1 : 2;
}

static const char *objection(const rf_problem *problem, const rf_configuration *configuration) {
    const int *values = configuration->values;
    if (values[GROUP] > rf_group_limit(problem))
        return "the group is too large";
    if (values[LAUNCHES] == 1 && !problem->device->unit.has_ptx && !rf_is_cpu(problem->device))
        return "its groups may not see each other's sums within one launch";
    return nullptr;
}

static rafter_status write_source(const rf_problem *problem, const rf_configuration *configuration,
                                  rf_source *source) {
    static const char *const files[] = {"overlap.cl", "vector/packs.cl", "teams.cl",
                                        "vector/totals.cl", "vector/vector.cl"};
    const rf_vector_shape *shape = problem->subject;
    const int *values = configuration->values;
    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    fprintf(draft.out, "#define GROUP %d\n#define DEPTH %d\n#define LANES %zu\n", values[GROUP],
            DEPTH, lanes_of(shape, values));
    fprintf(draft.out, "#define LAUNCHES %d\n#define OVERLAP %d\n", values[LAUNCHES],
            problem->device->unit.overlaps_launches);
    rf_include_reals(draft.out, problem->device, shape->type);
    for (size_t i = 0; i < RF_COUNT(files); i++)
        rf_include_kernel(draft.out, files[i]);
    RF_TRY(rf_draft_close(&draft));
    *source = (rf_source){.text = draft.text};
    return RAFTER_OK;
}

static rafter_status set_up(rf_vector_kernels *plan, rf_module *module) {
    static const char *const names[] = {"vector_dot",       "vector_norm", "vector_axpby",
                                        "vector_axpby_dot", "finish_dot",  "finish_norm"};
    rafter_device *device = plan->device;
    for (int i = 0; i < (plan->needs_finish ? RF_VECTOR_KERNEL_COUNT : RF_FINISH_DOT); i++)
        RF_TRY(rf_kernel_for_group(device, module, names[i], plan->group_size, &plan->kernels[i],
                                   nullptr));
    const size_t bytes = plan->summing_groups * NORM_SUMS * rf_real_bytes(plan->shape.type);
    RF_TRY(rf_memory_create(device, bytes, &plan->partials));
    RF_TRY(rf_memory_create(device, sizeof(uint32_t), &plan->arrivals));
    RF_TRY(device->backend->fill(device->queue, plan->arrivals, 0, 1));
    return device->backend->finish(device->queue); /* runs may go on another queue */
}

static void destroy(void *handle) {
    rf_vector_kernels *plan = handle;
    for (int i = 0; i < RF_VECTOR_KERNEL_COUNT; i++)
        plan->device->backend->kernel_destroy(plan->kernels[i]);
    rf_memory_destroy(plan->device, plan->partials);
    rf_memory_destroy(plan->device, plan->arrivals);
    free(plan);
}

static rafter_status instantiate(const rf_problem *problem, const rf_configuration *configuration,
                                 rf_module *module, void **handle) {
    const rf_vector_shape *shape = problem->subject;
    const int *values = configuration->values;
    const size_t chunks = count_chunks(shape, values);
    const size_t groups = RF_MIN(chunks, (size_t)values[GROUPS]);
    rf_vector_kernels *plan = malloc(sizeof *plan);
    if (!plan)
        return RF_OUT_OF_MEMORY();
    /* With no sums to gather, a GPU balances best with a group for each chunk. */
    *plan = (rf_vector_kernels){.device = problem->device,
                                .shape = *shape,
                                .group_size = (size_t)values[GROUP],
                                .summing_groups = groups,
                                .axpby_groups = rf_is_cpu(problem->device) ? groups : chunks,
                                .needs_finish = values[LAUNCHES] == 2 && groups > 1};
    const rafter_status status = set_up(plan, module);
    if (status)
        destroy(plan);
    else
        *handle = plan;
    return status;
}

/* It is never searched, and so declares no cost. */
static const rf_algorithm algorithm = {.parameters = parameters,
                                       .parameter_count = RF_COUNT(parameters),

                                       .estimate = estimate,
                                       .objection = objection};
static const rf_algorithm *const algorithms[] = {&algorithm};

static const rf_operation vector_operation = {
    .name = "vectors",
    .kernel_version = 1,
    .algorithms = algorithms,
    .algorithm_count = RF_COUNT(algorithms),
    .write_source = write_source,
    .instantiate = instantiate,
    .destroy = destroy,
};

rf_problem rf_vector_problem(rafter_device *device, const rf_vector_shape *shape) {
    return (rf_problem){
        .operation = &vector_operation,
        .device = device,
        .subject = shape,
        .traits = {{"f64", shape->type == RAFTER_F64, 1}, {"length", (long)shape->length, 1}}};
}
