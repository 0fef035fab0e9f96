/* Launches that are replayed with the same arguments, as cheaply as the driver can. */
#ifndef RF_RECORDING_H
#define RF_RECORDING_H

#include "platforms/device.h"

typedef struct rf_recording rf_recording;

rafter_status rf_recording_create(const rafter_device *device, const rf_launch *launches,
                                  size_t count, rf_recording **recording);
rafter_status rf_replay(const rf_recording *recording, rf_queue *queue);
void rf_recording_destroy(rf_recording *recording);

#endif
