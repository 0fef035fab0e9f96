/* A layer's non-zero weights as sparse kernels take them: in lists, or written out as code. */
#ifndef RF_CONV_TERMS_H
#define RF_CONV_TERMS_H

#include "host/conv/weights.h"

/* The stages' lists of lists.cl. */
rafter_status rf_write_lists(const rf_layer *layer, const rf_conv_scheme *scheme,
                             const rf_blocking *blocking, float *lists);

/* The macros that constants.cl takes. A marker is that of its weight's index. */
void rf_define_units(FILE *out, const rf_layer *layer, const rf_conv_scheme *scheme,
                     const rf_blocking *blocking, rf_language language, bool has_markers);

#endif
