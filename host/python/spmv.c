/* Plans of sparse products. rafter._products gives each to one thread and one stream at a time. */
#include "host/python/matrix.h"

typedef struct spmv_plan {
    rafter_spmv *plan;
    rafter_device *device;
    PyObject *owner;      /* of the device */
    size_t alignment;     /* that the library asks of arrays on a GPU */
    rafter_buffer *x, *y; /* where arrays from the host are copied to */
    stream_handle last;
} spmv_plan;

static void destroy_plan(void *pointer) {
    spmv_plan *plan = pointer;
    rafter_spmv_destroy(plan->plan);
    rafter_buffer_destroy(plan->x);
    rafter_buffer_destroy(plan->y);
    rafter_device_close(plan->last.device);
    Py_DECREF(plan->owner);
    free(plan);
}

static const handle_kind plan_kind = {"rafter.spmv", destroy_plan};

static int to_plan(PyObject *handle, void *plan) {
    return unwrap(handle, &plan_kind, plan);
}

static int to_stream(PyObject *number, void *stream) {
    *(void **)stream = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static PyObject *plan_spmv(PyObject *module, PyObject *arguments) {
    rafter_device *device;
    const product *of;
    const char *configuration;
    if (!PyArg_ParseTuple(arguments, "O&O&z", to_device, &device, to_product, &of, &configuration))
        return NULL;
    rafter_spmv_options options = of->options;
    options.configuration = configuration;
    spmv_plan *plan = malloc(sizeof *plan);
    if (!plan)
        return PyErr_NoMemory();
    *plan = (spmv_plan){.device = device,
                        .owner = Py_NewRef(PyTuple_GetItem(arguments, 0)),
                        .alignment =
                            options.vectors > 1 ? VECTOR_ALIGNMENT : of->values.array.item_bytes};
    if (WITHOUT_GIL(rafter_spmv_plan(device, &of->matrix, &options, &plan->plan)))
        return make_handle(&plan_kind, plan);
    destroy_plan(plan);
    return NULL;
}

static PyObject *spmv_layout(PyObject *module, PyObject *handle) {
    const spmv_plan *plan;
    return to_plan(handle, &plan)
               ? as_json_text(spmv_layout_as_json(rafter_spmv_describe(plan->plan)))
               : NULL;
}

/* Running */

typedef struct operands {
    double alpha, beta;
    array x, y;
} operands;

static rafter_status copy_and_run(spmv_plan *plan, const operands *of) {
    const size_t x_bytes = array_bytes(&of->x);
    const size_t y_bytes = array_bytes(&of->y);
    if (!plan->x)
        RF_TRY(rafter_buffer_create(plan->device, x_bytes, &plan->x));
    if (!plan->y)
        RF_TRY(rafter_buffer_create(plan->device, y_bytes, &plan->y));
    if (x_bytes > 0)
        RF_TRY(rafter_buffer_write(plan->x, 0, of->x.data, x_bytes));
    if (of->beta != 0)
        RF_TRY(rafter_buffer_write(plan->y, 0, of->y.data, y_bytes));
    RF_TRY(rafter_spmv_run(plan->plan, of->alpha, plan->x, of->beta, plan->y));
    return rafter_buffer_read(plan->y, 0, of->y.data, y_bytes);
}

static bool run_on_stream(spmv_plan *plan, const operands *of, void *stream) {
    const size_t x_bytes = array_bytes(&of->x);
    char *x_data = x_bytes > 0 ? of->x.data : of->y.data; /* an empty array has no address */
    rafter_buffer *x = NULL;
    rafter_buffer *y = NULL;
    const bool has_run =
        array_wrap(&of->y, stream, &plan->last, &y, &(size_t){0}) &&
        succeeded(rafter_buffer_from_cuda(plan->last.device, x_data, x_bytes, &x)) &&
        WITHOUT_GIL(rafter_spmv_run(plan->plan, of->alpha, x, of->beta, y));
    rafter_buffer_destroy(x);
    rafter_buffer_destroy(y);
    return has_run;
}

static bool is_usable(const spmv_plan *plan, const array *given) {
    return array_bytes(given) == 0 ||
           (array_is_dense(given) &&
            (given->place == ON_HOST || (uintptr_t)given->data % plan->alignment == 0));
}

static PyObject *run_if_usable(spmv_plan *plan, const operands *of, void *stream) {
    enum { X_UNUSABLE = 1, Y_UNUSABLE = 2 }; /* as in rafter._products */
    if (!of->y.is_writable)
        return raise_array_error("out must be writable, with no gradient");
    const long unusable =
        (is_usable(plan, &of->x) ? 0 : X_UNUSABLE) | (is_usable(plan, &of->y) ? 0 : Y_UNUSABLE);
    if (unusable || array_bytes(&of->y) == 0)
        return PyLong_FromLong(unusable);
    const bool has_run = of->y.place == ON_HOST ? WITHOUT_GIL(copy_and_run(plan, of))
                                                : run_on_stream(plan, of, stream);
    return has_run ? PyLong_FromLong(0) : NULL;
}

/* The arrays have the plan's type and sizes, and one place. Gives 0, or which of them must be
 * replaced by a dense, aligned copy. */
static PyObject *run_spmv(PyObject *module, PyObject *arguments) {
    spmv_plan *plan;
    operands of;
    PyObject *x;
    PyObject *y;
    void *stream;
    if (!PyArg_ParseTuple(arguments, "O&dOdOO&", to_plan, &plan, &of.alpha, &x, &of.beta, &y,
                          to_stream, &stream) ||
        !array_open(x, "x", &of.x))
        return NULL;
    PyObject *result = NULL;
    if (array_open(y, "out", &of.y)) {
        result = run_if_usable(plan, &of, stream);
        array_close(&of.y);
    }
    array_close(&of.x);
    return result;
}

/* From a dense array with a value of the plan's type for each entry. */
static PyObject *set_spmv_values(PyObject *module, PyObject *arguments) {
    spmv_plan *plan;
    PyObject *object;
    int place;
    void *stream;
    if (!PyArg_ParseTuple(arguments, "O&OiO&", to_plan, &plan, &object, &place, to_stream, &stream))
        return NULL;
    lent_array lent = {0};
    rafter_array values;
    const bool is_set = (place == ON_HOST || follow_stream(&plan->last, place, stream)) &&
                        lend_array(object, plan->last.device, &lent, &values) &&
                        WITHOUT_GIL(rafter_spmv_set_values(plan->plan, values));
    end_loan(&lent);
    return is_set ? Py_NewRef(Py_None) : NULL;
}

/* Of an array's library, on that GPU. */
static PyObject *current_stream(PyObject *module, PyObject *arguments) {
    PyObject *object;
    int place;
    void *stream;
    return PyArg_ParseTuple(arguments, "Oi", &object, &place) &&
                   library_stream(object, place, &stream)
               ? PyLong_FromVoidPtr(stream)
               : NULL;
}

PyMethodDef spmv_functions[] = {{"plan_spmv", plan_spmv, METH_VARARGS, NULL},
                                {"spmv_layout", spmv_layout, METH_O, NULL},
                                {"run_spmv", run_spmv, METH_VARARGS, NULL},
                                {"set_spmv_values", set_spmv_values, METH_VARARGS, NULL},
                                {"current_stream", current_stream, METH_VARARGS, NULL},
                                {0}};
