/* Convolution layers and separable blocks as an operation. */
#include "host/python/conv.h"

#include "host/python/plan.h"

void *start_weighted_problem(size_t bytes, const operation *of, PyObject *arguments) {
    weighted_problem *made = calloc(1, bytes);
    if (!made)
        return PyErr_NoMemory();
    *made =
        (weighted_problem){{of, RAFTER_CONV_ALIGNMENT, .has_strides = true}, Py_NewRef(arguments)};
    return made;
}

void release_weighted_problem(problem *of) {
    Py_DECREF(((weighted_problem *)of)->arguments);
}

PyObject *finish_weighted_problem(void *made, bool is_filled) {
    if (is_filled)
        return make_handle(&problem_kind, made);
    problem_kind.destroy(made);
    return nullptr;
}

void report_explanation(rafter_device *device, const rafter_conv_explanation *why,
                        rafter_explanation *run, json_t **all) {
    *run = why->run;
    *all = conv_explanation_as_json(rafter_device_describe(device), why);
}

typedef struct conv_problem {
    weighted_problem start;
    rafter_convolution convolution;
    rafter_layer pointwise;
    rafter_conv_options options; /* without settings */
} conv_problem;

static rafter_conv_options options_of(const conv_problem *conv, const char *configuration) {
    rafter_conv_options options = conv->options;
    options.configuration = configuration;
    return options;
}

static rafter_status plan_conv(rafter_device *device, const problem *of, const char *configuration,
                               library_plan *plan) {
    const conv_problem *conv = (const conv_problem *)of;
    const rafter_conv_options options = options_of(conv, configuration);
    return rafter_conv_plan(device, &conv->convolution, &options, &plan->conv);
}

static void destroy_conv(library_plan plan) {
    rafter_conv_destroy(plan.conv);
}

static rafter_status run_conv(library_plan plan, const rafter_buffer *x, rafter_buffer *y,
                              scaling by) {
    return rafter_conv_run(plan.conv, x, y);
}

static json_t *summarise_conv(library_plan plan) {
    return conv_summary_as_json(rafter_conv_describe(plan.conv));
}

static rafter_status tune_conv(rafter_device *device, const problem *of,
                               const rafter_tune_options *search, rafter_tune_report *report) {
    const conv_problem *conv = (const conv_problem *)of;
    return rafter_conv_tune(device, &conv->convolution, &conv->options, search, report);
}

static rafter_status explain_conv(rafter_device *device, const problem *of,
                                  const char *configuration, rafter_explanation *run,
                                  json_t **all) {
    const conv_problem *conv = (const conv_problem *)of;
    const rafter_conv_options options = options_of(conv, configuration);
    rafter_conv_explanation why;
    RF_TRY(rafter_conv_explain(device, &conv->convolution, &options, &why));
    report_explanation(device, &why, run, all);
    return RAFTER_OK;
}

static const operation conv_operation = {
    release_weighted_problem, plan_conv, destroy_conv, run_conv,
    summarise_conv,           tune_conv, explain_conv};

static int to_size(PyObject *tuple, void *result) {
    rafter_tensor_size *size = result;
    return PyArg_ParseTuple(tuple, "llll", &size->count, &size->channels, &size->height,
                            &size->width);
}

/* From a rafter._conv.Layer, whose bytes agree with its size. */
static int to_layer(PyObject *fields, void *result) {
    rafter_layer *layer = result;
    Py_ssize_t bytes;
    int pads_to_same;
    int activation;
    if (!PyArg_ParseTuple(fields, "O&y#z#(ii)(ii)(ii)pii", to_size, &layer->size, &layer->weights,
                          &bytes, &layer->bias, &bytes, &layer->stride[0], &layer->stride[1],
                          &layer->padding[0], &layer->padding[1], &layer->dilation[0],
                          &layer->dilation[1], &pads_to_same, &layer->groups, &activation))
        return 0;
    layer->pads_to_same = pads_to_same;
    layer->activation = (rafter_activation)activation;
    return 1;
}

/* From a rafter._conv.Block, the input's size, whether that is in NHWC, and perhaps a sample of
 * that size. */
static bool fill_conv(PyObject *arguments, conv_problem *made) {
    rafter_convolution *convolution = &made->convolution;
    PyObject *pointwise;
    int allows_tf32;
    int is_nhwc;
    if (!PyArg_ParseTuple(arguments, "(O&OpO&)O&p|z#", to_layer, &convolution->layer, &pointwise,
                          &allows_tf32, to_constant_options, &made->options.constants, to_size,
                          &convolution->input, &is_nhwc, &made->options.sample, &(Py_ssize_t){}))
        return false;
    made->options.allows_tf32 = allows_tf32;
    convolution->layout = is_nhwc ? RAFTER_NHWC : RAFTER_NCHW;
    convolution->pointwise = pointwise == Py_None ? nullptr : &made->pointwise;
    return pointwise == Py_None || to_layer(pointwise, &made->pointwise);
}

static PyObject *describe_conv(PyObject *module, PyObject *arguments) {
    conv_problem *made = start_weighted_problem(sizeof *made, &conv_operation, arguments);
    return made ? finish_weighted_problem(made, fill_conv(arguments, made)) : nullptr;
}

/* With describe_conv's arguments. */
static PyObject *conv_output(PyObject *module, PyObject *arguments) {
    conv_problem conv = {};
    if (!fill_conv(arguments, &conv))
        return nullptr;
    rafter_tensor_size size;
    const rafter_status status = rafter_conv_output(&conv.convolution, &size);
    if (status == RAFTER_ERROR_ARGUMENT)
        return raise_array_error("%s", rafter_last_error());
    return succeeded(status)
               ? Py_BuildValue("llll", size.count, size.channels, size.height, size.width)
               : nullptr;
}

static PyObject *set_conv_weights(PyObject *module, PyObject *arguments) {
    held_plan *plan;
    rafter_layer layer;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_plan, &plan, to_layer, &layer))
        return nullptr;
    return WITHOUT_GIL(rafter_conv_set_weights(plan->plan.conv, layer.weights, layer.bias))
               ? Py_NewRef(Py_None)
               : nullptr;
}

static PyObject *await_conv(PyObject *module, PyObject *handle) {
    held_plan *plan;
    return to_plan(handle, &plan) && WITHOUT_GIL(rafter_conv_wait(plan->plan.conv))
               ? Py_NewRef(Py_None)
               : nullptr;
}

PyMethodDef conv_functions[] = {{"set_conv_weights", set_conv_weights, METH_VARARGS, nullptr},
                                {"await_conv", await_conv, METH_O, nullptr},
                                {"describe_conv", describe_conv, METH_VARARGS, nullptr},
                                {"conv_output", conv_output, METH_VARARGS, nullptr},
                                {}};
