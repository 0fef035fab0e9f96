/* The tables of layers. */
#include "base/clock.h"
#include "bench/check.h"
#include "bench/conv/layer_peers.h"
#include "bench/conv/samples.h"

#include <errno.h>
#include <string.h>

static const char *const layout_names[] = {[RAFTER_NCHW] = "NCHW", [RAFTER_NHWC] = "NHWC"};

typedef struct planned_layer {
    rafter_conv *plan;
    device_array x, y;
} planned_layer;

static void run_plan(void *context) {
    const planned_layer *p = context;
    check(rafter_conv_run(p->plan, p->x.buffer, p->y.buffer));
}

static rafter_layer describe_stage(const stage *s, rafter_activation activation) {
    return (rafter_layer){.size = {s->filters, s->channels / s->groups, s->kernel, s->kernel},
                          .weights = s->weights,
                          .bias = s->bias,
                          .stride = {s->stride, s->stride},
                          .padding = {s->padding, s->padding},
                          .groups = s->groups,
                          .activation = activation};
}

static rafter_status plan_layer(const suite *s, const layer *l, rafter_tensor_layout layout,
                                const char *settings, rafter_conv **plan) {
    const stage *first = l->stages;
    const bool is_pair = l->stage_count > 1;
    const rafter_layer pointwise = describe_stage(last_stage(l), RAFTER_LINEAR);
    const rafter_convolution convolution = {
        .input = {l->batch, first->channels, first->size, first->size},
        .layout = layout,
        .layer = describe_stage(first, is_pair ? RAFTER_RELU6 : RAFTER_LINEAR),
        .pointwise = is_pair ? &pointwise : nullptr};
    const rafter_conv_options options = {.configuration = settings};
    return rafter_conv_plan(s->bed->device, &convolution, &options, plan);
}

static timing time_plan(suite *s, const layer *l, rafter_tensor_layout layout, rafter_conv *plan) {
    const size_t image_bytes = (size_t)l->batch * sizeof(float);
    const size_t output_bytes = image_bytes * outputs_of(last_stage(l));
    float *input = copy_input(l, layout), *values = allocate_plain(output_bytes);
    planned_layer p = {plan, upload(s->bed, input, image_bytes * inputs_of(l->stages)),
                       upload(s->bed, nullptr, output_bytes)};
    spoil(s->bed, &p.y, output_bytes);
    timing t = {median_seconds(s->bed, run_plan, &p), .summary = *rafter_conv_describe(plan)};
    check(rafter_buffer_read(p.y.buffer, 0, values, output_bytes));
    const char *configuration = t.summary.choice.configuration;
    const layer_output output = {values, l->batch, layout,
                                 .is_winograd = strstr(configuration, "winograd")};
    if (!is_right_output(l, &output, TOLERANCE))
        t = failure(s, l->name, configuration, "the result is wrong");
    free_array(&p.x);
    free_array(&p.y);
    free(input);
    free(values);
    return t;
}

/* Planning is timed the second time, when the programs are built. */
static timing time_rafter(suite *s, const layer *l, rafter_tensor_layout layout,
                          const char *settings) {
    rafter_conv *plan;
    if (plan_layer(s, l, layout, settings, &plan))
        return failure(s, l->name, layout_names[layout], rafter_last_error());
    timing t = time_plan(s, l, layout, plan);
    rafter_conv_destroy(plan);
    const double start = rf_seconds();
    check(plan_layer(s, l, layout, settings, &plan));
    t.planning_seconds = rf_seconds() - start;
    rafter_conv_destroy(plan);
    return t;
}

static void add_shape(table *t, const layer *l) {
    const stage *s = l->stages;
    char text[RAFTER_CONFIGURATION_SIZE];
    snprintf(text, sizeof text, "%d", l->batch);
    begin_row(t, "Layer", l->name, "Batch", text);
    snprintf(text, sizeof text, "%d×%d², %d×%d/%d → %d", s->channels, s->size, s->kernel, s->kernel,
             s->stride, last_stage(l)->filters);
    add_text(t, "Shape", text);
}

static void add_row(suite *s, const layer *l) {
    add_shape(&s->table, l);
    const timing nchw = time_rafter(s, l, RAFTER_NCHW, nullptr);
    const timing nhwc = time_rafter(s, l, RAFTER_NHWC, nullptr);
    const timing ours = faster(nchw, nhwc);
    add_time(s, "Rafter NCHW", &nchw);
    add_time(s, "Rafter NHWC", &nhwc);
    timing clblast = {};
    if (!s->request->no_peers) {
        clblast = time_clblast(s, l);
        const timing onednn = time_onednn(s, l);
        add_time(s, "CLBlast", &clblast);
        add_time(s, "oneDNN", &onednn);
        add_ratio(&s->table, "Over CLBlast", clblast.seconds / ours.seconds);
        add_ratio(&s->table, "Over oneDNN", onednn.seconds / ours.seconds);
    }
    for (size_t i = 0; i < s->request->settings.count; i++) {
        const char *settings = s->request->settings.items[i];
        timing t = faster(time_rafter(s, l, RAFTER_NCHW, settings),
                          time_rafter(s, l, RAFTER_NHWC, settings));
        add_further_time(s, settings, &t);
    }
    size_t values = (size_t)l->batch * (inputs_of(l->stages) + outputs_of(last_stage(l)));
    double operations = 0;
    for (const stage *each = l->stages; each <= last_stage(l); each++) {
        values += weights_of(each);
        operations += 2.0 * l->batch * (double)(outputs_of(each) * terms_of(each));
    }
    end_with_plan(s, &ours, clblast.seconds, (double)(values * sizeof(float)), operations);
}

void run_layers(suite *s, const char *name) {
    const request *r = s->request;
    FILE *list = fopen(r->layers_path, "r");
    if (!list)
        GIVE_UP("%s: %s", r->layers_path, strerror(errno));
    printf("\n## Layers: %s\n", name);
    for (size_t i = 0; i < r->batches.count; i++) {
        if (fseek(list, 0, SEEK_SET) != 0)
            GIVE_UP("%s: %s", r->layers_path, strerror(errno));
        for (layer l; read_layer(list, &l);)
            if (!strcmp(l.suite, name) && strstr(l.name, r->only)) {
                fill_layer(&l, (int)r->batches.items[i]);
                add_row(s, &l);
                empty_layer(&l);
            }
    }
    end_table(&s->table);
    fclose(list);
}
