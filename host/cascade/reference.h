/* Detection on the host, in the plainest way: what the tuner holds every configuration to. */
#ifndef RF_REFERENCE_H
#define RF_REFERENCE_H

#include "host/cascade/cascade.h"
#include "host/cascade/group.h"

/* What a long run of the reference is asked besides. */
typedef struct rf_survey {
    /* Gets, for each window by level, row and column, how many stages a kernel runs on it, up to
     * 255. */
    RF_ARRAY(uint8_t) depths;
    const volatile sig_atomic_t *stop; /* or null; once it is not 0, the run fails */
} rf_survey;

/* Appends the raw boxes that pass the first `stage_count` stages. The image is in host memory, and
 * the survey may be null. */
rafter_status rf_reference_detect(const rafter_cascade *cascade, size_t stage_count,
                                  const rafter_image *image, const rafter_detect_options *options,
                                  rf_box_list *boxes, rf_survey *survey);

#endif
