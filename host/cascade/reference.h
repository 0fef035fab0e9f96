/* Detection on the host, in the plainest way: what the tuner holds every configuration to. */
#ifndef RF_REFERENCE_H
#define RF_REFERENCE_H

#include "host/cascade/cascade.h"
#include "host/cascade/group.h"

/* Appends the raw boxes that pass the first `stage_count` stages. The image is in host memory. */
rafter_status rf_reference_detect(const rafter_cascade *cascade, size_t stage_count,
                                  const rafter_image *image, const rafter_detect_options *options,
                                  rf_box_list *boxes);

#endif
