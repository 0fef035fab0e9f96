#include "host/python/array.h"

/* Too frequent a call for snprintf. */
static void name_type(array *opened, int code, size_t bytes) {
    static const char *const kinds[] = {[DL_INT] = "int",       [DL_UINT] = "uint",
                                        [DL_FLOAT] = "float",   [DL_OPAQUE] = nullptr,
                                        [DL_BFLOAT] = "bfloat", [DL_COMPLEX] = "complex",
                                        [DL_BOOL] = "bool"};
    static const char *const bits[] = {[1] = "8", [2] = "16", [4] = "32", [8] = "64", [16] = "128"};
    const char *kind = (size_t)code < RF_COUNT(kinds) ? kinds[code] : nullptr;
    const char *size = bytes < RF_COUNT(bits) ? bits[bytes] : nullptr;
    char *end = stpcpy(opened->type, kind && size ? kind : "");
    if (kind && size && code != DL_BOOL)
        stpcpy(end, size);
    opened->item_bytes = bytes;
}

/* From the struct module's formats. Those in another byte order have no kind here. */
static int code_of(const char *format) {
    format += strspn(format, "@=<");
    if (format[0] == 'Z')
        return DL_COMPLEX;
    if (!format[0] || format[1])
        return DL_OPAQUE;
    return strchr("bhilq", *format)   ? DL_INT
           : strchr("BHILQ", *format) ? DL_UINT
           : strchr("efdg", *format)  ? DL_FLOAT
           : *format == '?'           ? DL_BOOL
                                      : DL_OPAQUE;
}

bool refuse_type(const array *opened, const char *name, const char *expected) {
    PyObject *dtype = *opened->type ? nullptr : PyObject_GetAttrString(opened->object, "dtype");
    PyErr_Clear();
    if (dtype)
        raise_array_error("%s must be of %s, not %S", name, expected, dtype);
    else
        raise_array_error("%s must be of %s, not %s", name, expected,
                          *opened->type ? opened->type : "another dtype");
    Py_XDECREF(dtype);
    return false;
}

static bool from_buffer(const char *name, array *opened) {
    const Py_buffer *view = &opened->view;
    if (PyObject_GetBuffer(opened->object, &opened->view, PyBUF_RECORDS_RO) != 0) {
        PyErr_Clear();
        return refuse_type(opened, name, "plain numbers");
    }
    opened->data = view->buf;
    opened->place = ON_HOST;
    opened->is_writable = !view->readonly;
    opened->rank = view->ndim;
    for (int axis = 0; axis < view->ndim; axis++) {
        opened->shape[axis] = view->shape[axis];
        opened->strides[axis] = view->strides[axis];
    }
    name_type(opened, code_of(view->format), (size_t)view->itemsize);
    return true;
}

static bool from_tensor(const dl_tensor *tensor, const char *name, array *opened) {
    const bool on_cuda = tensor->device_type == DL_CUDA || tensor->device_type == DL_CUDA_MANAGED;
    if (!on_cuda && tensor->device_type != DL_CPU && tensor->device_type != DL_CUDA_HOST)
        return raise_array_error("%s must be in host or CUDA memory", name);
    if (tensor->rank > MAX_RANK)
        return raise_array_error("%s has more than %d axes", name, MAX_RANK);
    opened->data = tensor->data ? tensor->data + tensor->byte_offset : nullptr;
    opened->place = on_cuda ? tensor->device_id : ON_HOST;
    opened->rank = tensor->rank;
    name_type(opened, tensor->type_lanes == 1 ? tensor->type_code : DL_OPAQUE,
              (size_t)tensor->type_bits * tensor->type_lanes / 8);
    ptrdiff_t dense = 1;
    for (int axis = tensor->rank; axis-- > 0; dense *= tensor->shape[axis]) {
        opened->shape[axis] = tensor->shape[axis];
        opened->strides[axis] =
            (tensor->strides ? tensor->strides[axis] : dense) * (ptrdiff_t)opened->item_bytes;
    }
    return true;
}

enum { EXPORT, STREAM, IS_WRITABLE }; /* rafter._arrays.Exporter */

static PyObject *part(const array *opened, int which) {
    return PyTuple_GetItem(opened->exporter, which);
}

static const dl_exchange *exchange_in(PyObject *capsule) {
    const dl_exchange *exchange = PyCapsule_GetPointer(capsule, "dlpack_exchange_api");
    while (exchange && exchange->major != DL_MAJOR_VERSION && exchange->older)
        exchange = exchange->older;
    if (exchange && exchange->major != DL_MAJOR_VERSION)
        return (void *)raise_array_error("the array's library no longer speaks DLPack 1");
    return exchange;
}

/* A capsule is left unused, and so frees its tensor itself. */
static const dl_tensor *export_tensor(array *opened) {
    if (!PyCapsule_CheckExact(part(opened, EXPORT))) {
        opened->capsule =
            PyObject_CallFunctionObjArgs(part(opened, EXPORT), opened->object, nullptr);
        return opened->capsule ? PyCapsule_GetPointer(opened->capsule, "dltensor") : nullptr;
    }
    const dl_exchange *exchange = exchange_in(part(opened, EXPORT));
    if (!exchange || exchange->export_tensor(opened->object, &opened->managed) != 0)
        return nullptr;
    opened->is_writable &= !(opened->managed->flags & DL_READ_ONLY);
    return &opened->managed->tensor;
}

