#include "platforms/recording.h"

#include <stdlib.h>

/* Fewer cost no more one by one, and need no graph to be made. */
constexpr int LEAST_GRAPH_LAUNCHES = 4;

struct rf_recording {
    const rafter_device *device;
    rf_graph *graph; /* or null */
    size_t count;
    rf_launch launches[];
};

rafter_status rf_recording_create(const rafter_device *device, const rf_launch *launches,
                                  size_t count, rf_recording **recording) {
    rf_recording *made = malloc(sizeof *made + count * sizeof *launches);
    if (!made)
        return RF_OUT_OF_MEMORY();
    *made = (rf_recording){.device = device, .count = count};
    memcpy(made->launches, launches, count * sizeof *launches);
    const rafter_status status =
        device->backend->graph_create && count >= LEAST_GRAPH_LAUNCHES
            ? device->backend->graph_create(device->context, launches, count, &made->graph)
            : RAFTER_OK;
    if (status)
        free(made);
    else
        *recording = made;
    return status;
}

/* The caller's graph cannot take in the launch of another. */
rafter_status rf_replay(const rf_recording *recording, rf_queue *queue) {
    const rf_backend *backend = recording->device->backend;
    if (recording->graph && !backend->is_capturing(queue))
        return backend->graph_launch(queue, recording->graph);
    for (size_t i = 0; i < recording->count; i++)
        RF_TRY(backend->launch(queue, &recording->launches[i]));
    return RAFTER_OK;
}

void rf_recording_destroy(rf_recording *recording) {
    if (recording && recording->graph)
        recording->device->backend->graph_destroy(recording->device->context, recording->graph);
    free(recording);
}
