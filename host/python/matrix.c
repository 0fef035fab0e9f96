/* Sparse matrices, from arrays and from files. */
#include "host/python/matrix.h"

bool lend_array(PyObject *object, rafter_device *device, lent_array *lent, rafter_array *result) {
    const array *given = &lent->array;
    lent->is_open = array_open(object, "each array of a matrix", &lent->array);
    if (!lent->is_open)
        return false;
    const size_t bytes = array_bytes(given);
    if (given->place == ON_HOST || bytes == 0) {
        static const int64_t nothing; /* an empty array may have no address */
        *result = (rafter_array){.host = bytes > 0 ? given->data : (const void *)&nothing};
        return true;
    }
    if (!succeeded(rafter_buffer_from_cuda(device, given->data, bytes, &lent->buffer)))
        return false;
    *result = (rafter_array){.buffer = lent->buffer};
    return true;
}

void end_loan(lent_array *lent) {
    rafter_buffer_destroy(lent->buffer);
    if (lent->is_open)
        array_close(&lent->array);
}

/* From the fields of a rafter._matrix.Matrix, whose arrays agree in their sizes and types. */
static bool fill_matrix(PyObject *fields, rafter_device *device, product *made) {
    rafter_matrix *matrix = &made->matrix;
    int is_coo;
    PyObject *rows;
    PyObject *columns;
    PyObject *values;
    if (!PyArg_ParseTuple(fields, "(ll)pOOO", &matrix->rows, &matrix->columns, &is_coo, &rows,
                          &columns, &values) ||
        !lend_array(rows, device, &made->rows, &matrix->row_indices) ||
        !lend_array(columns, device, &made->columns, &matrix->column_indices) ||
        !lend_array(values, device, &made->values, &matrix->values))
        return false;
    matrix->entries = made->values.array.shape[0];
    matrix->format = is_coo ? RAFTER_COO : RAFTER_CSR;
    matrix->index_type =
        made->columns.array.item_bytes == sizeof(int32_t) ? RAFTER_INT32 : RAFTER_INT64;
    matrix->value_type = made->values.array.item_bytes == sizeof(float) ? RAFTER_F32 : RAFTER_F64;
    return true;
}

static PyObject *describe_product(PyObject *module, PyObject *arguments) {
    rafter_device *device;
    PyObject *fields;
    int transpose;
    int values_change;
    rafter_spmv_options options = {};
    if (!PyArg_ParseTuple(arguments, "O&O!pllp", to_device, &device, &PyTuple_Type, &fields,
                          &transpose, &options.vectors, &options.expected_runs, &values_change))
        return nullptr;
    options.transpose = transpose;
    options.values_change = values_change;
    product *made = calloc(1, sizeof *made);
    if (!made)
        return PyErr_NoMemory();
    made->problem.operation = &spmv_operation;
    made->options = options;
    if (!fill_matrix(fields, device, made)) {
        problem_kind.destroy(made);
        return nullptr;
    }
    made->problem.alignment =
        options.vectors > 1 ? VECTOR_ALIGNMENT : made->values.array.item_bytes;
    return make_handle(&problem_kind, made);
}

static PyObject *copy_of(rafter_array loaded, int64_t count, size_t item_bytes) {
    return PyByteArray_FromStringAndSize(loaded.host, (Py_ssize_t)(count * (int64_t)item_bytes));
}

/* Gives its shape, and the bytes of its rows, columns and values. A pattern has None for those. */
static PyObject *read_matrix(PyObject *module, PyObject *arguments) {
    const char *path;
    int is_single;
    rafter_matrix *matrix;
    if (!PyArg_ParseTuple(arguments, "yp", &path, &is_single) ||
        !WITHOUT_GIL(rafter_matrix_load(path, is_single ? RAFTER_F32 : RAFTER_F64, &matrix)))
        return nullptr;
    const size_t value_bytes = is_single ? sizeof(float) : sizeof(double);
    PyObject *parts =
        Py_BuildValue("(ll)NNN", matrix->rows, matrix->columns,
                      copy_of(matrix->row_indices, matrix->entries, sizeof(int32_t)),
                      copy_of(matrix->column_indices, matrix->entries, sizeof(int32_t)),
                      matrix->values.host ? copy_of(matrix->values, matrix->entries, value_bytes)
                                          : Py_NewRef(Py_None));
    rafter_matrix_destroy(matrix);
    return parts;
}

PyMethodDef matrix_functions[] = {{"read_matrix", read_matrix, METH_VARARGS, nullptr},
                                  {"describe_product", describe_product, METH_VARARGS, nullptr},
                                  {}};
