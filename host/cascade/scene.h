/* A made-up group photo, to tune on where the user gives none. */
#ifndef RF_SCENE_H
#define RF_SCENE_H

#include <rafter/detect.h>

/* Tunes an installed cascade on it. */
rafter_status rf_tune_on_scene(rafter_device *device, const char *cascade,
                               const rafter_tune_options *options, rafter_tune_report *report);

#endif
