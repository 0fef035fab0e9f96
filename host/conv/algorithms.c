#include "host/conv/algorithms.h"

#include "host/conv/cost.h"
#include "host/conv/estimates.h"
#include "host/conv/passes.h"
#include "host/conv/source.h"
#include "tuner/space.h"

#include <math.h>

/* Parameters: each is the field of a scheme that has its name. */

#define TILE RF_PARAMETER("rows", 1, 2, 4, 7, 8, 14), RF_PARAMETER("columns", 1, 2, 4, 7, 8)
#define GROUP RF_PARAMETER("group", 1, 8, 32, 64, 128, 256)
#define SPLIT RF_PARAMETER("split", 1, 2, 4, 8, 16, 32)
#define LANES RF_PARAMETER("lanes", 4, 8, 16)
#define SPACE RF_PARAMETER("space", 4, 8, 16, 32, 64, 128, 256, 512, 1024)
#define LAUNCH RF_PARAMETER("registers", 0, 64, 96, 128, 168), RF_PARAMETER("overlap", 0, 1, 2)
#define WINDOW RF_SWITCH("shuffle"), RF_SWITCH("unroll"), RF_SWITCH("ahead"), LAUNCH
#define WINOGRAD RF_SWITCH("add_opt"), RF_SWITCH("zero_skip"), SPACE
#define GEMM                                                                                      \
    RF_PARAMETER("filters", 1, 2, 4, 6, 8, 10, 12), RF_PARAMETER("pixels", 1, 2, 4, 8, 16),       \
        RF_PARAMETER("down", 1, 2, 4, 8, 16, 32), RF_PARAMETER("across", 1, 2, 4, 8, 16, 32, 64), \
        SPLIT, RF_PARAMETER("depth", 4, 8, 16, 32), RF_PARAMETER("stages", 2, 3, 4), LAUNCH
#define SPARSE                                                                                  \
    SPLIT, RF_PARAMETER("depth", 1, 2, 4, 8, 16, 32, 64, 128), RF_PARAMETER("stages", 2, 3, 4), \
        RF_PARAMETER("pack", 1, 2, 4), RF_SWITCH("compact"), RF_SWITCH("skip_blanks"), LAUNCH
#define PANELS                                                                               \
    RF_PARAMETER("filters", 1, 2, 3, 4, 6, 8), RF_PARAMETER("pixels", 1, 2, 3, 4, 8), LANES, \
        RF_PARAMETER("down", 1, 2, 4, 8, 16, 32, 64, 128),                                   \
        RF_PARAMETER("depth", 32, 64, 128, RF_PLAIN_SUM_TERMS)

static const rf_parameter direct_parameters[] = {
    TILE,  RF_PARAMETER("filters", 1, 2, 4, 8, 12, 16, 24, 32),
    SPLIT, RF_PARAMETER("depth", 1, 2, 3, 4),
    GROUP, WINDOW};
static const rf_parameter depthwise_parameters[] = {TILE, RF_PARAMETER("lanes", 1, 2, 4, 8, 16),
                                                    RF_PARAMETER("across", 0, 8, 16, 32), GROUP,
                                                    LAUNCH};
static const rf_parameter gemm_parameters[] = {GEMM, RF_SWITCH("tensor"), RF_SWITCH("skip_blanks")};
static const rf_parameter winograd_parameters[] = {GEMM, WINOGRAD};
static const rf_parameter fused_winograd_parameters[] = {
    RF_PARAMETER("filters", 4, 8, 12),
    RF_PARAMETER("pixels", 2, 4, 8),
    RF_PARAMETER("down", 1, 2, 4, 8, 16),
    RF_PARAMETER("across", 1, 2, 4, 8, 16),
    RF_PARAMETER("split", 4, 8, 12, 16, 18, 36),
    RF_PARAMETER("depth", 4, 8, 16),
    LAUNCH,
    RF_SWITCH("add_opt")};
static const rf_parameter lists_parameters[] = {
    RF_PARAMETER("filters", 1, 2, 4, 8, 16), RF_PARAMETER("pixels", 1, 2, 4, 7, 8),
    RF_PARAMETER("down", 1, 2, 4, 8, 16, 32), RF_PARAMETER("across", 1, 8, 32, 64, 128), SPARSE};
