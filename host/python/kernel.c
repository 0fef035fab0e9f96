/* Users' kernels: their specs, their data and their plans. */
#include "host/python/array.h"

static void destroy_kernel(void *kernel) {
    rafter_kernel_destroy(kernel);
}

const handle_kind kernel_kind = {"rafter.kernel", destroy_kernel};

static PyObject *load_kernel(PyObject *module, PyObject *arguments) {
    const char *spec;
    int is_path;
    rafter_kernel *kernel;
    return PyArg_ParseTuple(arguments, "yp", &spec, &is_path) &&
                   WITHOUT_GIL((is_path ? rafter_kernel_load : rafter_kernel_parse)(spec, &kernel))
               ? make_handle(&kernel_kind, kernel)
               : nullptr;
}

static PyObject *set_size(PyObject *module, PyObject *arguments) {
    rafter_kernel *kernel;
    const char *name;
    long size;
    return PyArg_ParseTuple(arguments, "O&sl", to_kernel, &kernel, &name, &size) &&
                   succeeded(rafter_kernel_set_size(kernel, name, size))
               ? Py_NewRef(Py_None)
               : nullptr;
}

/* Specs do not tell booleans from bytes. */
static bool check_vector(const rafter_kernel_vector *vector, const array *given) {
    const char *type = strcmp(given->type, "bool") == 0 ? "uint8" : given->type;
    if (*vector->type && strcmp(vector->type, type) != 0)
        return refuse_type(given, vector->name, vector->type);
    const size_t unit = *vector->type ? given->item_bytes : 1;
    if (array_bytes(given) != vector->bytes)
        return raise_array_error("%s must have %zu %s, not %zu", vector->name, vector->bytes / unit,
                                 *vector->type ? "elements" : "bytes", array_bytes(given) / unit);
    return true;
}

static bool check_named(const rafter_kernel *kernel, const char *name, const array *given) {
    for (size_t i = 0; i < rafter_kernel_vector_count(kernel); i++) {
        rafter_kernel_vector vector;
        if (!succeeded(rafter_kernel_describe_vector(kernel, i, &vector)) ||
            (strcmp(vector.name, name) == 0 && !check_vector(&vector, given)))
            return false;
    }
    return true;
}

/* From a dense array on the host. */
static PyObject *set_data(PyObject *module, PyObject *arguments) {
    rafter_kernel *kernel;
    const char *name;
    PyObject *data;
    int is_reference;
    array given;
    if (!PyArg_ParseTuple(arguments, "O&sOp", to_kernel, &kernel, &name, &data, &is_reference) ||
        !array_open(data, name, &given))
        return nullptr;
    const bool is_set =
        check_named(kernel, name, &given) &&
        succeeded((is_reference ? rafter_kernel_set_reference : rafter_kernel_set_input)(
            kernel, name, given.data, array_bytes(&given)));
    array_close(&given);
    return is_set ? Py_NewRef(Py_None) : nullptr;
}

/* Plans */

/* Where arrays from the host are copied to. */
typedef struct mirrors {
    rafter_buffer *of[RAFTER_MAX_KERNEL_ARGUMENTS];
} mirrors;

typedef struct kernel_plan {
    rafter_kernel_plan *plan;
    rafter_device *device;
    PyObject *owners; /* of the device, and of the vectors' names */
    size_t count;
    rafter_kernel_vector vectors[RAFTER_MAX_KERNEL_ARGUMENTS];
    spares mirrors;
    stream_handle last;
} kernel_plan;

static void destroy_buffers(rafter_buffer **buffers, size_t count) {
    for (size_t i = 0; i < count; i++)
        rafter_buffer_destroy(buffers[i]);
}

static void destroy_plan(void *pointer) {
    kernel_plan *plan = pointer;
    for (mirrors *spare; (spare = take_spare(&plan->mirrors)); free(spare))
        destroy_buffers(spare->of, plan->count);
    free(plan->mirrors.items);
    rafter_device_close(plan->last.device);
    rafter_kernel_plan_destroy(plan->plan);
    Py_DECREF(plan->owners);
    free(plan);
}

