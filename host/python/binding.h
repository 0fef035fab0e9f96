/* What the files of rafter._native share. It converts arguments for the public API, and no more.
 *
 * Handles are capsules. A call holds its arguments, so no handle is freed while it is in use. */
#ifndef RF_BINDING_H
#define RF_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "base/array.h"
#include "host/report/json.h"

#include <string.h>

/* Each raises one of rafter's exceptions, and gives null. */
PyObject *raise_error(rafter_status status, const char *message);
PyObject *raise_array_error(const char *format, ...);

/* False, with the library's message raised, where `status` is a failure. */
bool succeeded(rafter_status status);

/* The same for a call that may take long, during which other threads run. */
#define WITHOUT_GIL(call) (leave_python(), return_to_python(call))
void leave_python(void);
bool return_to_python(rafter_status status);

typedef struct handle_kind {
    const char *name; /* of its capsules */
    void (*destroy)(void *pointer);
} handle_kind;

extern const handle_kind device_kind, cascade_kind, kernel_kind;

/* Takes over `pointer`. */
PyObject *make_handle(const handle_kind *kind, void *pointer);

/* Sets `*pointer` to what a handle of this kind holds, or raises and gives 0. */
int unwrap(PyObject *handle, const handle_kind *kind, void *pointer);

/* For PyArg_ParseTuple's "O&". */
int to_device(PyObject *handle, void *device);
int to_cascade(PyObject *handle, void *cascade);
int to_kernel(PyObject *handle, void *kernel);

/* Gives up `value` for its text. */
PyObject *as_json_text(json_t *value);

/* Objects that one call uses at a time, kept for the next. The GIL guards it. */
typedef RF_ARRAY(void *) spares;

static inline void *take_spare(spares *pool) {
    return pool->count > 0 ? pool->items[--pool->count] : nullptr;
}

/* Each file's functions. */
extern PyMethodDef array_functions[], conv_functions[], detector_functions[], filter_functions[],
    kernel_functions[], matrix_functions[], plan_functions[], spmv_functions[], tuner_functions[];

/* For "O&", from a rafter._constants.Constants. */
int to_constant_options(PyObject *fields, void *result);

#endif
