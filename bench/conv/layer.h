/* The layers of layers.txt, with random data, and the check of their results. */
#ifndef BENCH_CONV_LAYER_H
#define BENCH_CONV_LAYER_H

#include <rafter/conv.h>
#include <stdio.h>

/* One convolution: a plain layer, or half of a pair. */
typedef struct stage {
    int channels, size, filters, kernel, stride, groups, padding;
    float *weights;
    float *bias; /* in pairs only, whose first stage then has ReLU6, as in MobileNetV2 */
} stage;

typedef struct layer {
    char suite[32], name[32];
    stage stages[2];
    int stage_count, batch;
    float *input; /* NCHW */
} layer;

/* The next shape, without data; false at the end. A malformed line ends the program. */
bool read_layer(FILE *list, layer *l);

void fill_layer(layer *l, int batch);
void empty_layer(layer *l);

int output_size(const stage *s);
size_t terms_of(const stage *s); /* of one output */

/* Counts of values; the first two are for one image. */
size_t inputs_of(const stage *s);
size_t outputs_of(const stage *s);
size_t weights_of(const stage *s);

const stage *last_stage(const layer *l);

/* The input in that layout, for the caller to free. */
float *copy_input(const layer *l, rafter_tensor_layout layout);

typedef struct layer_output {
    const float *values;
    int images; /* the first of the batch */
    rafter_tensor_layout layout;
    bool is_bare;     /* made without biases and ReLU6 */
    bool is_winograd; /* then an error is measured by the largest sum in its tile */
} layer_output;

/* All values were written, and a sample of them agrees with sums in f64. */
bool is_right_output(const layer *l, const layer_output *output, double tolerance);

#endif
