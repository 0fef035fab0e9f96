/* Making the plan of any problem, and running it on the caller's arrays. */
#include "host/python/plan.h"

static void destroy_problem(void *pointer) {
    problem *made = pointer;
    made->operation->release(made);
    free(made);
}

const handle_kind problem_kind = {"rafter.problem", destroy_problem};

int to_problem(PyObject *handle, void *result) {
    return unwrap(handle, &problem_kind, result);
}

static void destroy_plan(void *pointer) {
    held_plan *plan = pointer;
    plan->traits.operation->destroy_plan(plan->plan);
    rafter_buffer_destroy(plan->x);
    rafter_buffer_destroy(plan->y);
    rafter_device_close(plan->last.device);
    Py_DECREF(plan->owner);
    free(plan);
}

static const handle_kind plan_kind = {"rafter.plan", destroy_plan};

int to_plan(PyObject *handle, void *plan) {
    return unwrap(handle, &plan_kind, plan);
}

int to_stream(PyObject *number, void *stream) {
    *(void **)stream = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

static PyObject *make_plan(PyObject *module, PyObject *arguments) {
    rafter_device *device;
    const problem *of;
    const char *configuration;
    if (!PyArg_ParseTuple(arguments, "O&O&z", to_device, &device, to_problem, &of, &configuration))
        return nullptr;
    held_plan *plan = malloc(sizeof *plan);
    if (!plan)
        return PyErr_NoMemory();
    *plan = (held_plan){*of, .device = device, .owner = Py_NewRef(PyTuple_GetItem(arguments, 0))};
    if (WITHOUT_GIL(of->operation->plan(device, of, configuration, &plan->plan)))
        return make_handle(&plan_kind, plan);
    destroy_plan(plan);
    return nullptr;
}

static PyObject *describe_plan(PyObject *module, PyObject *handle) {
    const held_plan *plan;
    return to_plan(handle, &plan) ? as_json_text(plan->traits.operation->describe_plan(plan->plan))
                                  : nullptr;
}

/* Running */

typedef struct operands {
    scaling by;
    array x, y;
} operands;

static rafter_status copy_and_run(held_plan *plan, const operands *of) {
    const size_t x_bytes = array_span(&of->x, &(size_t){});
    const size_t y_bytes = array_bytes(&of->y);
    if (!plan->x)
        RF_TRY(rafter_buffer_create(plan->device, x_bytes, &plan->x));
    if (!plan->y)
        RF_TRY(rafter_buffer_create(plan->device, y_bytes, &plan->y));
    if (x_bytes > 0)
        RF_TRY(rafter_buffer_write(plan->x, 0, of->x.data, x_bytes));
    if (of->by.beta != 0)
        RF_TRY(rafter_buffer_write(plan->y, 0, of->y.data, y_bytes));
    RF_TRY(plan->traits.operation->run(plan->plan, plan->x, plan->y, of->by));
    return rafter_buffer_read(plan->y, 0, of->y.data, y_bytes);
}

static bool run_on_stream(held_plan *plan, const operands *of, void *stream) {
    const size_t x_bytes = array_span(&of->x, &(size_t){});
    char *x_data = x_bytes > 0 ? of->x.data : of->y.data; /* an empty array has no address */
    rafter_buffer *x = nullptr;
    rafter_buffer *y = nullptr;
    const bool has_run =
        array_wrap(&of->y, stream, &plan->last, &y, &(size_t){}) &&
        succeeded(rafter_buffer_from_cuda(plan->last.device, x_data, x_bytes, &x)) &&
        WITHOUT_GIL(plan->traits.operation->run(plan->plan, x, y, of->by));
    rafter_buffer_destroy(x);
    rafter_buffer_destroy(y);
    return has_run;
}

static bool is_usable(const problem *traits, const array *given) {
    return array_bytes(given) == 0 ||
           ((traits->has_strides || array_is_dense(given)) &&
            (given->place == ON_HOST || (uintptr_t)given->data % traits->alignment == 0));
}

static PyObject *run_if_usable(held_plan *plan, const operands *of, void *stream) {
    /* as in rafter._products */
    constexpr int X_UNUSABLE = 1;
    constexpr int Y_UNUSABLE = 2;
    const long unusable = (is_usable(&plan->traits, &of->x) ? 0 : X_UNUSABLE) |
                          (is_usable(&plan->traits, &of->y) ? 0 : Y_UNUSABLE);
    if (unusable || array_bytes(&of->y) == 0)
        return PyLong_FromLong(unusable);
    const bool has_run = of->y.place == ON_HOST ? WITHOUT_GIL(copy_and_run(plan, of))
                                                : run_on_stream(plan, of, stream);
    return has_run ? PyLong_FromLong(0) : nullptr;
}

static bool open_output(PyObject *object, array *opened) {
    if (!array_open(object, "out", opened))
        return false;
    if (opened->is_writable)
        return true;
    array_close(opened);
    return raise_array_error("out must be writable, with no gradient");
}

/* The arrays have the plan's types and sizes, and one place; on the host, y has no gaps. Gives 0,
 * or which of them must be replaced by a dense, aligned copy. */
static PyObject *run_plan(PyObject *module, PyObject *arguments) {
    held_plan *plan;
    operands of;
    of.by = (scaling){1, 0};
    PyObject *x;
    PyObject *y;
    void *stream;
    if (!PyArg_ParseTuple(arguments, "O&OOO&|dd", to_plan, &plan, &x, &y, to_stream, &stream,
                          &of.by.alpha, &of.by.beta) ||
        !array_open(x, "x", &of.x))
        return nullptr;
    PyObject *result = nullptr;
    if (open_output(y, &of.y)) {
        result = run_if_usable(plan, &of, stream);
        array_close(&of.y);
    }
    array_close(&of.x);
    return result;
}

/* Refuses what run_plan would, for an array that is written by way of a copy. */
static PyObject *check_output(PyObject *module, PyObject *object) {
    array opened;
    if (!open_output(object, &opened))
        return nullptr;
    array_close(&opened);
    return Py_NewRef(Py_None);
}

PyMethodDef plan_functions[] = {{"make_plan", make_plan, METH_VARARGS, nullptr},
                                {"describe_plan", describe_plan, METH_O, nullptr},
                                {"run_plan", run_plan, METH_VARARGS, nullptr},
                                {"check_output", check_output, METH_O, nullptr},

                                {}};
