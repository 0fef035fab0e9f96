/* Gaussian-process regression over a fixed set of points. It learns which features matter, and
 * how far a given trend holds. See Rasmussen and Williams (2006), chapters 2 and 5. */
#ifndef RF_GAUSSIAN_PROCESS_H
#define RF_GAUSSIAN_PROCESS_H

#include "base/array.h"

constexpr int RF_MAX_POINTS = 1600;

/* A positive number that is learned, and believed to be within a few times of `usual`. */
typedef struct rf_hyperparameter {
    double value, usual;
    double step; /* the last change of its logarithm */
} rf_hyperparameter;

typedef struct rf_feature {
    float values[RF_MAX_POINTS]; /* differences beyond 1 count as 1, so integers are unordered */
    rf_hyperparameter weight;
} rf_feature;

/* Starts zeroed. The caller sets the first two fields, adds features, and then fits. */
typedef struct rf_gp {
    size_t point_count;
    double trend[RF_MAX_POINTS]; /* the values expected before any is known */
    double mean[RF_MAX_POINTS], variance[RF_MAX_POINTS]; /* given the observations */
    RF_ARRAY(rf_feature) features;
    rf_hyperparameter signal, noise; /* variances */
    RF_ARRAY(double) factor;         /* Cholesky's, of the covariance: a row for each observation */
} rf_gp;

/* Takes a value for each point, and ignores a feature in which they all agree. */
rafter_status rf_gp_add_feature(rf_gp *process, const float *values, double usual_weight);

/* Learns from the values of the first `known` points, which should spread by about 1 around 0, and
 * observes them. */
rafter_status rf_gp_fit(rf_gp *process, const double *values, size_t known);

rafter_status rf_gp_observe(rf_gp *process, size_t point, double value);

/* By how much the point's value is expected to fall below `best`. */
double rf_gp_improvement(const rf_gp *process, size_t point, double best);

void rf_gp_free(rf_gp *process);

#endif
