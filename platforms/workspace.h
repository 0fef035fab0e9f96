/* Working memory that follows the size of the job: it grows at once, and is given back when the job
 * has shrunk far. Each starts zeroed, and loses its content when it changes. */
#ifndef RF_WORKSPACE_H
#define RF_WORKSPACE_H

#include "platforms/device.h"

typedef struct rf_workspace {
    rf_memory *memory;
    size_t bytes;
} rf_workspace;

typedef struct rf_host_workspace {
    rf_pinned pinned;
    size_t bytes;
} rf_host_workspace;

/* Whether memory of `have` bytes should be kept for a job that needs `wanted`. */
bool rf_still_fits(size_t have, size_t wanted);

rafter_status rf_workspace_fit(rafter_device *device, rf_workspace *workspace, size_t bytes);
void rf_workspace_release(rafter_device *device, rf_workspace *workspace);

/* No copy may be in flight. */
rafter_status rf_host_workspace_fit(rafter_device *device, rf_host_workspace *workspace,
                                    size_t bytes);
void rf_host_workspace_release(rafter_device *device, rf_host_workspace *workspace);

#endif