static const handle_kind plan_kind = {"rafter.kernel_plan", destroy_plan};

static rafter_status fill_plan(kernel_plan *plan, const rafter_kernel *kernel,
                               const rafter_plan_options *options) {
    plan->count = rafter_kernel_vector_count(kernel);
    for (size_t i = 0; i < plan->count; i++)
        RF_TRY(rafter_kernel_describe_vector(kernel, i, &plan->vectors[i]));
    return rafter_kernel_plan_create(plan->device, kernel, options, &plan->plan);
}

static PyObject *plan_kernel(PyObject *module, PyObject *arguments) {
    rafter_device *device;
    const rafter_kernel *kernel;
    rafter_plan_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&z", to_device, &device, to_kernel, &kernel,
                          &options.configuration))
        return nullptr;
    kernel_plan *plan = malloc(sizeof *plan);
    if (!plan)
        return PyErr_NoMemory();
    *plan = (kernel_plan){.device = device, .owners = Py_NewRef(arguments)};
    if (WITHOUT_GIL(fill_plan(plan, kernel, &options)))
        return make_handle(&plan_kind, plan);
    destroy_plan(plan);
    return nullptr;
}

/* Running */

/* A run, or with options the specialising for such runs. */
typedef struct request {
    const rafter_constant_options *options;
    rafter_level level; /* that it reached */
} request;

static rafter_status submit(const kernel_plan *plan, rafter_buffer *const *buffers,
                            request *asked) {
    if (!asked->options)
        return rafter_kernel_run(plan->plan, buffers, plan->count);
    RF_TRY(rafter_kernel_specialise(plan->plan, buffers, plan->count, asked->options));
    return rafter_kernel_wait(plan->plan, &asked->level);
}

/* Outputs go in too, so that what the kernel leaves alone stays as it was. */
static rafter_status copy_and_run(const kernel_plan *plan, const array *arrays, mirrors *copies,
                                  char *dense, request *asked) {
    for (size_t i = 0; i < plan->count; i++) {
        const size_t bytes = plan->vectors[i].bytes;
        const bool has_gaps = !array_is_dense(&arrays[i]);
        if (!copies->of[i])
            RF_TRY(rafter_buffer_create(plan->device, bytes, &copies->of[i]));
        if (has_gaps)
            array_transfer(&arrays[i], dense, false);
        RF_TRY(rafter_buffer_write(copies->of[i], 0, has_gaps ? dense : arrays[i].data, bytes));
    }
    RF_TRY(submit(plan, copies->of, asked));
    for (size_t i = 0; i < plan->count; i++) {
        const bool has_gaps = !array_is_dense(&arrays[i]);
        if (!plan->vectors[i].is_written)
            continue;
        RF_TRY(rafter_buffer_read(copies->of[i], 0, has_gaps ? dense : arrays[i].data,
                                  plan->vectors[i].bytes));
        if (has_gaps)
            array_transfer(&arrays[i], dense, true);
    }
    return RAFTER_OK;
}

static bool run_on_host_arrays(kernel_plan *plan, const array *arrays, request *asked) {
    size_t room = 1;
    for (size_t i = 0; i < plan->count; i++)
        room = array_is_dense(&arrays[i]) ? room : RF_MAX(room, plan->vectors[i].bytes);
    mirrors *copies = take_spare(&plan->mirrors);
    if (!copies && !(copies = calloc(1, sizeof *copies)))
        return PyErr_NoMemory();
    char *dense = malloc(room);
    const bool has_run = dense ? WITHOUT_GIL(copy_and_run(plan, arrays, copies, dense, asked))
                               : (bool)PyErr_NoMemory();
    free(dense);
    if (RF_APPEND(plan->mirrors, copies)) {
        destroy_buffers(copies->of, plan->count);
        free(copies);
    }
    return has_run;
}

static bool find_common_stream(const kernel_plan *plan, const array *arrays, void **stream) {
    if (!library_stream(arrays[0].object, arrays[0].place, stream))
        return false;
    for (size_t i = 1; i < plan->count; i++) {
        void *own = *stream;
        if (arrays[i].exporter != arrays[0].exporter &&
            !library_stream(arrays[i].object, arrays[i].place, &own))
            return false;
        if (own != *stream)
            return raise_array_error("the libraries of %s and %s must be on the same stream",
                                     plan->vectors[0].name, plan->vectors[i].name);
    }
    return true;
}

