/* Tuning and explaining a detector on the caller's images. */
#include "host/cascade/image.h"
#include "host/cascade/workload.h"
#include "tuner/explain.h"
#include "tuner/search/search.h"

static rafter_status check_images(rafter_device *device, const rafter_cascade *cascade,
                                  const rafter_image *images, size_t image_count,
                                  const rafter_detect_options *options) {
    RF_REQUIRE(device);
    RF_REQUIRE(cascade);
    RF_REQUIRE(images);
    RF_TRY(rf_refuse_after_fork());
    RF_TRY(rafter_detect_check(options));
    if (image_count == 0)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "tuning needs at least one image");
    for (size_t i = 0; i < image_count; i++) {
        RF_TRY(rf_check_image(device, &images[i]));
        if (!images[i].pixels)
            return RF_FAIL(RAFTER_ERROR_ARGUMENT, "images to tune on must be in host memory");
        if (images[i].width < cascade->window.width || images[i].height < cascade->window.height)
            return RF_FAIL(RAFTER_ERROR_ARGUMENT, "a %dx%d image is too small to tune on",
                           images[i].width, images[i].height);
    }
    return RAFTER_OK;
}

rafter_status rafter_detector_tune(rafter_device *device, const rafter_cascade *cascade,
                                   const rafter_image *images, size_t image_count,
                                   const rafter_detect_options *detect_options,
                                   const rafter_tune_options *tune_options,
                                   rafter_tune_report *report) {
    RF_REQUIRE(report);
    RF_TRY(check_images(device, cascade, images, image_count, detect_options));
    const rf_problem problem = rf_detect_problem(device, cascade);
    RF_TRY(rf_search_check(&problem, tune_options));
    rf_detect_sample sample;
    rafter_status status =
        rf_detect_sample_make(&sample, device, cascade, images, image_count, detect_options,
                              tune_options ? tune_options->stop : nullptr);
    if (!status)
        status = rf_search(&sample.problem, &sample.task, tune_options, report);
    rf_detect_sample_release(&sample);
    return status;
}

rafter_status rafter_detector_explain(rafter_device *device, const rafter_cascade *cascade,
                                      const rafter_image *images, size_t image_count,
                                      const rafter_detect_options *detect_options,
                                      const rafter_plan_options *plan_options,
                                      rafter_explanation *explanation) {
    RF_REQUIRE(explanation);
    RF_TRY(check_images(device, cascade, images, image_count, detect_options));
    rf_detect_sample sample;
    rafter_status status = rf_detect_sample_make(&sample, device, cascade, images, image_count,
                                                 detect_options, nullptr);
    if (!status)
        status = rf_explain(&sample.problem, &sample.task, plan_options, explanation);
    rf_detect_sample_release(&sample);
    return status;
}
