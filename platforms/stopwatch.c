#include "platforms/stopwatch.h"

rafter_status rf_time_work(const rafter_device *device, rf_queue *queue, rf_enqueue *work,
                           void *context, size_t repeats, double *seconds) {
    const rf_backend *backend = device->backend;
    rf_event *start = nullptr;
    rf_event *end = nullptr;
    rafter_status status = backend->event_record(queue, &start);
    for (size_t i = 0; !status && i < repeats; i++)
        status = work(context);
    if (!status)
        status = backend->event_record(queue, &end);
    if (!status)
        status = backend->finish(queue);
    if (!status)
        status = backend->event_elapsed(start, end, seconds);
    backend->event_destroy(start);
    backend->event_destroy(end);
    return status;
}
