/* What a search and its workers say to each other, over a socket that keeps messages whole.
 *
 * A worker is started as `rafter-worker WORKLOAD DEVICE`. It answers once when it has opened
 * its task, twice to RF_BUILDING (built, then checked) and once to RF_TIMING. */
#ifndef RF_PROTOCOL_H
#define RF_PROTOCOL_H

#include "tuner/trial/trial.h"

constexpr int RF_SOCKET_FD = 3;
constexpr int RF_TASK_FD = 4;

typedef enum rf_phase { RF_OPENING, RF_BUILDING, RF_CHECKING, RF_TIMING, RF_IDLE } rf_phase;

typedef struct rf_request {
    rf_phase phase;
    size_t algorithm; /* to build */
    int values[RF_MAX_PARAMETERS];
    double to_beat; /* when timing */
} rf_request;

typedef struct rf_reply {
    rafter_status status;
    rafter_outcome outcome; /* with a failure */
    char cause[RF_MESSAGE_SIZE];
    rafter_usage usage;
    rf_timing timing;
} rf_reply;

#endif
