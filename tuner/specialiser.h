/* Keeps a kernel whose code holds the latest values of an array, at any level, for any operation.
 */
#ifndef RF_SPECIALISER_H
#define RF_SPECIALISER_H

#include "platforms/device.h"

#include <rafter/constants.h>

typedef struct rf_specialiser rf_specialiser;

/* The functions may be called from another thread, until the next rf_specialiser_wait. */
typedef struct rf_specialty {
    const char *kernel_name;
    size_t group_size; /* that the kernel must take; 0 leaves that to its launch */
    size_t count;      /* of values */
    rafter_level level;
    bool in_background;
    void *context;
    /* With the values, or with `has_markers` a template for them. The caller frees the text. */
    rafter_status (*write_source)(void *context, const float *values, bool has_markers,
                                  rf_source *source);
    /* Fails unless a patched kernel gives what the portable one does. The queue is the check's own.
     */
    rafter_status (*check)(void *context, rf_queue *queue, rf_kernel *patched);
} rf_specialty;

/* It borrows the device, and has no kernel yet. */
rafter_status rf_specialiser_create(rafter_device *device, const rf_specialty *specialty,
                                    rf_specialiser **specialiser);
void rf_specialiser_destroy(rf_specialiser *specialiser); /* takes null */

/* Copies the values, and makes their kernel. No launch of the one before may still be queued. Where
 * a level turns out not to work, it goes on at the one before. */
rafter_status rf_specialiser_set(rf_specialiser *specialiser, const float *values);

/* null while it is being made, and after a failure. */
rf_kernel *rf_specialiser_kernel(const rf_specialiser *specialiser);

/* Gives the outcome of the latest build, and the level that it reached. */
rafter_status rf_specialiser_wait(rf_specialiser *specialiser, rafter_level *level);

#endif
