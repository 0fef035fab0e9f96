#include "bench/conv/layer.h"

#include "base/random.h"
#include "bench/check.h"
#include "bench/conv/samples.h"

#include <math.h>
#include <string.h>

constexpr int TILE_REACH = 3;

typedef struct place {
    int image, channel, y, x;
} place;

typedef struct sum {
    double value, magnitude;
} sum;

static bool is_possible(const stage *s) {
    return s->channels > 0 && s->size > 0 && s->filters > 0 && s->kernel > 0 && s->stride > 0 &&
           s->groups > 0 && s->channels % s->groups == 0 && s->filters % s->groups == 0;
}

bool read_layer(FILE *list, layer *l) {
    for (char line[256]; fgets(line, sizeof line, list);) {
        line[strcspn(line, "#\n")] = '\0';
        *l = (layer){.stage_count = 1};
        stage *s = l->stages;
        int projected = 0;
        /* NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): the count is checked */
        const int words = sscanf(line, "%31s %31s %d %d %d %d %d %d %d %d", l->suite, l->name,
                                 &s->channels, &s->size, &s->filters, &s->kernel, &s->stride,
                                 &s->groups, &projected, &s->padding);
        /* NOLINTEND(bugprone-unchecked-string-to-number-conversion) */
        if (words == EOF)
            continue;
        s->padding = words == 9 ? s->kernel / 2 : s->padding;
        if (words < 9 || s->padding < 0 || !is_possible(s) || projected < 0)
            GIVE_UP("this is no layer: %s", line);
        if (projected)
            l->stages[l->stage_count++] =
                (stage){s->filters, output_size(s), projected, 1, 1, .groups = 1};
        return true;
    }
    return false;
}

int output_size(const stage *s) {
    return (s->size + 2 * s->padding - s->kernel) / s->stride + 1;
}

size_t terms_of(const stage *s) {
    return (size_t)(s->channels / s->groups) * (size_t)(s->kernel * s->kernel);
}

size_t inputs_of(const stage *s) {
    return (size_t)s->channels * (size_t)s->size * (size_t)s->size;
}

size_t outputs_of(const stage *s) {
    return (size_t)s->filters * (size_t)output_size(s) * (size_t)output_size(s);
}

size_t weights_of(const stage *s) {
    return (size_t)s->filters * terms_of(s);
}

const stage *last_stage(const layer *l) {
    return &l->stages[l->stage_count - 1];
}

void fill_layer(layer *l, int batch) {
    uint64_t seed = 0;
    const size_t count = (size_t)batch * inputs_of(l->stages);
    l->batch = batch;
    l->input = random_floats(count, rf_random(&seed));
    for (size_t i = 0; i < count; i++)
        l->input[i] *= 4; /* so that some sums pass 6 */
    for (stage *s = l->stages; s <= last_stage(l); s++) {
        s->weights = random_floats(weights_of(s), rf_random(&seed));
        for (size_t i = 0; !strcmp(l->suite, "pruned") && i < weights_of(s); i++)
            s->weights[i] = rf_random_below(&seed, 10) == 0 ? s->weights[i] : 0;
        s->bias =
            l->stage_count > 1 ? random_floats((size_t)s->filters, rf_random(&seed)) : nullptr;
    }
}

void empty_layer(layer *l) {
    free(l->input);
    for (stage *s = l->stages; s <= last_stage(l); s++) {
        free(s->weights);
        free(s->bias);
    }
}

static ptrdiff_t index_of(place at, ptrdiff_t channels, ptrdiff_t size,
                          rafter_tensor_layout layout) {
    return layout == RAFTER_NHWC ? ((at.image * size + at.y) * size + at.x) * channels + at.channel
                                 : ((at.image * channels + at.channel) * size + at.y) * size + at.x;
}

float *copy_input(const layer *l, rafter_tensor_layout layout) {
    const stage *s = l->stages;
    float *copy = allocate_plain((size_t)l->batch * inputs_of(s) * sizeof *copy);
    const float *next = l->input;
    for (place at = {}; at.image < l->batch; at.image++)
        for (at.channel = 0; at.channel < s->channels; at.channel++)
            for (at.y = 0; at.y < s->size; at.y++)
                for (at.x = 0; at.x < s->size; at.x++)
                    copy[index_of(at, s->channels, s->size, layout)] = *next++;
    return copy;
}

/* An output of stage `number`; those of stage -1 are the inputs. */
static sum expect(const layer *l, int number, place at, bool is_bare) {
    if (number < 0) {
        const double x = l->input[index_of(at, l->stages->channels, l->stages->size, RAFTER_NCHW)];
        return (sum){x, fabs(x)};
    }
    const stage *s = &l->stages[number];
    const int area = s->kernel * s->kernel;
    const int first = at.channel / (s->filters / s->groups) * (s->channels / s->groups);
    const float *weights = s->weights + (size_t)at.channel * terms_of(s);
    const double bias = s->bias && !is_bare ? s->bias[at.channel] : 0;
    sum total = {bias, fabs(bias)};
    for (int i = 0; i < (int)terms_of(s); i++) {
        const place from = {at.image, first + i / area,
                            at.y * s->stride + i % area / s->kernel - s->padding,
                            at.x * s->stride + i % s->kernel - s->padding};
        if (from.y < 0 || from.y >= s->size || from.x < 0 || from.x >= s->size)
            continue;
        const sum input = expect(l, number - 1, from, is_bare);
        total.value += weights[i] * input.value;
        total.magnitude += fabsf(weights[i]) * input.magnitude;
    }
    if (s != last_stage(l) && !is_bare)
        total.value = fmin(fmax(total.value, 0), 6);
    return total;
}

static bool is_right_at(const layer *l, const layer_output *output, place at, double tolerance) {
    const int last = l->stage_count - 1, size = output_size(last_stage(l));
    const sum expected = expect(l, last, at, output->is_bare);
    const float found = output->values[index_of(at, last_stage(l)->filters, size, output->layout)];
    const double error = fabs(found - expected.value);
    if (error <= tolerance * expected.magnitude)
        return true;
    if (!output->is_winograd)
        return false;
    place near = at;
    for (near.y = at.y - TILE_REACH; near.y <= at.y + TILE_REACH; near.y++)
        for (near.x = at.x - TILE_REACH; near.x <= at.x + TILE_REACH; near.x++)
            if (error <= tolerance * expect(l, last, near, output->is_bare).magnitude)
                return true;
    return false;
}

bool is_right_output(const layer *l, const layer_output *output, double tolerance) {
    const stage *s = last_stage(l);
    uint64_t seed = 1;
    for (int i = 0; i < SAMPLES; i++) {
        const place at = {biased_to_ends(&seed, output->images), biased_to_ends(&seed, s->filters),
                          biased_to_ends(&seed, output_size(s)),
                          biased_to_ends(&seed, output_size(s))};
        if (!is_right_at(l, output, at, tolerance))
            return false;
    }
    return are_all_written(output->values, (size_t)output->images * outputs_of(s));
}