static const rf_parameter constants_parameters[] = {
    RF_PARAMETER("filters", 4, 8, 16, 24, 32, 64, 128),
    RF_PARAMETER("pixels", 1, 2),
    RF_PARAMETER("down", 1, 2, 4, 8),
    RF_PARAMETER("across", 1, 8, 32, 64, 96, 128, 192, 256, 384, 512, 768),
    RF_PARAMETER("stagger", 1, 2, 4, 8, 16),
    SPARSE};
static const rf_parameter library_parameters[] = {SPACE};
static const rf_parameter parts_parameters[] = {RF_SWITCH("overlap")};
static const rf_parameter panels_parameters[] = {PANELS, RF_SWITCH("zero_skip"),
                                                 RF_SWITCH("skip_blanks")};
static const rf_parameter simd_winograd_parameters[] = {PANELS, WINOGRAD};
static const rf_parameter simd_lists_parameters[] = {
    RF_PARAMETER("pixels", 1, 2, 4, 7, 8, 12, 14, 16, 24), LANES,
    RF_PARAMETER("down", 8, 16, 32, 64, 128, 256),
    RF_PARAMETER("depth", 1, 2, 4, 8, 16, 32, 64, 128)};
static const rf_parameter filter_parameters[] = {
    RF_PARAMETER("rows", 1, 2, 4, 6, 8, 16), RF_PARAMETER("columns", 2, 4, 8, 12),
    RF_PARAMETER("across", 1, 8, 16, 32, 64, 128), GROUP, WINDOW};
static const rf_parameter staged_parameters[] = {
    RF_PARAMETER("rows", 2, 4, 8, 12, 16, 32), RF_PARAMETER("columns", 1, 2, 4),
    RF_PARAMETER("across", 1, 8, 16, 32, 64, 128), GROUP, LAUNCH};
static const rf_parameter strips_parameters[] = {RF_PARAMETER("rows", 1, 2, 4, 7),
                                                 RF_PARAMETER("columns", 1, 2, 4),
                                                 LANES,
                                                 RF_PARAMETER("down", 1, 2, 4, 8, 16),
                                                 RF_PARAMETER("across", 1, 2, 4, 8, 16, 32, 64),
                                                 RF_PARAMETER("depth", 1, 4, 16, 64)};

int *rf_conv_field(rf_conv_scheme *scheme, const rf_parameter *parameter) {
#define FIELD(name)                           \
    {                                         \
        #name, offsetof(rf_conv_scheme, name) \
    }
    static const rf_slot fields[] = {
        FIELD(rows),      FIELD(columns), FIELD(filters),     FIELD(pixels),    FIELD(lanes),
        FIELD(down),      FIELD(across),  FIELD(split),       FIELD(group),     FIELD(depth),
        FIELD(stages),    FIELD(shuffle), FIELD(unroll),      FIELD(ahead),     FIELD(add_opt),
        FIELD(zero_skip), FIELD(tensor),  FIELD(overlap),     FIELD(registers), FIELD(space),
        FIELD(pack),      FIELD(compact), FIELD(skip_blanks), FIELD(stagger)};
    return rf_slot_for(scheme, fields, parameter);
}

/* An algorithm, and what it fixes of its schemes. */
typedef struct entry {
    rf_algorithm algorithm; /* first, so that a pointer to it is one to the entry */
    rf_conv_method method;
    int winograd;
} entry;

static rf_conv_scheme neutral_scheme(const rf_algorithm *algorithm) {
    const entry *e = (const entry *)algorithm;
    return (rf_conv_scheme){e->method,    e->winograd,  .rows = 1,  .columns = 1,
                            .filters = 1, .pixels = 1,  .lanes = 1, .down = 1,
                            .across = 1,  .split = 1,   .group = 1, .depth = 1,
                            .stages = 2,  .add_opt = 1, .pack = 1,  .stagger = 1};
}

rf_conv_scheme rf_conv_scheme_of(const rf_configuration *configuration) {
    const rf_algorithm *algorithm = configuration->algorithm;
    rf_conv_scheme scheme = neutral_scheme(algorithm);
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        *rf_conv_field(&scheme, &algorithm->parameters[i]) = configuration->values[i];
    return scheme;
}

static bool suits(const rf_problem *problem, const rf_algorithm *algorithm) {
    const rf_conv_scheme scheme = neutral_scheme(algorithm);
    return rf_conv_method_suits(problem, &scheme);
}

