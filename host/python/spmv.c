/* Sparse products as an operation. */
#include "host/python/matrix.h"
#include "host/python/plan.h"

static void release_product(problem *of) {
    product *made = (product *)of;
    end_loan(&made->rows);
    end_loan(&made->columns);
    end_loan(&made->values);
}

static const rafter_matrix *matrix_of(const problem *of) {
    return &((const product *)of)->matrix;
}

static rafter_spmv_options options_of(const problem *of, const char *configuration) {
    rafter_spmv_options options = ((const product *)of)->options;
    options.configuration = configuration;
    return options;
}

static rafter_status plan_spmv(rafter_device *device, const problem *of, const char *configuration,
                               library_plan *plan) {
    const rafter_spmv_options options = options_of(of, configuration);
    return rafter_spmv_plan(device, matrix_of(of), &options, &plan->spmv);
}

static void destroy_spmv(library_plan plan) {
    rafter_spmv_destroy(plan.spmv);
}

static rafter_status run_spmv(library_plan plan, const rafter_buffer *x, rafter_buffer *y,
                              scaling by) {
    return rafter_spmv_run(plan.spmv, by.alpha, x, by.beta, y);
}

static json_t *describe_spmv(library_plan plan) {
    return spmv_layout_as_json(rafter_spmv_describe(plan.spmv));
}

static rafter_status tune_spmv(rafter_device *device, const problem *of,
                               const rafter_tune_options *search, rafter_tune_report *report) {
    const rafter_spmv_options options = options_of(of, nullptr);
    return rafter_spmv_tune(device, matrix_of(of), &options, search, report);
}

static rafter_status explain_spmv(rafter_device *device, const problem *of,
                                  const char *configuration, rafter_explanation *run,
                                  json_t **all) {
    const rafter_spmv_options options = options_of(of, configuration);
    rafter_spmv_explanation why;
    RF_TRY(rafter_spmv_explain(device, matrix_of(of), &options, &why));
    *run = why.run;
    *all = spmv_explanation_as_json(rafter_device_describe(device), &why);
    return RAFTER_OK;
}

const operation spmv_operation = {release_product, plan_spmv, destroy_spmv, run_spmv,
                                  describe_spmv,   tune_spmv, explain_spmv};

/* From a dense array with a value of the plan's type for each entry. */
static PyObject *set_spmv_values(PyObject *module, PyObject *arguments) {
    held_plan *plan;
    PyObject *object;
    int place;
    void *stream;
    if (!PyArg_ParseTuple(arguments, "O&OiO&", to_plan, &plan, &object, &place, to_stream, &stream))
        return nullptr;
    lent_array lent = {};
    rafter_array values;
    const bool is_set = (place == ON_HOST || follow_stream(&plan->last, place, stream)) &&
                        lend_array(object, plan->last.device, &lent, &values) &&
                        WITHOUT_GIL(rafter_spmv_set_values(plan->plan.spmv, values));
    end_loan(&lent);
    return is_set ? Py_NewRef(Py_None) : nullptr;
}

PyMethodDef spmv_functions[] = {{"set_spmv_values", set_spmv_values, METH_VARARGS, nullptr}, {}};
