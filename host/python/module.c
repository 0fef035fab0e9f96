/* The module, its errors, its handles and its devices. */
#include "host/python/binding.h"

/* Errors */

int to_constant_options(PyObject *fields, void *result) {
    rafter_constant_options *options = result;
    int level;
    int in_background;
    if (!PyArg_ParseTuple(fields, "illp", &level, &options->expected_runs,
                          &options->runs_per_update, &in_background))
        return 0;
    options->level = (rafter_level)level;
    options->in_background = in_background;
    return 1;
}

static PyObject *raise_named(const char *class_name, PyObject *message) {
    PyObject *errors = message ? PyImport_ImportModule("rafter._errors") : nullptr;
    PyObject *class = errors ? PyObject_GetAttrString(errors, class_name) : nullptr;
    if (class)
        PyErr_SetObject(class, message);
    Py_XDECREF(class);
    Py_XDECREF(errors);
    Py_XDECREF(message);
    return nullptr;
}

PyObject *raise_error(rafter_status status, const char *message) {
    static const char *const classes[] = {
        [RAFTER_ERROR_ARGUMENT] = "ArgumentError",  [RAFTER_ERROR_FILE] = "FileError",
        [RAFTER_ERROR_FORMAT] = "FormatError",      [RAFTER_ERROR_UNSUPPORTED] = "UnsupportedError",
        [RAFTER_ERROR_MEMORY] = "OutOfMemoryError", [RAFTER_ERROR_NO_DEVICE] = "DeviceError",
        [RAFTER_ERROR_DEVICE] = "DeviceError"};
    return raise_named(classes[status], PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message),
                                                             "backslashreplace"));
}

PyObject *raise_array_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    PyObject *message = PyUnicode_FromFormatV(format, arguments);
    va_end(arguments);
    return raise_named("ArrayError", message);
}

bool succeeded(rafter_status status) {
    if (status)
        raise_error(status, rafter_last_error());
    return !status;
}

static thread_local PyThreadState *waiting_state;

void leave_python(void) {
    waiting_state = PyEval_SaveThread();
}

bool return_to_python(rafter_status status) {
    PyEval_RestoreThread(waiting_state);
    return succeeded(status);
}

/* Handles */

static void destroy_handle(PyObject *handle) {
    const handle_kind *kind = PyCapsule_GetContext(handle);
    kind->destroy(PyCapsule_GetPointer(handle, kind->name));
}

PyObject *make_handle(const handle_kind *kind, void *pointer) {
    PyObject *handle = PyCapsule_New(pointer, kind->name, destroy_handle);
    if (handle)
        PyCapsule_SetContext(handle, (void *)kind);
    else
        kind->destroy(pointer);
    return handle;
}

int unwrap(PyObject *handle, const handle_kind *kind, void *pointer) {
    void *held = PyCapsule_GetPointer(handle, kind->name);
    memcpy(pointer, &held, sizeof held);
    return held != nullptr;
}

int to_device(PyObject *handle, void *device) {
    return unwrap(handle, &device_kind, device);
}

int to_cascade(PyObject *handle, void *cascade) {
    return unwrap(handle, &cascade_kind, cascade);
}

int to_kernel(PyObject *handle, void *kernel) {
    return unwrap(handle, &kernel_kind, kernel);
}

PyObject *as_json_text(json_t *value) {
    char *text = json_dumps(value, 0);
    PyObject *result = text ? PyUnicode_FromString(text) : PyErr_NoMemory();
    free(text);
    json_decref(value);
    return result;
}

/* Devices */

static void close_device(void *device) {
    rafter_device_close(device);
}

const handle_kind device_kind = {"rafter.device", close_device};

/* A kernel, if `subject` is one, has its say in the back end. */
static PyObject *open_device(PyObject *module, PyObject *arguments) {
    const char *spec;
    PyObject *subject;
    rafter_device *device;
    if (!PyArg_ParseTuple(arguments, "zO", &spec, &subject))
        return nullptr;
    const rafter_kernel *kernel = PyCapsule_IsValid(subject, kernel_kind.name)
                                      ? PyCapsule_GetPointer(subject, kernel_kind.name)
                                      : nullptr;
    if (!WITHOUT_GIL(kernel ? rafter_kernel_open_device(kernel, spec, &device)
                            : rafter_device_open(spec, &device)))
        return nullptr;
    const rafter_device_info *info = rafter_device_describe(device);
    return Py_BuildValue("Nsi", make_handle(&device_kind, device), info->backend, info->ordinal);
}

static rafter_status describe_devices(json_t *list) {
    size_t chosen = SIZE_MAX;
    (void)rafter_device_find(nullptr, &chosen);
    for (size_t i = 0; rafter_device_at(i); i++)
        json_array_append_new(list, device_as_json(i, i == chosen));
    return RAFTER_OK;
}

static PyObject *list_devices(PyObject *module, PyObject *nothing) {
    json_t *list = json_array();
    (void)WITHOUT_GIL(describe_devices(list));
    return as_json_text(list);
}

static PyMethodDef functions[] = {{"open_device", open_device, METH_VARARGS, nullptr},
                                  {"list_devices", list_devices, METH_NOARGS, nullptr},
                                  {}};

PyMODINIT_FUNC PyInit__native(void) { /* NOLINT(bugprone-reserved-identifier): Python's name */
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "rafter._native", .m_size = -1,
                                     .m_methods = functions};
    PyMethodDef *const tables[] = {array_functions,  conv_functions,   detector_functions,
                                   filter_functions, kernel_functions, matrix_functions,
                                   plan_functions,   spmv_functions,   tuner_functions};
    PyObject *module = PyModule_Create(&definition);
    for (size_t i = 0; module && i < RF_COUNT(tables); i++)
        if (PyModule_AddFunctions(module, tables[i]))
            Py_CLEAR(module);
    if (module && PyModule_AddStringConstant(module, "version", rafter_version()))
        Py_CLEAR(module);
    return module;
}