static rf_configuration configuration_of(const rf_algorithm *algorithm, rf_conv_scheme scheme) {
    rf_configuration configuration = {algorithm, {}};
    for (size_t i = 0; i < algorithm->parameter_count; i++)
        configuration.values[i] = *rf_conv_field(&scheme, &algorithm->parameters[i]);
    return configuration;
}

static void estimate(const rf_problem *problem, rf_configuration *configuration) {
    const rf_algorithm *algorithm = configuration->algorithm;
    *configuration = configuration_of(
        algorithm, rf_estimate_conv_scheme(problem, algorithm, neutral_scheme(algorithm)));
}

static const char *objection(const rf_problem *problem, const rf_configuration *configuration) {
    const rf_conv_scheme scheme = rf_conv_scheme_of(configuration);
    return rf_object_to_conv_scheme(problem, &scheme);
}

static rf_cost cost(const rf_problem *problem, const rf_configuration *configuration) {
    const rf_conv_scheme scheme = rf_conv_scheme_of(configuration);
    return rf_conv_cost(problem, &scheme);
}

#define ALGORITHM(name, parameters) \
    {name, parameters, RF_COUNT(parameters), suits, estimate, objection, cost}

static const entry direct = {ALGORITHM("direct", direct_parameters), RF_BY_DIRECT, 0};
static const entry depthwise = {ALGORITHM("depthwise", depthwise_parameters), RF_BY_DEPTHWISE, 0};
static const entry gemm = {ALGORITHM("gemm", gemm_parameters), RF_BY_GEMM, 0};
static const entry winograd2 = {ALGORITHM("winograd2", winograd_parameters), RF_BY_GEMM, 2};
static const entry winograd4 = {ALGORITHM("winograd4", winograd_parameters), RF_BY_GEMM, 4};
static const entry fused_winograd2 = {ALGORITHM("fused-winograd2", fused_winograd_parameters),
                                      RF_BY_FUSED_WINOGRAD, 2};
static const entry fused_winograd4 = {ALGORITHM("fused-winograd4", fused_winograd_parameters),
                                      RF_BY_FUSED_WINOGRAD, 4};
static const entry sparse = {ALGORITHM("sparse", lists_parameters), RF_BY_LISTS, 0};
static const entry constants = {ALGORITHM("constants", constants_parameters), RF_BY_CONSTANTS, 0};
static const entry sparse_im2col = {ALGORITHM("sparse-im2col", library_parameters), RF_BY_MATRIX,
                                    0};
static const entry im2col = {ALGORITHM("im2col", library_parameters), RF_BY_LIBRARY, 0};
static const entry simd_direct = {ALGORITHM("simd-direct", strips_parameters), RF_BY_STRIPS, 0};
static const entry simd_gemm = {ALGORITHM("simd-gemm", panels_parameters), RF_BY_PANELS, 0};
static const entry simd_winograd2 = {ALGORITHM("simd-winograd2", simd_winograd_parameters),
                                     RF_BY_PANELS, 2};
static const entry simd_winograd4 = {ALGORITHM("simd-winograd4", simd_winograd_parameters),
                                     RF_BY_PANELS, 4};
static const entry simd_sparse = {ALGORITHM("simd-sparse", simd_lists_parameters), RF_BY_SIMD_LISTS,
                                  0};
static const entry apart = {ALGORITHM("apart", parts_parameters), RF_BY_PARTS, 0};
static const entry direct_filter = {ALGORITHM("direct", filter_parameters), RF_BY_FILTER, 0};
static const entry staged = {ALGORITHM("staged", staged_parameters), RF_BY_STAGED, 0};

rf_conv_scheme rf_portable_twin(const rf_problem *problem, const rf_conv_scheme *scheme) {
    return rf_estimate_twin(problem, &sparse.algorithm, *scheme);
}

/* The first of each takes every problem. The speed of the products over im2col cannot be foreseen,
 * so only a search picks them. */
