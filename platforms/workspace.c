#include "platforms/workspace.h"

constexpr int GRAIN_BYTES = 4096;
constexpr int ALWAYS_KEPT_BYTES = 8 << 20;

bool rf_still_fits(size_t have, size_t wanted) {
    return have > 0 && have >= wanted && (have <= ALWAYS_KEPT_BYTES || have / 4 <= wanted);
}

static size_t size_for(size_t bytes) {
    return rf_round_up(RF_MAX(bytes, 1), GRAIN_BYTES);
}

rafter_status rf_workspace_fit(rafter_device *device, rf_workspace *workspace, size_t bytes) {
    if (rf_still_fits(workspace->bytes, bytes))
        return RAFTER_OK;
    rf_workspace_release(device, workspace);
    RF_TRY(rf_memory_create(device, size_for(bytes), &workspace->memory));
    workspace->bytes = size_for(bytes);
    return RAFTER_OK;
}

void rf_workspace_release(rafter_device *device, rf_workspace *workspace) {
    rf_memory_destroy(device, workspace->memory);
    *workspace = (rf_workspace){};
}

rafter_status rf_host_workspace_fit(rafter_device *device, rf_host_workspace *workspace,
                                    size_t bytes) {
    if (rf_still_fits(workspace->bytes, bytes))
        return RAFTER_OK;
    rf_host_workspace_release(device, workspace);
    RF_TRY(device->backend->pinned_create(device->context, size_for(bytes), &workspace->pinned));
    workspace->bytes = size_for(bytes);
    return RAFTER_OK;
}

void rf_host_workspace_release(rafter_device *device, rf_host_workspace *workspace) {
    device->backend->pinned_destroy(device->context, workspace->pinned);
    *workspace = (rf_host_workspace){};
}
