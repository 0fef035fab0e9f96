/* The standard set, to which each operation adds its typical problems. */
#include "base/array.h"
#include "host/cascade/scene.h"

static const struct {
    const char *name;
    rafter_status (*tune)(rafter_device *device, const char *subject,
                          const rafter_tune_options *options, rafter_tune_report *report);
    const char *subject;
} problems[] = {
    {"detect frontalface_default", rf_tune_on_scene, "frontalface_default"},
    {"detect frontalface_alt", rf_tune_on_scene, "frontalface_alt"},
    {"detect frontalface_alt2", rf_tune_on_scene, "frontalface_alt2"},
    {"detect lbpcascade_frontalface", rf_tune_on_scene, "lbpcascade_frontalface"},
    {"detect upperbody", rf_tune_on_scene, "upperbody"},
};

const char *rafter_standard_problem(size_t index) {
    return index < RF_COUNT(problems) ? problems[index].name : nullptr;
}

rafter_status rafter_standard_tune(rafter_device *device, size_t index,
                                   const rafter_tune_options *options, rafter_tune_report *report) {
    RF_REQUIRE(device);
    if (index >= RF_COUNT(problems))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "the standard set has only %zu problems",
                       RF_COUNT(problems));
    return problems[index].tune(device, problems[index].subject, options, report);
}
