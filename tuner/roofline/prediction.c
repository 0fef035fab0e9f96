#include "tuner/roofline/prediction.h"

#include <math.h>

enum { ALL = RF_RESOURCE_COUNT, FACTORS, SWEEPS = 40 };

/* Standard deviations of logarithms: of a prediction's error, and of the factors before any run.
 * Memory's bytes are known best. */
static const double ERROR = 0.15;
static const double DOUBT[FACTORS] = {[RF_MEMORY] = 0.1, [RF_CACHE] = 0.4,   [RF_LOCAL] = 0.4,
                                      [RF_ISSUE] = 0.4,  [RF_LATENCY] = 0.4, [RF_DISPATCH] = 0.3,
                                      [RF_SERIAL] = 0.3, [ALL] = 0.3};

/* The overlapping times combine as a 3-norm. `slopes` gets each factor's share in the result. */
static double combine(const double factors[FACTORS], const rf_demand *demand,
                      double slopes[FACTORS]) {
    double cubes = 1e-300;
    for (int i = 0; i < RF_SERIAL; i++) {
        const double seconds = factors[i] * demand->seconds[i];
        cubes += slopes[i] = seconds * seconds * seconds;
    }
    const double overlapped = cbrt(cubes);
    const double total = overlapped + factors[RF_SERIAL] * demand->seconds[RF_SERIAL];
    for (int i = 0; i < RF_SERIAL; i++)
        slopes[i] *= overlapped / total / cubes;
    slopes[RF_SERIAL] = 1 - overlapped / total;
    slopes[ALL] = 1;
    return factors[ALL] * total;
}

double rf_predict(const rf_calibration *calibration, const rf_demand *demand) {
    double slopes[FACTORS];
    return combine(calibration->factors, demand, slopes);
}

rf_resource rf_busiest(const rf_calibration *calibration, const rf_demand *demand) {
    double slopes[FACTORS];
    combine(calibration->factors, demand, slopes);
    int busiest = 0;
    for (int i = 1; i < RF_RESOURCE_COUNT; i++)
        if (slopes[i] > slopes[busiest])
            busiest = i;
    return (rf_resource)busiest;
}

/* The most likely factors, by Gauss-Newton steps on one at a time. Outliers count less. */
rf_calibration rf_calibrate(const rf_timed_run *runs, size_t count) {
    rf_calibration calibration;
    double *factors = calibration.factors;
    for (int i = 0; i < FACTORS; i++)
        factors[i] = 1;
    for (int step = 0; step < SWEEPS * FACTORS; step++) {
        const int factor = (ALL + step) % FACTORS;
        double stiffness = 1 / pow(DOUBT[factor], 2);
        double pull = -log(factors[factor]) * stiffness;
        for (size_t i = 0; i < count; i++) {
            double slopes[FACTORS];
            const double error = log(runs[i].seconds / combine(factors, &runs[i].demand, slopes));
            const double weight = 1 / (ERROR * fmax(ERROR, fabs(error) / 2));
            pull += weight * slopes[factor] * error;
            stiffness += weight * slopes[factor] * slopes[factor];
        }
        factors[factor] *= exp(pull / stiffness);
    }
    return calibration;
}
