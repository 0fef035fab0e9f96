#include "tuner/search/gaussian_process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int LEARNING_ROUNDS = 8;

static const double USUAL_NOISE = 0.05; /* mostly roughness that the features cannot explain */
static const double TREND_DOUBT = 0.25; /* the variance of the trend's coefficient, around 1 */
static const double LOG_SPREAD = 1.2;   /* of a hyperparameter, around its usual value */

static rf_hyperparameter usually(double value) {
    return (rf_hyperparameter){.value = value, .usual = value};
}

rafter_status rf_gp_add_feature(rf_gp *process, const float *values, double usual_weight) {
    size_t alike = 1;
    while (alike < process->point_count && values[alike] == values[0])
        alike++;
    if (alike >= process->point_count)
        return RAFTER_OK;
    rf_feature feature = {.weight = usually(usual_weight)};
    memcpy(feature.values, values, process->point_count * sizeof *values);
    return RF_APPEND(process->features, feature);
}

static float squared_difference(const rf_feature *feature, size_t a, size_t b) {
    const float difference = feature->values[a] - feature->values[b];
    return RF_MIN(difference * difference, 1);
}

/* What two points share through the unknown level and the trend's unknown coefficient. */
static double linear_covariance(const rf_gp *process, size_t a, size_t b) {
    return 1 + TREND_DOUBT * process->trend[a] * process->trend[b];
}

/* Of `point` with the first `count`, by Matern's 5/2 kernel. The slopes are the derivatives by the
 * squared distance. */
static void covary(const rf_gp *process, size_t point, size_t count, double *covariances,
                   double *slopes) {
    float squares[RF_MAX_POINTS];
    memset(squares, 0, count * sizeof *squares);
    for (size_t f = 0; f < process->features.count; f++) {
        const rf_feature *feature = &process->features.items[f];
        for (size_t i = 0; i < count; i++)
            squares[i] += (float)feature->weight.value * squared_difference(feature, i, point);
    }
    for (size_t i = 0; i < count; i++) {
        const float reach = sqrtf(5 * squares[i]);
        const double decay = process->signal.value * expf(-reach);
        covariances[i] =
            (1 + reach + reach * reach / 3) * decay + linear_covariance(process, i, point);
        if (slopes)
            slopes[i] = -5.0 / 6 * (1 + reach) * decay;
    }
}

static void add_multiple(double *sums, double multiple, const double *terms, size_t count) {
    for (size_t i = 0; i < count; i++)
        sums[i] += multiple * terms[i];
}

/* Gauss and Jordan's elimination, in place. A positive definite matrix needs no pivoting. */
static void invert(size_t size, double matrix[size][size]) {
    for (size_t p = 0; p < size; p++) {
        const double reciprocal = 1 / matrix[p][p];
        matrix[p][p] = 1;
        for (size_t j = 0; j < size; j++)
            matrix[p][j] *= reciprocal;
        for (size_t i = 0; i < size; i++) {
            if (i == p)
                continue;
            const double multiple = -matrix[i][p];
            matrix[i][p] = 0;
            add_multiple(matrix[i], multiple, matrix[p], size);
        }
    }
}

/* Riedmiller and Braun's Rprop, which needs only the gradient's sign and so no line search.
 * `slope` is the log likelihood's derivative by the value. */
static void climb(rf_hyperparameter *learned, double slope) {
    const double gradient =
        slope * learned->value - log(learned->value / learned->usual) / (LOG_SPREAD * LOG_SPREAD);
    const double growth = gradient * learned->step > 0 ? 1.2 : 0.5;
    learned->step = copysign(learned->step == 0 ? 0.5 : learned->step * growth, gradient);
    learned->value *= exp(learned->step);
}

/* One step towards the likeliest hyperparameters. `scratch` holds three square matrices. */
static void learn(rf_gp *process, const double *values, size_t known, double *scratch) {
    double (*covariances)[known] = (double (*)[known])scratch;
    double (*slopes)[known] = covariances + known, (*inverse)[known] = slopes + known;
    for (size_t i = 0; i < known; i++) {
        covary(process, i, i + 1, covariances[i], slopes[i]);
        for (size_t j = 0; j <= i; j++)
            inverse[i][j] = inverse[j][i] = covariances[i][j];
        inverse[i][i] += process->noise.value;
    }
    invert(known, inverse);
    double solution[RF_MAX_POINTS] = {};
    for (size_t i = 0; i < known; i++)
        add_multiple(solution, values[i] - process->trend[i], inverse[i], known);

    double by_signal = 0, by_noise = 0;
    for (size_t i = 0; i < known; i++) {
        const double by_variance = (solution[i] * solution[i] - inverse[i][i]) / 2;
        by_noise += by_variance;
        by_signal += by_variance;
        for (size_t j = 0; j < i; j++) {
            const double by_covariance = solution[i] * solution[j] - inverse[i][j];
            const double matern = covariances[i][j] - linear_covariance(process, i, j);
            by_signal += by_covariance * matern / process->signal.value;
            slopes[i][j] *= by_covariance;
        }
    }
    climb(&process->signal, by_signal);
    climb(&process->noise, by_noise);
    for (size_t f = 0; f < process->features.count; f++) {
        rf_feature *feature = &process->features.items[f];
        double by_weight = 0;
        for (size_t i = 0; i < known; i++)
            for (size_t j = 0; j < i; j++)
                by_weight += slopes[i][j] * squared_difference(feature, i, j);
        climb(&feature->weight, by_weight);
    }
}

rafter_status rf_gp_fit(rf_gp *process, const double *values, size_t known) {
    process->signal = usually(1);
    process->noise = usually(USUAL_NOISE);
    if (known > 2) {
        double *scratch = malloc(3 * known * known * sizeof *scratch);
        if (!scratch)
            return RF_OUT_OF_MEMORY();
        for (int round = 0; round < LEARNING_ROUNDS; round++)
            learn(process, values, known, scratch);
        free(scratch);
    }
    for (size_t i = 0; i < process->point_count; i++) {
        process->mean[i] = process->trend[i];
        process->variance[i] = process->signal.value + linear_covariance(process, i, i);
    }
    for (size_t i = 0; i < known; i++)
        RF_TRY(rf_gp_observe(process, i, values[i]));
    return RAFTER_OK;
}

rafter_status rf_gp_observe(rf_gp *process, size_t point, double value) {
    const size_t count = process->point_count;
    RF_TRY(RF_RESERVE(process->factor, process->factor.count + count));
    double *row = process->factor.items + process->factor.count;
    process->factor.count += count;
    covary(process, point, count, row, nullptr);
    for (const double *earlier = process->factor.items; earlier < row; earlier += count)
        add_multiple(row, -earlier[point], earlier, count);
    const double scale = 1 / sqrt(row[point] + process->noise.value);
    const double surprise = (value - process->mean[point]) * scale;
    for (size_t i = 0; i < count; i++) {
        row[i] *= scale;
        process->mean[i] += row[i] * surprise;
        process->variance[i] -= row[i] * row[i];
    }
    return RAFTER_OK;
}

double rf_gp_improvement(const rf_gp *process, size_t point, double best) {
    const double deviation = sqrt(fmax(process->variance[point], 1e-12));
    const double z = (best - process->mean[point]) / deviation;
    return deviation * (z * erfc(-z * M_SQRT1_2) / 2 + exp(-z * z / 2) / sqrt(2 * M_PI));
}

void rf_gp_free(rf_gp *process) {
    free(process->features.items);
    free(process->factor.items);
}
