/* Holds a patched kernel of sparse.cl to its portable twin, on one image. Their sums go in the same
 * order, so their results must be equal. */
#ifndef RF_CONV_PROBE_H
#define RF_CONV_PROBE_H

#include "host/conv/passes.h"

enum { RF_PROBE_X, RF_PROBE_Y, RF_PROBE_TWIN_Y, RF_PROBE_VERDICT, RF_PROBE_MEMORIES };

/* Starts zeroed, and ends with rf_probe_release, after a failure too. */
typedef struct rf_probe {
    rafter_device *device;
    rf_memory *memories[RF_PROBE_MEMORIES];
    rf_launch patched, twin, comparison;
    size_t outputs; /* of an image */
    double held_bytes;
} rf_probe;

rafter_status rf_probe_make(rf_probe *probe, const rf_conv_job *job, const rf_passes *own,
                            const rf_passes *twin, rf_module *twin_module);
void rf_probe_release(rf_probe *probe);

rafter_status rf_probe_check(rf_probe *probe, rf_queue *queue, rf_kernel *patched);

#endif
