/* Tuning and explaining. The results are the command's JSON. */
#include "base/file.h"
#include "host/python/detector.h"
#include "host/python/problem.h"
#include "host/report/chart.h"

/* For this module's own copy of base/, which has a message of its own. */
static bool base_succeeded(rafter_status status) {
    if (status)
        raise_error(status, rf_error());
    return !status;
}

/* For "O&": a path's bytes, or None. */
static int to_path(PyObject *bytes, void *result) {
    const char **path = result;
    *path = nullptr;
    return bytes == Py_None || PyArg_Parse(bytes, "y", path);
}

static bool add_setup(json_t *result, rafter_device *device, const rafter_kernel *kernel,
                      const char *configuration) {
    rafter_kernel_setup setup;
    if (!WITHOUT_GIL(
            rafter_kernel_choose(device, kernel, &(rafter_plan_options){configuration}, &setup)))
        return false;
    json_object_update_new(result, setup_as_json(kernel, &setup));
    return true;
}

/* `kernel` is null for another operation. */
static PyObject *finish(json_t *result, rafter_device *device, const rafter_kernel *kernel,
                        const char *configuration) {
    if (!kernel || add_setup(result, device, kernel, configuration))
        return as_json_text(result);
    json_decref(result);
    return nullptr;
}

/* What a detector is tuned on */

typedef struct sample {
    const rafter_cascade *cascade;
    rafter_detect_options options;
    size_t count;
    picture *pictures;
    rafter_image *images;
} sample;

static void close_sample(sample *opened) {
    while (opened->count > 0)
        array_close(&opened->pictures[--opened->count].array);
    free(opened->pictures);
    free(opened->images);
}

/* From (cascade, options, images on the host). The caller closes it, on failure too. */
static bool open_sample(PyObject *tuple, sample *opened) {
    PyObject *images;
    if (!PyArg_ParseTuple(tuple, "O&O&O!", to_cascade, &opened->cascade, to_detect_options,
                          &opened->options, &PyTuple_Type, &images))
        return false;
    const size_t count = (size_t)PyTuple_Size(images);
    opened->pictures = calloc(count + 1, sizeof *opened->pictures);
    opened->images = calloc(count + 1, sizeof *opened->images);
    if (!opened->pictures || !opened->images)
        return PyErr_NoMemory();
    for (picture *next = opened->pictures; opened->count < count; next++) {
        if (!picture_open(PyTuple_GetItem(images, (Py_ssize_t)opened->count), next))
            return false;
        opened->images[opened->count++] = next->image;
    }
    return true;
}

/* One of these three. */
typedef struct subject {
    const rafter_kernel *kernel;
    const problem *problem;
    sample sample;
} subject;

static bool open_subject(PyObject *object, subject *opened) {
    *opened = (subject){};
    if (PyCapsule_IsValid(object, problem_kind.name))
        return to_problem(object, &opened->problem);
    return PyTuple_Check(object) ? open_sample(object, &opened->sample)
                                 : to_kernel(object, &opened->kernel);
}

/* Tuning */

static void note_first_cause(const rafter_trial *trial, void *causes) {
    const char *outcome = rafter_outcome_name(trial->outcome);
    if (trial->outcome != RAFTER_TRIAL_GOOD && !json_object_get(causes, outcome))
        json_object_set_new(causes, outcome,
                            json_pack("{s:s, s:o}", "configuration", trial->configuration, "cause",
                                      json_text(trial->cause)));
}

static rafter_status search(rafter_device *device, const subject *of,
                            const rafter_tune_options *options, rafter_tune_report *report) {
    const sample *s = &of->sample;
    if (of->problem)
        return of->problem->operation->tune(device, of->problem, options, report);
    return of->kernel ? rafter_kernel_tune(device, of->kernel, options, report)
                      : rafter_detector_tune(device, s->cascade, s->images, s->count, &s->options,
                                             options, report);
}

