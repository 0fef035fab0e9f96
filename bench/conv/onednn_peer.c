/* Layers by oneDNN 2, in the formats that it prefers. Reorders are not timed. */
#include "bench/check.h"
#include "bench/conv/layer_peers.h"
#include "bench/conv/samples.h"

#include <oneapi/dnnl/dnnl.h>
#include <oneapi/dnnl/dnnl_debug.h>
#include <string.h>

enum { SOURCE, WEIGHTS, TARGET, ROLE_COUNT };

typedef struct planned_stage {
    dnnl_memory_desc_t plain[ROLE_COUNT];
    dnnl_primitive_desc_t description;
    dnnl_primitive_t primitive;
    dnnl_exec_arg_t arguments[ROLE_COUNT];
} planned_stage;

typedef struct planned_layer {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    planned_stage stages[2];
    int stage_count;
    RF_ARRAY(dnnl_memory_t) memories;
} planned_layer;

#define CHECK_DNNL(function, ...) check_dnnl(function(__VA_ARGS__), #function)

static void check_dnnl(dnnl_status_t status, const char *call) {
    if (status != dnnl_success)
        GIVE_UP("%s: %s", call, dnnl_status2str(status));
}

static void describe_tensors(const stage *s, int batch, bool is_plain,
                             dnnl_memory_desc_t tensors[ROLE_COUNT]) {
    const dnnl_dims_t sizes[ROLE_COUNT] = {
        {batch, s->channels, s->size, s->size},
        {s->groups, s->filters / s->groups, s->channels / s->groups, s->kernel, s->kernel},
        {batch, s->filters, output_size(s), output_size(s)}};
    for (int role = 0; role < ROLE_COUNT; role++) {
        const bool has_groups = role == WEIGHTS && s->groups > 1;
        const dnnl_format_tag_t plain = has_groups ? dnnl_abcde : dnnl_abcd;
        CHECK_DNNL(dnnl_memory_desc_init_by_tag, &tensors[role], has_groups ? 5 : 4,
                   sizes[role] + (role == WEIGHTS && !has_groups), dnnl_f32,
                   is_plain ? plain : dnnl_format_tag_any);
    }
}

/* False if oneDNN lacks the algorithm for this shape or this CPU. */
static bool add_stage(planned_layer *p, const stage *s, int batch, dnnl_alg_kind_t algorithm) {
    planned_stage *added = &p->stages[p->stage_count];
    const dnnl_dims_t stride = {s->stride, s->stride}, padding = {s->padding, s->padding};
    dnnl_memory_desc_t any[ROLE_COUNT];
    dnnl_convolution_desc_t convolution;
    describe_tensors(s, batch, false, any);
    describe_tensors(s, batch, true, added->plain);
    CHECK_DNNL(dnnl_convolution_forward_desc_init, &convolution, dnnl_forward_inference, algorithm,
               &any[SOURCE], &any[WEIGHTS], nullptr, &any[TARGET], stride, padding, padding);
    if (dnnl_primitive_desc_create(&added->description, &convolution, nullptr, p->engine, nullptr))
        return false;
    CHECK_DNNL(dnnl_primitive_create, &added->primitive, added->description);
    p->stage_count++;
    return true;
}

static dnnl_memory_t make_memory(planned_layer *p, const dnnl_memory_desc_t *format, void *values) {
    dnnl_memory_t memory;
    CHECK_DNNL(dnnl_memory_create, &memory, format, p->engine, values);
    check(RF_APPEND(p->memories, memory));
    return memory;
}

static const dnnl_memory_desc_t *format_of(const_dnnl_memory_t memory) {
    const dnnl_memory_desc_t *format;
    CHECK_DNNL(dnnl_memory_get_memory_desc, memory, &format);
    return format;
}

static void reorder(const planned_layer *p, dnnl_memory_t from, dnnl_memory_t to) {
    const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}};
    dnnl_primitive_desc_t description;
    dnnl_primitive_t primitive;
    CHECK_DNNL(dnnl_reorder_primitive_desc_create, &description, format_of(from), p->engine,
               format_of(to), p->engine, nullptr);
    CHECK_DNNL(dnnl_primitive_create, &primitive, description);
    CHECK_DNNL(dnnl_primitive_execute, primitive, p->stream, RF_COUNT(arguments), arguments);
    CHECK_DNNL(dnnl_stream_wait, p->stream);
    dnnl_primitive_destroy(primitive);
    dnnl_primitive_desc_destroy(description);
}

