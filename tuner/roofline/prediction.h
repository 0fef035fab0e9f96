/* The performance model: a time from demands, calibrated by timed runs and no hardware counters.
 *
 * Resources overlap, so a run takes a little longer than the busiest of them needs. Calibration
 * finds a factor for each resource, and one for all. */
#ifndef RF_PREDICTION_H
#define RF_PREDICTION_H

#include "tuner/roofline/demand.h"

typedef struct rf_calibration {
    double factors[RF_RESOURCE_COUNT + 1]; /* the last is that for all */
} rf_calibration;

typedef struct rf_timed_run {
    rf_demand demand;
    double seconds;
} rf_timed_run;

/* As many as it needs. */
constexpr int RF_CALIBRATION_RUNS = 3;

/* With no runs, every factor is 1. */
rf_calibration rf_calibrate(const rf_timed_run *runs, size_t count);

double rf_predict(const rf_calibration *calibration, const rf_demand *demand);

rf_resource rf_busiest(const rf_calibration *calibration, const rf_demand *demand);

#endif
