/* Detection on the host, in the plainest way: what the tuner holds every configuration to. */
#ifndef RF_REFERENCE_H
#define RF_REFERENCE_H

#include "host/cascade/cascade.h"
#include "host/cascade/group.h"

/* For each window, by level, row and column: how many stages a kernel runs on it, up to 255. */
typedef RF_ARRAY(uint8_t) rf_depth_list;

/* Appends the raw boxes that pass the first `stage_count` stages and, unless that is NULL, the
 * depths. The image is in host memory. */
rafter_status rf_reference_detect(const rafter_cascade *cascade, size_t stage_count,
                                  const rafter_image *image, const rafter_detect_options *options,
                                  rf_box_list *boxes, rf_depth_list *depths);

#endif
