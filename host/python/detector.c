/* Cascades and detectors. */
#include "host/python/detector.h"

static_assert(sizeof(rafter_box) == 32 && offsetof(rafter_box, neighbors) == 16 &&
                  offsetof(rafter_box, weight) == 24,
              "_cascade.py reads these records");

static void destroy_cascade(void *cascade) {
    rafter_cascade_destroy(cascade);
}

const handle_kind cascade_kind = {"rafter.cascade", destroy_cascade};

static PyObject *describe(rafter_cascade *cascade) {
    const rafter_size window = rafter_cascade_window(cascade);
    const Py_ssize_t stages = (Py_ssize_t)rafter_cascade_stage_count(cascade);
    return Py_BuildValue("N(ii)n", make_handle(&cascade_kind, cascade), window.width, window.height,
                         stages);
}

static PyObject *load_cascade(PyObject *module, PyObject *arguments) {
    const char *path;
    rafter_cascade *cascade;
    return PyArg_ParseTuple(arguments, "y", &path) &&
                   WITHOUT_GIL(rafter_cascade_load(path, &cascade))
               ? describe(cascade)
               : nullptr;
}

static PyObject *parse_cascade(PyObject *module, PyObject *arguments) {
    const char *xml;
    Py_ssize_t bytes;
    rafter_cascade *cascade;
    return PyArg_ParseTuple(arguments, "y#", &xml, &bytes) &&
                   WITHOUT_GIL(rafter_cascade_parse(xml, (size_t)bytes, &cascade))
               ? describe(cascade)
               : nullptr;
}

static PyObject *cascade_xml(PyObject *module, PyObject *handle) {
    const rafter_cascade *cascade;
    size_t bytes;
    if (!to_cascade(handle, &cascade))
        return nullptr;
    const char *xml = rafter_cascade_xml(cascade, &bytes);
    return PyBytes_FromStringAndSize(xml, (Py_ssize_t)bytes);
}

/* Plans */

typedef struct detector_plan {
    rafter_detector *detector;
    spares detections;
    stream_handle last;
} detector_plan;

static void destroy_plan(void *pointer) {
    detector_plan *plan = pointer;
    while (plan->detections.count > 0)
        rafter_detection_destroy(take_spare(&plan->detections));
    free(plan->detections.items);
    rafter_device_close(plan->last.device);
    rafter_detector_destroy(plan->detector);
    free(plan);
}

static const handle_kind plan_kind = {"rafter.detector", destroy_plan};

static PyObject *plan_detector(PyObject *module, PyObject *arguments) {
    rafter_device *device;
    const rafter_cascade *cascade;
    rafter_plan_options options;
    if (!PyArg_ParseTuple(arguments, "O&O&z", to_device, &device, to_cascade, &cascade,
                          &options.configuration))
        return nullptr;
    detector_plan *plan = calloc(1, sizeof *plan);
    if (!plan)
        return PyErr_NoMemory();
    if (WITHOUT_GIL(rafter_detector_plan(device, cascade, &options, &plan->detector)))
        return make_handle(&plan_kind, plan);
    free(plan);
    return nullptr;
}

/* Arguments */

static bool refuse_shape(const array *given) {
    PyObject *shape = PyTuple_New(given->rank);
    for (int axis = 0; shape && axis < given->rank; axis++)
        PyTuple_SetItem(shape, axis, PyLong_FromSsize_t(given->shape[axis]));
    if (shape)
        raise_array_error(
            "the image must be height x width, or that x 1, 3 (BGR) or 4 (BGRA), not %S", shape);
    Py_XDECREF(shape);
    return false;
}

static bool describe_picture(picture *opened) {
    const array *given = &opened->array;
    const ptrdiff_t channels = given->rank == 2 ? 1 : given->rank == 3 ? given->shape[2] : 0;
    if (strcmp(given->type, "uint8") != 0)
        return refuse_type(given, "the image", "uint8");
    if (channels != 1 && channels != 3 && channels != 4)
        return refuse_shape(given);
    opened->layout =
        (rafter_layout){given->strides[0], given->strides[1], channels > 1 ? given->strides[2] : 0};
    opened->image = (rafter_image){.width = (int)RF_MIN(given->shape[1], INT_MAX),
                                   .height = (int)RF_MIN(given->shape[0], INT_MAX),
                                   .format = channels == 1   ? RAFTER_GREY
                                             : channels == 3 ? RAFTER_BGR
                                                             : RAFTER_BGRA,
                                   .pixels = given->data,
                                   .layout = &opened->layout};
    return true;
}

