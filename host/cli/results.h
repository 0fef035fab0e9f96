/* Detection results as text, printed in the inputs' order whichever finishes first. */
#ifndef RF_RESULTS_H
#define RF_RESULTS_H

#include "host/cli/inputs.h"

#include <pthread.h>
#include <rafter/detect.h>

/* What became of one photo or frame. Text is on the heap, or null. */
typedef struct result {
    size_t number; /* its place in the output */
    size_t input;  /* its index among the inputs */
    char *output, *message;
    size_t boxes;
    bool failed;
    struct result *next;
} result;

typedef struct result_printer {
    pthread_mutex_t lock;
    size_t input_count;
    result *waiting; /* in order */
    size_t printed, boxes, failures;
} result_printer;

/* Sets the result's output: a row for each box, or a line of JSON. */
rafter_status format_boxes(result *outcome, const input *source, size_t frame,
                           const rafter_image *image, rafter_boxes boxes, bool json);

/* Takes over the result, and prints and flushes all that is now in order. */
void submit_result(result_printer *printer, result *outcome);

#endif