static rf_configuration favourite(const rf_problem *problem) {
    const rf_operation *operation = problem->operation;
    rf_configuration best = {};
    double least = INFINITY;
    for (size_t i = 0; i < operation->algorithm_count; i++) {
        const rf_algorithm *algorithm = operation->algorithms[i];
        if (algorithm == &im2col.algorithm || algorithm == &sparse_im2col.algorithm ||
            !suits(problem, algorithm))
            continue;
        const rf_configuration next = rf_estimate(problem, algorithm);
        const rf_conv_scheme scheme = rf_conv_scheme_of(&next);
        const double cycles = rf_cycles_if_valid(problem, &scheme);
        if (cycles < least) {
            least = cycles;
            best = next;
        }
    }
    return best.algorithm ? best : rf_estimate(problem, operation->algorithms[0]);
}

static const rf_algorithm *const layer_algorithms[] = {&gemm.algorithm,
                                                       &direct.algorithm,
                                                       &depthwise.algorithm,
                                                       &winograd2.algorithm,
                                                       &winograd4.algorithm,
                                                       &fused_winograd2.algorithm,
                                                       &fused_winograd4.algorithm,
                                                       &im2col.algorithm,
                                                       &simd_gemm.algorithm,
                                                       &simd_direct.algorithm,
                                                       &simd_winograd2.algorithm,
                                                       &simd_winograd4.algorithm,
                                                       &sparse.algorithm,
                                                       &constants.algorithm,
                                                       &sparse_im2col.algorithm,
                                                       &simd_sparse.algorithm};
static const rf_algorithm *const block_algorithms[] = {&apart.algorithm, &direct.algorithm,
                                                       &gemm.algorithm};
static const rf_algorithm *const filter_algorithms[] = {&direct_filter.algorithm, &staged.algorithm,
                                                        &simd_direct.algorithm};

/* A blocking that suits one shape may waste half of its tiles on the next, so the model does better
 * than a near tuning. */
#define OPERATION(title, table)            \
    {.name = (title),                      \
     .kernel_version = 1,                  \
     .algorithms = (table),                \
     .algorithm_count = RF_COUNT(table),   \
     .favourite = favourite,               \
     .write_source = rf_write_conv_source, \
     .instantiate = rf_passes_create,      \
     .destroy = rf_passes_destroy,         \
     .distrusts_near_tunings = true}

static const rf_operation operations[] = {[RF_LAYER] = OPERATION("conv", layer_algorithms),
                                          [RF_BLOCK] = OPERATION("separable", block_algorithms),
                                          [RF_FILTER] = OPERATION("filter", filter_algorithms)};

rf_problem rf_conv_problem(rafter_device *device, const rf_conv_job *job) {
    const rf_layer *l = &job->layer;
    const rf_samples *s = &job->samples;
    if (job->kind == RF_FILTER)
        return (rf_problem){&operations[RF_FILTER], device, job,
                            .traits = {{"width", l->in_width / s->interleave, 1},
                                       {"height", l->in_height, 1},
                                       {"channels", s->interleave, 2},
                                       {"kernel_width", l->kernel_width, 4},
                                       {"kernel_height", l->kernel_height, 4},
                                       {"separable", s->is_separable, 4},
                                       {"input_bytes", s->input_bytes, 2},
                                       {"output_bytes", s->output_bytes, 2},
                                       {"aligned", (s->pitch | s->out_pitch) % 4 == 0, 2}}};
    const double density = (double)RF_MAX(job->census.non_zeros, 1) / (double)rf_weight_count(l);
    const rf_problem bare = {.device = device, .subject = job};
    return (rf_problem){
        &operations[job->kind], device, job,
        .traits = {{"images", l->images, 1},
                   {"channels", l->in_channels, 1},
                   {"height", l->in_height, 1},
                   {"width", l->in_width, 1},
                   {"filters", rf_last_layer(job)->out_channels, 1},
                   {"out_height", l->out_height, 1},
                   {"out_width", l->out_width, 1},
                   {"group_channels", rf_group_channels(l), 2},
                   {"kernel_height", l->kernel_height, 2},
                   {"kernel_width", l->kernel_width, 2},
                   {"stride_y", l->stride_y, 2},
                   {"stride_x", l->stride_x, 2},
                   {"dilation_y", l->dilation_y, 1},
                   {"dilation_x", l->dilation_x, 1},
                   {"nhwc", l->is_nhwc, 8},
                   {"tf32", job->allows_tf32, 4},
                   {"pruning", lround(-2 * log2(density)), 1},
                   {"compiles", job->kind == RF_LAYER && suits(&bare, &constants.algorithm), 4}}};
}