static bool run_on_device_arrays(kernel_plan *plan, const array *arrays, request *asked) {
    void *stream;
    if (!find_common_stream(plan, arrays, &stream))
        return false;
    rafter_buffer *buffers[RAFTER_MAX_KERNEL_ARGUMENTS];
    size_t count = 0;
    while (count < plan->count &&
           array_wrap(&arrays[count], stream, &plan->last, &buffers[count], &(size_t){}))
        count++;
    const bool has_run = count == plan->count && WITHOUT_GIL(submit(plan, buffers, asked));
    destroy_buffers(buffers, count);
    return has_run;
}

static bool check_argument(const kernel_plan *plan, const array *arrays, size_t i) {
    const rafter_kernel_vector *vector = &plan->vectors[i];
    const array *given = &arrays[i];
    if (!check_vector(vector, given))
        return false;
    if (vector->is_written && !given->is_writable)
        return raise_array_error("%s is an output, and must be writable, with no gradient",
                                 vector->name);
    if (given->place != arrays[0].place)
        return raise_array_error("%s must be on the same device as %s", vector->name,
                                 plan->vectors[0].name);
    if (given->place != ON_HOST &&
        (!array_is_dense(given) || (uintptr_t)given->data % VECTOR_ALIGNMENT != 0))
        return raise_array_error("%s must be contiguous, and start at a multiple of %d bytes",
                                 vector->name, VECTOR_ALIGNMENT);
    return true;
}

static bool run_plan(kernel_plan *plan, const array *arrays, size_t count, request *asked) {
    if (count != plan->count)
        return raise_array_error("the kernel takes %zu arrays, not %zu", plan->count, count);
    for (size_t i = 0; i < count; i++)
        if (!check_argument(plan, arrays, i))
            return false;
    return (arrays[0].place == ON_HOST ? run_on_host_arrays : run_on_device_arrays)(plan, arrays,
                                                                                    asked);
}

/* `plans` maps an array's place to its plan. With options, it specialises, and gives the level. */
static PyObject *run_kernel(PyObject *module, PyObject *arguments) {
    PyObject *plans;
    PyObject *given;
    rafter_constant_options options;
    if (!PyArg_ParseTuple(arguments, "OO!|O&", &plans, &PyTuple_Type, &given, to_constant_options,
                          &options))
        return nullptr;
    request asked = {PyTuple_Size(arguments) > 2 ? &options : nullptr, RAFTER_LEVEL_AUTO};
    const size_t count = (size_t)PyTuple_Size(given);
    if (count == 0 || count > RAFTER_MAX_KERNEL_ARGUMENTS)
        return raise_array_error("the kernel takes an array for each vector, not %zu", count);
    array arrays[RAFTER_MAX_KERNEL_ARGUMENTS];
    size_t opened = 0;
    while (opened < count &&
           array_open(PyTuple_GetItem(given, (Py_ssize_t)opened), "each argument", &arrays[opened]))
        opened++;
    PyObject *handle = opened == count ? array_plan(&arrays[0], plans) : nullptr;
    kernel_plan *plan = handle ? PyCapsule_GetPointer(handle, plan_kind.name) : nullptr;
    PyObject *result =
        plan && run_plan(plan, arrays, count, &asked) ? PyLong_FromLong(asked.level) : nullptr;
    Py_XDECREF(handle);
    while (opened > 0)
        array_close(&arrays[--opened]);
    return result;
}

PyMethodDef kernel_functions[] = {{"load_kernel", load_kernel, METH_VARARGS, nullptr},
                                  {"set_size", set_size, METH_VARARGS, nullptr},
                                  {"set_data", set_data, METH_VARARGS, nullptr},
                                  {"plan_kernel", plan_kernel, METH_VARARGS, nullptr},
                                  {"run_kernel", run_kernel, METH_VARARGS, nullptr},
                                  {}};