bool picture_open(PyObject *object, picture *opened) {
    if (!array_open(object, "the image", &opened->array))
        return false;
    if (describe_picture(opened))
        return true;
    array_close(&opened->array);
    return false;
}

/* As in cv2, None and () mean no limit. */
static int to_size(PyObject *pair, void *result) {
    rafter_size *size = result;
    *size = (rafter_size){};
    if (pair == Py_None || PyObject_Length(pair) == 0 ||
        (!PyErr_Occurred() && PyArg_Parse(pair, "(ii)", &size->width, &size->height)))
        return true;
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError, "a size must be two whole numbers, (width, height), not %R",
                 pair);
    return false;
}

/* Also as in cv2, None stands for a default, and a least size may be negative. */
int to_detect_options(PyObject *tuple, void *result) {
    rafter_detect_options *options = result;
    *options = rafter_detect_defaults();
    PyObject *factor;
    PyObject *neighbors;
    if (!PyArg_ParseTuple(tuple, "OOO&O&", &factor, &neighbors, to_size, &options->min_size,
                          to_size, &options->max_size) ||
        (factor != Py_None && !PyArg_Parse(factor, "d", &options->scale_factor)) ||
        (neighbors != Py_None && !PyArg_Parse(neighbors, "i", &options->min_neighbors)))
        return false;
    options->min_size.width = RF_MAX(options->min_size.width, 0);
    options->min_size.height = RF_MAX(options->min_size.height, 0);
    return succeeded(rafter_detect_check(options));
}

/* Detecting */

static rafter_status run(rafter_detector *detector, rafter_detection **detection,
                         const rafter_image *image, const rafter_detect_options *options,
                         rafter_boxes *boxes) {
    if (!*detection)
        RF_TRY(rafter_detection_create(detector, detection));
    return rafter_detect(*detection, image, options, boxes);
}

static PyObject *find_boxes(detector_plan *plan, const rafter_image *image,
                            const rafter_detect_options *options) {
    rafter_detection *detection = take_spare(&plan->detections);
    rafter_boxes boxes = {};
    PyObject *records =
        WITHOUT_GIL(run(plan->detector, &detection, image, options, &boxes))
            ? PyBytes_FromStringAndSize((const char *)boxes.items,
                                        (Py_ssize_t)(boxes.count * sizeof *boxes.items))
            : nullptr;
    if (detection && RF_APPEND(plan->detections, detection))
        rafter_detection_destroy(detection);
    return records;
}

static PyObject *detect_in(detector_plan *plan, picture *given,
                           const rafter_detect_options *options) {
    if (given->array.place == ON_HOST)
        return find_boxes(plan, &given->image, options);
    void *stream;
    rafter_buffer *buffer;
    if (!library_stream(given->array.object, given->array.place, &stream) ||
        !array_wrap(&given->array, stream, &plan->last, &buffer, &given->image.offset))
        return nullptr;
    given->image.pixels = nullptr;
    given->image.buffer = buffer;
    PyObject *records = find_boxes(plan, &given->image, options);
    rafter_buffer_destroy(buffer);
    return records;
}

/* Gives the bytes of the rafter_box records. `plans` maps an array's place to its plan. */
static PyObject *detect(PyObject *module, PyObject *arguments) {
    PyObject *plans;
    PyObject *image;
    rafter_detect_options options;
    picture given;
    if (!PyArg_ParseTuple(arguments, "OOO&", &plans, &image, to_detect_options, &options) ||
        !picture_open(image, &given))
        return nullptr;
    PyObject *handle = array_plan(&given.array, plans);
    detector_plan *plan = handle ? PyCapsule_GetPointer(handle, plan_kind.name) : nullptr;
    PyObject *records = !plan                            ? nullptr
                        : array_bytes(&given.array) == 0 ? PyBytes_FromString("")
                                                         : detect_in(plan, &given, &options);
    Py_XDECREF(handle);
    array_close(&given.array);
    return records;
}

PyMethodDef detector_functions[] = {{"load_cascade", load_cascade, METH_VARARGS, nullptr},
                                    {"parse_cascade", parse_cascade, METH_VARARGS, nullptr},
                                    {"cascade_xml", cascade_xml, METH_O, nullptr},
                                    {"plan_detector", plan_detector, METH_VARARGS, nullptr},
                                    {"detect", detect, METH_VARARGS, nullptr},
                                    {}};