static bool from_dlpack(const char *name, array *opened) {
    PyObject *is_writable =
        PyObject_CallFunctionObjArgs(part(opened, IS_WRITABLE), opened->object, nullptr);
    opened->is_writable = is_writable == Py_True;
    const dl_tensor *tensor = is_writable ? export_tensor(opened) : nullptr;
    Py_XDECREF(is_writable);
    return tensor && from_tensor(tensor, name, opened);
}

static PyObject *exporter_of(PyObject *object) {
    static PyObject *exporters;
    if (!exporters) {
        PyObject *module = PyImport_ImportModule("rafter._arrays");
        exporters = module ? PyObject_GetAttrString(module, "EXPORTERS") : nullptr;
        Py_XDECREF(module);
    }
    PyObject *exporter =
        exporters ? PyObject_GetItem(exporters, (PyObject *)Py_TYPE(object)) : nullptr;
    Py_XDECREF(exporter);
    return exporter;
}

bool array_open(PyObject *object, const char *name, array *opened) {
    opened->view.obj = opened->capsule = nullptr;
    opened->managed = nullptr;
    opened->object = object;
    opened->type[0] = '\0';
    opened->exporter = exporter_of(object);
    if (!opened->exporter)
        return false;
    if (opened->exporter == Py_None && !PyObject_CheckBuffer(object))
        return raise_array_error("%s must be an array of NumPy, PyTorch or CuPy, not %S", name,
                                 object == Py_None ? object : (PyObject *)Py_TYPE(object));
    const bool is_open =
        opened->exporter == Py_None ? from_buffer(name, opened) : from_dlpack(name, opened);
    if (!is_open)
        array_close(opened);
    return is_open;
}

void array_close(array *opened) {
    PyBuffer_Release(&opened->view);
    Py_XDECREF(opened->capsule);
    if (opened->managed && opened->managed->deleter)
        opened->managed->deleter(opened->managed);
}

size_t array_bytes(const array *opened) {
    size_t bytes = opened->item_bytes;
    for (int axis = 0; axis < opened->rank; axis++)
        bytes *= (size_t)opened->shape[axis];
    return bytes;
}

bool array_is_dense(const array *opened) {
    ptrdiff_t dense = (ptrdiff_t)opened->item_bytes;
    for (int axis = opened->rank; axis-- > 0; dense *= opened->shape[axis])
        if (opened->shape[axis] > 1 && opened->strides[axis] != dense)
            return false;
    return true;
}

size_t array_span(const array *opened, size_t *before) {
    *before = 0;
    if (array_bytes(opened) == 0)
        return 0;
    size_t bytes = opened->item_bytes;
    for (int axis = 0; axis < opened->rank; axis++) {
        const ptrdiff_t reach = (opened->shape[axis] - 1) * opened->strides[axis];
        *before += (size_t)RF_MAX(-reach, 0);
        bytes += (size_t)labs(reach);
    }
    return bytes;
}

/* Gives the end of what it moved in `dense`. */
static char *transfer_from(const array *opened, int axis, char *element, char *dense, bool back) {
    if (axis == opened->rank) {
        memcpy(back ? element : dense, back ? dense : element, opened->item_bytes);
        return dense + opened->item_bytes;
    }
    for (ptrdiff_t i = 0; i < opened->shape[axis]; i++)
        dense = transfer_from(opened, axis + 1, element + i * opened->strides[axis], dense, back);
    return dense;
}

void array_transfer(const array *opened, char *dense, bool back) {
    transfer_from(opened, 0, opened->data, dense, back);
}

PyObject *array_plan(const array *opened, PyObject *plans) {
    PyObject *place = PyLong_FromLong(opened->place);
    PyObject *plan = place ? PyObject_GetItem(plans, place) : nullptr;
    Py_XDECREF(place);
    return plan;
}

bool library_stream(PyObject *object, int place, void **stream) {
    PyObject *exporter = exporter_of(object);
    PyObject *export = exporter ? PyTuple_GetItem(exporter, EXPORT) : nullptr;
    if (!export)
        return false;
    if (PyCapsule_CheckExact(export)) {
        const dl_exchange *exchange = exchange_in(export);
        return exchange && exchange->current_stream(DL_CUDA, place, stream) == 0;
    }
    PyObject *number = PyObject_CallFunction(PyTuple_GetItem(exporter, STREAM), "i", place);
    *stream = number ? PyLong_AsVoidPtr(number) : nullptr;
    Py_XDECREF(number);
    return !PyErr_Occurred();
}

bool follow_stream(stream_handle *last, int place, void *stream) {
    if (last->device && last->stream == stream)
        return true;
    rafter_device_close(last->device);
    last->stream = stream;
    return succeeded(rafter_device_from_cuda(place, stream, &last->device));
}

bool array_wrap(const array *opened, void *stream, stream_handle *last, rafter_buffer **buffer,
                size_t *before) {
    if (!follow_stream(last, opened->place, stream))
        return false;
    const size_t bytes = array_span(opened, before);
    return succeeded(rafter_buffer_from_cuda(last->device, opened->data - *before, bytes, buffer));
}

/* Of an array's library, on that GPU. */
static PyObject *current_stream(PyObject *module, PyObject *arguments) {
    PyObject *object;
    int place;
    void *stream;
    return PyArg_ParseTuple(arguments, "Oi", &object, &place) &&
                   library_stream(object, place, &stream)
               ? PyLong_FromVoidPtr(stream)
               : nullptr;
}

PyMethodDef array_functions[] = {{"current_stream", current_stream, METH_VARARGS, nullptr}, {}};
