/* Image filters as an operation. */
#include "host/python/conv.h"

typedef struct filter_problem {
    weighted_problem start;
    rafter_filtering filtering;
    rafter_point anchor;
} filter_problem;

static const rafter_filtering *filtering_of(const problem *of) {
    return &((const filter_problem *)of)->filtering;
}

static rafter_status plan_filter(rafter_device *device, const problem *of,
                                 const char *configuration, library_plan *plan) {
    return rafter_filter_plan(device, filtering_of(of), &(rafter_plan_options){configuration},
                              &plan->filter);
}

static void destroy_filter(library_plan plan) {
    rafter_filter_destroy(plan.filter);
}

static rafter_status run_filter(library_plan plan, const rafter_buffer *x, rafter_buffer *y,
                                scaling by) {
    return rafter_filter_run(plan.filter, x, y);
}

static json_t *summarise_filter(library_plan plan) {
    return conv_summary_as_json(rafter_filter_describe(plan.filter));
}

static rafter_status tune_filter(rafter_device *device, const problem *of,
                                 const rafter_tune_options *search, rafter_tune_report *report) {
    return rafter_filter_tune(device, filtering_of(of), search, report);
}

static rafter_status explain_filter(rafter_device *device, const problem *of,
                                    const char *configuration, rafter_explanation *run,
                                    json_t **all) {
    rafter_conv_explanation why;
    RF_TRY(rafter_filter_explain(device, filtering_of(of), &(rafter_plan_options){configuration},
                                 &why));
    report_explanation(device, &why, run, all);
    return RAFTER_OK;
}

static const operation filter_operation = {
    release_weighted_problem, plan_filter, destroy_filter, run_filter,
    summarise_filter,         tune_filter, explain_filter};

/* From NumPy's name for one of the two. */
static int to_sample_type(PyObject *name, void *type) {
    const bool is_bytes = PyUnicode_CompareWithASCIIString(name, "uint8") == 0;
    *(rafter_sample_type *)type = is_bytes ? RAFTER_SAMPLE_U8 : RAFTER_SAMPLE_F32;
    return 1;
}

/* From a rafter._filter.Stencil, the image's height, width and channels, and the type and row
 * stride of the input and of the output. */
static bool fill_filter(PyObject *arguments, filter_problem *made) {
    rafter_filtering *f = &made->filtering;
    Py_ssize_t bytes;
    int border;
    if (!PyArg_ParseTuple(arguments, "((ii)y#(ii)fi)(iii)(O&n)(O&n)", &f->kernel_height,
                          &f->kernel_width, &f->kernel, &bytes, &made->anchor.x, &made->anchor.y,
                          &f->delta, &border, &f->height, &f->width, &f->channels, to_sample_type,
                          &f->input_type, &f->input_stride, to_sample_type, &f->output_type,
                          &f->output_stride))
        return false;
    f->anchor = &made->anchor;
    f->border = (rafter_border)border;
    return true;
}

static PyObject *describe_filter(PyObject *module, PyObject *arguments) {
    filter_problem *made = start_weighted_problem(sizeof *made, &filter_operation, arguments);
    return made ? finish_weighted_problem(made, fill_filter(arguments, made)) : nullptr;
}

PyMethodDef filter_functions[] = {{"describe_filter", describe_filter, METH_VARARGS, nullptr}, {}};
