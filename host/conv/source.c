#include "host/conv/source.h"

#include "host/conv/algorithms.h"
#include "host/conv/terms.h"
#include "platforms/program.h"

static const char *const files[][9] = {
    [RF_BY_DIRECT] = {"conv/samples.cl", "conv/window.cl", "conv/slices.cl", "conv/direct.cl"},
    [RF_BY_DEPTHWISE] = {"conv/depthwise.cl"},
    [RF_BY_GEMM] = {"conv/patches.cl", "conv/slices.cl", "conv/copies.cl", "conv/stages.cl",
                    "conv/products.cl", "conv/parts.cl", "conv/blanks.cl", "conv/gemm.cl"},
    [RF_BY_FUSED_WINOGRAD] = {"conv/patches.cl", "conv/slices.cl", "conv/copies.cl",
                              "conv/stages.cl", "conv/products.cl", "conv/parts.cl",
                              "conv/fused_winograd.cl"},
    [RF_BY_LISTS] = {"conv/spans.cl", "conv/slices.cl", "conv/copies.cl", "conv/parts.cl",
                     "conv/lists.cl", "conv/blanks.cl", "conv/sparse.cl", "conv/compare.cl"},
    [RF_BY_CONSTANTS] = {"conv/spans.cl", "conv/slices.cl", "conv/copies.cl", "conv/parts.cl",
                         "conv/constants.cl", "conv/blanks.cl", "conv/sparse.cl"},
    [RF_BY_FILTER] = {"conv/samples.cl", "conv/window.cl", "conv/taps.cl", "conv/filter.cl"},
    [RF_BY_STAGED] = {"conv/samples.cl", "conv/copies.cl", "conv/taps.cl", "conv/staged.cl"},
    [RF_BY_STRIPS] = {"conv/samples.cl", "conv/strips.cl"},
    [RF_BY_PANELS] = {"conv/patches.cl", "conv/panels.cl"},
    [RF_BY_SIMD_LISTS] = {"conv/spans.cl", "conv/simd_sparse.cl"},
    [RF_BY_MATRIX] = {"conv/patches.cl", "conv/im2col.cl"},
    [RF_BY_LIBRARY] = {"conv/patches.cl", "conv/im2col.cl"},
};

/* Kernels that take an rf_extent are not told the sizes, so that one build serves all. */
static void define_layer(FILE *out, const rf_layer *l, bool with_sizes) {
    const rf_macro sizes[] = {{"IMAGES", l->images},
                              {"IN_HEIGHT", l->in_height},
                              {"IN_WIDTH", l->in_width},
                              {"OUT_HEIGHT", l->out_height},
                              {"OUT_WIDTH", l->out_width}};
    const rf_macro macros[] = {{"GROUPS", l->groups},
                               {"IN_CHANNELS", l->in_channels},
                               {"OUT_CHANNELS", l->out_channels},
                               {"KERNEL_HEIGHT", l->kernel_height},
                               {"KERNEL_WIDTH", l->kernel_width},
                               {"STRIDE_Y", l->stride_y},
                               {"STRIDE_X", l->stride_x},
                               {"DILATION_Y", l->dilation_y},
                               {"DILATION_X", l->dilation_x},
                               {"PAD_Y", l->pad_y},
                               {"PAD_X", l->pad_x},
                               {"NHWC", l->is_nhwc},
                               {"ACTIVATION", (int)l->activation},
                               {"HAS_BIAS", l->bias != nullptr}};
    rf_define_macros(out, sizes, with_sizes ? RF_COUNT(sizes) : 0);
    rf_define_macros(out, macros, RF_COUNT(macros));
}

/* How often a coordinate must be mirrored to come inside. */
static int count_folds(const rf_conv_job *job) {
    const rf_layer *l = &job->layer;
    const size_t down = rf_divide_up(l->kernel_height - 1, RF_MAX(l->in_height - 1, 1));
    const size_t along =
        rf_divide_up(l->kernel_width - 1, RF_MAX(l->in_width / job->samples.interleave - 1, 1));
    return job->kind == RF_FILTER ? (int)RF_MAX(down, along) : 0;
}