/* Memory in the format that the stage prefers, with the values of `given` if there is one. */
static dnnl_memory_t preferred(planned_layer *p, const planned_stage *s, dnnl_query_t role,
                               dnnl_memory_t given) {
    const dnnl_memory_desc_t *format = dnnl_primitive_desc_query_md(s->description, role, 0);
    if (given && dnnl_memory_desc_equal(format, format_of(given)))
        return given;
    dnnl_memory_t memory = make_memory(p, format, DNNL_MEMORY_ALLOCATE); /* NOLINT(performance-*) */
    if (given)
        reorder(p, given, memory);
    return memory;
}

static void run_stage(const planned_layer *p, const planned_stage *s) {
    CHECK_DNNL(dnnl_primitive_execute, s->primitive, p->stream, ROLE_COUNT, s->arguments);
    CHECK_DNNL(dnnl_stream_wait, p->stream);
}

static void run_layer(void *context) {
    const planned_layer *p = context;
    for (int i = 0; i < p->stage_count; i++)
        run_stage(p, &p->stages[i]);
}

/* Each stage runs once, as the next may need its output reordered. Returns the last output. */
static dnnl_memory_t bind_memories(planned_layer *p, const layer *l) {
    dnnl_memory_t x = make_memory(p, &p->stages->plain[SOURCE], l->input);
    for (int i = 0; i < p->stage_count; i++) {
        planned_stage *s = &p->stages[i];
        dnnl_memory_t weights = make_memory(p, &s->plain[WEIGHTS], l->stages[i].weights);
        s->arguments[SOURCE] =
            (dnnl_exec_arg_t){DNNL_ARG_SRC, preferred(p, s, dnnl_query_src_md, x)};
        weights = preferred(p, s, dnnl_query_weights_md, weights);
        s->arguments[WEIGHTS] = (dnnl_exec_arg_t){DNNL_ARG_WEIGHTS, weights};
        x = preferred(p, s, dnnl_query_dst_md, nullptr);
        s->arguments[TARGET] = (dnnl_exec_arg_t){DNNL_ARG_DST, x};
        run_stage(p, s);
    }
    return x;
}

static timing time_planned(suite *s, planned_layer *p, const layer *l, bool is_winograd) {
    dnnl_memory_t y = bind_memories(p, l);
    void *held;
    CHECK_DNNL(dnnl_memory_get_data_handle, y, &held);
    memset(held, 0xff, dnnl_memory_desc_get_size(format_of(y))); /* NaN */
    timing t = {.seconds = median_seconds(nullptr, run_layer, p)};
    const char *kernel;
    CHECK_DNNL(dnnl_primitive_desc_query, p->stages->description, dnnl_query_impl_info_str, 0,
               (void *)&kernel);
    snprintf(t.note, sizeof t.note, "%s", kernel);
    float *values = allocate_plain((size_t)l->batch * outputs_of(last_stage(l)) * sizeof *values);
    reorder(p, y, make_memory(p, &p->stages[p->stage_count - 1].plain[TARGET], values));
    const layer_output output = {values, l->batch, RAFTER_NCHW, true, is_winograd};
    if (!is_right_output(l, &output, PEER_TOLERANCE))
        t = failure(s, l->name, "oneDNN", "the result is wrong");
    free(values);
    return t;
}

static timing time_algorithm(suite *s, const layer *l, dnnl_alg_kind_t algorithm) {
    planned_layer p = {};
    CHECK_DNNL(dnnl_engine_create, &p.engine, dnnl_cpu, 0);
    CHECK_DNNL(dnnl_stream_create, &p.stream, p.engine, dnnl_stream_default_flags);
    bool is_offered = true;
    for (int i = 0; is_offered && i < l->stage_count; i++)
        is_offered = add_stage(&p, &l->stages[i], l->batch, algorithm);
    const timing t =
        is_offered ? time_planned(s, &p, l, algorithm == dnnl_convolution_winograd) : (timing){};
    for (int i = 0; i < p.stage_count; i++) {
        dnnl_primitive_destroy(p.stages[i].primitive);
        dnnl_primitive_desc_destroy(p.stages[i].description);
    }
    for (size_t i = 0; i < p.memories.count; i++)
        dnnl_memory_destroy(p.memories.items[i]);
    free(p.memories.items);
    dnnl_stream_destroy(p.stream);
    dnnl_engine_destroy(p.engine);
    return t;
}

timing time_onednn(suite *s, const layer *l) {
    const timing direct = time_algorithm(s, l, dnnl_convolution_direct);
    return faster(direct, time_algorithm(s, l, dnnl_convolution_winograd));
}
