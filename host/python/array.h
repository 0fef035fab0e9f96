/* The caller's arrays, whichever library they are of. */
#ifndef RF_PYTHON_ARRAY_H
#define RF_PYTHON_ARRAY_H

#include "host/python/binding.h"
#include "host/python/dlpack.h"

constexpr int ON_HOST = -1;
constexpr int MAX_RANK = 64;

/* Kernels are verified on aligned buffers, and may load vectors of this size from them. */
constexpr int VECTOR_ALIGNMENT = 16;

typedef struct array {
    char *data;
    int place;     /* ON_HOST, or a CUDA device's ordinal */
    char type[16]; /* as NumPy names it; "" for one that Rafter never takes */
    size_t item_bytes;
    bool is_writable;
    int rank;
    ptrdiff_t shape[MAX_RANK], strides[MAX_RANK]; /* the latter in bytes */

    PyObject *object;   /* borrowed, as is: */
    PyObject *exporter; /* from rafter._arrays.EXPORTERS */
    /* One of these keeps it alive: */
    Py_buffer view;
    PyObject *capsule;
    dl_managed_tensor *managed;
} array;

/* False, with an exception raised, unless it is to be closed. `name` is for messages. */
bool array_open(PyObject *object, const char *name, array *opened);
void array_close(array *opened);

size_t array_bytes(const array *opened);
bool array_is_dense(const array *opened);

/* The bytes of all its memory, gaps too, which starts `*before` its first element. */
size_t array_span(const array *opened, size_t *before);

/* Raises, and gives false. */
bool refuse_type(const array *opened, const char *name, const char *expected);

/* Copies an array on the host to dense memory or, with `back`, from there. */
void array_transfer(const array *opened, char *dense, bool back);

/* A new reference to the plan for its place, from a rafter._devices.Plans. */
PyObject *array_plan(const array *opened, PyObject *plans);

/* The present stream, on that GPU, of the library whose array `object` is. */
bool library_stream(PyObject *object, int place, void **stream);

/* A handle for the stream that a plan last ran on. It starts zeroed, and the GIL guards it. */
typedef struct stream_handle {
    rafter_device *device;
    void *stream;
} stream_handle;

/* Makes `last` a handle for `stream`. */
bool follow_stream(stream_handle *last, int place, void *stream);

/* A buffer on `stream` over the array's span. */
bool array_wrap(const array *opened, void *stream, stream_handle *last, rafter_buffer **buffer,
                size_t *before);

#endif