static void define_scheme(FILE *out, const rf_problem *problem, const rf_conv_scheme *s,
                          const rf_blocking *b) {
    const rf_conv_job *job = problem->subject;
    const rf_samples *samples = &job->samples;
    const rf_macro macros[] = {{"FUSED", job->kind == RF_BLOCK},
                               {"INNER_ACTIVATION", (int)job->layer.activation},
                               {"INPUT_BYTES", samples->input_bytes},
                               {"OUTPUT_BYTES", samples->output_bytes},
                               {"INTERLEAVE", samples->interleave},
                               {"BORDER", (int)samples->border},
                               {"FOLDS", count_folds(job)},
                               {"SEPARABLE", samples->is_separable},
                               {"ROWS", s->rows},
                               {"COLUMNS", s->columns},
                               {"FILTERS", s->filters},
                               {"PIXELS", s->pixels},
                               {"LANES", s->lanes},
                               {"DOWN", s->down},
                               {"ACROSS", b->across},
                               {"SPLIT", s->split},
                               {"GROUP", b->group_size},
                               {"DEPTH", s->depth},
                               {"STAGES", s->stages},
                               {"SHUFFLE", s->shuffle},
                               {"UNROLL", s->unroll},
                               {"AHEAD", s->ahead},
                               {"BY_COLUMNS", s->method == RF_BY_STAGED && !samples->is_separable},
                               {"ZERO_SKIP", s->zero_skip},
                               {"SKIP_BLANKS", s->skip_blanks},
                               {"TENSOR", s->tensor},
                               {"OVERLAP", s->overlap},
                               {"ASYNC", problem->device->unit.has_ampere_ptx},
                               {"CACHES_COPIES", rf_is_staged_sparse(s)},
                               {"PACK", b->pack},
                               {"STORE_RUN", b->store_run},
                               {"STEP", b->step},
                               {"ROUNDS", rf_rounds(s)},
                               {"STEPS", b->steps},
                               {"STAGGER", s->stagger},
                               {"STAGGER_SLOTS", RF_MAX(s->stagger_slots, s->pixels * s->across)},
                               {"PLAIN_STEPS", b->plain_steps},
                               {"STAGE_WEIGHTS", (int)b->stage_weights},
                               {"WEIGHT_PITCH", b->weight_pitch},
                               {"PIXEL_PITCH", b->pixel_pitch},
                               {"WINOGRAD", s->winograd},
                               {"ADD_OPT", s->add_opt},
                               {"CHUNK", (int)b->chunk},
                               {"SPACE_NHWC", b->layer.is_nhwc},
                               {"TRANSFORM_GROUP", b->transform_group}};
    rf_define_macros(out, macros, RF_COUNT(macros));
}

static void define_spans(FILE *out, const rf_spans *s) {
    const rf_macro macros[] = {{"STRIPS", s->strips},
                               {"STRIP_WIDTH", s->strip_width},
                               {"MARGIN", s->margin},
                               {"PITCH", s->pitch},
                               {"SHEET_ROWS", s->sheet_rows},
                               {"SLOT_ROWS", s->slot_rows},
                               {"SLOT_COLUMNS", s->slot_columns},
                               {"SPAN", (int)s->span}};
    rf_define_macros(out, macros, RF_COUNT(macros));
}

static void write_kernels(FILE *out, const rf_problem *problem, const rf_conv_scheme *scheme,
                          const float *weights) {
    const rf_conv_job *job = problem->subject;
    const rf_blocking blocking = rf_blocking_of(problem, scheme);
    const bool with_sizes = !rf_takes_extent(scheme);
    define_scheme(out, problem, scheme, &blocking);
    define_layer(out, scheme->winograd ? &job->layer : &blocking.layer, with_sizes);
    if (blocking.spans.span)
        define_spans(out, &blocking.spans);
    if (scheme->method == RF_BY_CONSTANTS) {
        rf_layer layer = job->layer;
        layer.weights = weights ? weights : layer.weights;
        rf_define_units(out, &layer, scheme, &blocking, problem->device->backend->language,
                        !weights);
    }
    rf_include_reals(out, problem->device, RAFTER_F32);
    rf_include_kernel(out, "overlap.cl");
    rf_include_kernel(out, "lanes.cl");
    rf_include_kernel(out, "conv/records.h");
    rf_include_kernel(out, "conv/layer.cl");
    if (scheme->winograd) {
        rf_include_kernel(out, "conv/transforms.cl");
        if (blocking.chunk)
            rf_include_kernel(out, "conv/winograd.cl");
        define_layer(out, &blocking.layer, true);
    }
    for (const char *const *file = files[scheme->method]; *file; file++)
        rf_include_kernel(out, *file);
}

rafter_status rf_write_conv_kernels(const rf_problem *problem, const rf_conv_scheme *scheme,
                                    const float *weights, rf_source *source) {
    rf_draft draft;
    RF_TRY(rf_draft_open(&draft));
    write_kernels(draft.out, problem, scheme, weights);
    RF_TRY(rf_draft_close(&draft));
    *source = (rf_source){.text = draft.text, .max_registers = scheme->registers};
    return RAFTER_OK;
}

rafter_status rf_write_conv_source(const rf_problem *problem, const rf_configuration *configuration,
                                   rf_source *source) {
    const rf_conv_job *job = problem->subject;
    const rf_conv_scheme scheme = rf_conv_scheme_of(configuration);
    const bool builds_its_own =
        scheme.method == RF_BY_PARTS || (scheme.method == RF_BY_CONSTANTS && !job->is_trial);
    *source = (rf_source){};
    return builds_its_own ? RAFTER_OK
                          : rf_write_conv_kernels(problem, &scheme, job->layer.weights, source);
}