/* Another thread ends the search by setting the first byte of `stop`. */
static PyObject *tune(PyObject *module, PyObject *arguments) {
    rafter_device *device;
    PyObject *object;
    PyObject *stop;
    rafter_tune_options options = {.on_trial = note_first_cause};
    if (!PyArg_ParseTuple(arguments, "O&OzdiidO&Y", to_device, &device, &object, &options.fixed,
                          &options.budget_seconds, &options.max_trials, &options.workers,
                          &options.timeout_seconds, to_path, &options.results_file, &stop))
        return nullptr;
    options.stop = (void *)PyByteArray_AsString(stop);
    options.context = json_object();
    subject tuned;
    rafter_tune_report report;
    PyObject *result = nullptr;
    if (open_subject(object, &tuned) && WITHOUT_GIL(search(device, &tuned, &options, &report))) {
        json_t *tuning = tuning_as_json(rafter_device_describe(device), &report);
        json_object_set(tuning, "first_rejections", options.context);
        result = finish(tuning, device, tuned.kernel, report.configuration);
    }
    json_decref(options.context);
    close_sample(&tuned.sample);
    return result;
}

/* Explaining */

static rafter_status check_picture(const char *path, const rafter_kernel *kernel) {
    for (size_t i = 0; kernel && rafter_kernel_file(kernel, i); i++)
        RF_TRY(rf_protect_input(path, rafter_kernel_file(kernel, i)));
    return path ? rf_check_output(path) : RAFTER_OK;
}

static rafter_status study(rafter_device *device, const subject *of,
                           const rafter_plan_options *options, rafter_explanation *run,
                           json_t **all) {
    if (of->problem)
        return of->problem->operation->explain(device, of->problem, options->configuration, run,
                                               all);
    const sample *s = &of->sample;
    RF_TRY(of->kernel ? rafter_kernel_explain(device, of->kernel, options, run)
                      : rafter_detector_explain(device, s->cascade, s->images, s->count,
                                                &s->options, options, run));
    *all = explanation_as_json(rafter_device_describe(device), run);
    return RAFTER_OK;
}

static PyObject *explain(PyObject *module, PyObject *arguments) {
    rafter_device *device;
    PyObject *object;
    rafter_plan_options options;
    const char *svg;
    if (!PyArg_ParseTuple(arguments, "O&OzO&", to_device, &device, &object, &options.configuration,
                          to_path, &svg))
        return nullptr;
    const rafter_device_info *info = rafter_device_describe(device);
    subject explained;
    rafter_explanation run;
    json_t *result = nullptr;
    const bool is_done = open_subject(object, &explained) &&
                         base_succeeded(check_picture(svg, explained.kernel)) &&
                         WITHOUT_GIL(study(device, &explained, &options, &run, &result)) &&
                         base_succeeded(save_roofline(svg, info->name, &run.roofline, &run));
    close_sample(&explained.sample);
    if (is_done)
        return finish(result, device, explained.kernel, run.choice.configuration);
    json_decref(result);
    return nullptr;
}

static PyObject *explain_device(PyObject *module, PyObject *arguments) {
    rafter_device *device;
    int measure;
    const char *svg;
    rafter_roofline roofline;
    if (!PyArg_ParseTuple(arguments, "O&pO&", to_device, &device, &measure, to_path, &svg) ||
        !base_succeeded(check_picture(svg, nullptr)) ||
        !WITHOUT_GIL(rafter_device_roofline(device, measure, &roofline)))
        return nullptr;
    const rafter_device_info *info = rafter_device_describe(device);
    return base_succeeded(save_roofline(svg, info->name, &roofline, nullptr))
               ? as_json_text(roofline_as_json(info, &roofline))
               : nullptr;
}

PyMethodDef tuner_functions[] = {{"tune", tune, METH_VARARGS, nullptr},
                                 {"explain", explain, METH_VARARGS, nullptr},
                                 {"explain_device", explain_device, METH_VARARGS, nullptr},
                                 {}};
