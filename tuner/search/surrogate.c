/* Bayesian optimisation: a Gaussian process learns the trials' ranks, and the candidates with the
 * greatest expected improvement go next. It sees a bounded sample of the trials and of the rest. */
#include "tuner/search/surrogate.h"

#include "base/random.h"
#include "tuner/search/gaussian_process.h"

#include <math.h>
#include <stdlib.h>

constexpr int RANDOM_TRIALS = 8;
constexpr int CHOICES_PER_FIT = 32;
constexpr int LONGEST_LIST = 384;

static const double MODEL_ERROR = 0.1; /* the relative difference that a model begins to resolve */

/* The sample's parts. The untried are split by how many parameters set them apart from the leader,
 * since a uniform sample of a large space would miss its neighbours. */
enum { FASTEST, OTHER_TRIALS, PENDING, FAVOURED, ONE_AWAY, TWO_AWAY, THREE_AWAY, FAR, PARTS };
/* Together at most RF_MAX_POINTS. */
static const size_t QUOTAS[PARTS] = {96, 96, 64, 192, 192, 256, 256, LONGEST_LIST};

/* The candidates with the lowest keys, in ascending order. */
typedef struct shortlist {
    struct entry {
        double key;
        rf_candidate *candidate;
    } entries[LONGEST_LIST + 1];
    size_t count;
} shortlist;

/* An algorithm, and the number of its candidates. */
typedef struct family {
    const rf_algorithm *algorithm;
    size_t size;
} family;

typedef struct surrogate {
    RF_ARRAY(family) families;
    const rf_candidate *leader; /* the fastest trial, or else the model's favourite */
    double least_predicted;     /* 0 without a model */
    shortlist parts[PARTS];
    rf_candidate *points[RF_MAX_POINTS]; /* the parts, joined */
    size_t known;                        /* the trials among them, which come first */
    rf_gp process;
} surrogate;

static family *family_of(const surrogate *self, const rf_candidate *candidate) {
    for (size_t f = 0; f < self->families.count; f++)
        if (self->families.items[f].algorithm == candidate->configuration.algorithm)
            return &self->families.items[f];
    return nullptr;
}

static rafter_status survey(surrogate *self, const rf_candidate *candidates, size_t count) {
    const rf_candidate *fastest = nullptr, *favourite = candidates;
    for (const rf_candidate *each = candidates; each < candidates + count; each++) {
        family *own = family_of(self, each);
        if (own)
            own->size++;
        else
            RF_TRY(RF_APPEND(self->families, (family){each->configuration.algorithm, 1}));
        if (each->standing == RF_MEASURED && (!fastest || each->seconds < fastest->seconds))
            fastest = each;
        if (each->predicted < favourite->predicted)
            favourite = each;
    }
    self->least_predicted = favourite->predicted;
    self->leader = fastest ? fastest : favourite;
    return RAFTER_OK;
}

/* Returns the candidate for which there is no more room, if any. */
static rf_candidate *offer(surrogate *self, int part, rf_candidate *candidate, double key) {
    shortlist *list = &self->parts[part];
    size_t place = list->count;
    for (; place > 0 && key < list->entries[place - 1].key; place--)
        list->entries[place] = list->entries[place - 1];
    list->entries[place] = (struct entry){key, candidate};
    if (list->count == QUOTAS[part])
        return list->entries[list->count].candidate;
    list->count++;
    return nullptr;
}

static int part_by_distance(const rf_configuration *a, const rf_configuration *b) {
    if (a->algorithm != b->algorithm)
        return FAR;
    int changes = 0;
    for (size_t p = 0; p < a->algorithm->parameter_count; p++)
        changes += a->values[p] != b->values[p];
    return RF_MIN(ONE_AWAY + RF_MAX(changes - 1, 0), FAR);
}

static double seconds_of(const rf_candidate *trial) {
    return trial->standing == RF_MEASURED ? trial->seconds : INFINITY;
}

/* With neither a model nor enough trials, choices are random. */
static bool is_guessing(const surrogate *self) {
    return self->least_predicted <= 0 && self->parts[FASTEST].count < RANDOM_TRIALS;
}

static void sample(surrogate *self, rf_candidate *candidates, size_t count, uint64_t *random) {
    for (rf_candidate *each = candidates; each < candidates + count; each++) {
        if (each->standing == RF_PENDING)
            offer(self, PENDING, each, rf_random_fraction(random));
        if (each->standing != RF_MEASURED && each->standing != RF_FAILED)
            continue;
        rf_candidate *slower = offer(self, FASTEST, each, seconds_of(each));
        if (slower)
            offer(self, OTHER_TRIALS, slower, rf_random_fraction(random));
    }
    for (rf_candidate *each = candidates; each < candidates + count; each++) {
        if (each->standing != RF_UNTRIED)
            continue;
        /* The jitter varies the sample where the model cannot tell its favourites apart. */
        if (each->predicted > 0)
            offer(self, FAVOURED, each, each->predicted * (1 + rf_random_fraction(random) / 20));
        const int part = is_guessing(self)
                             ? FAR
                             : part_by_distance(&each->configuration, &self->leader->configuration);
        /* Algorithms get equal shares, however many configurations they have. */
        offer(self, part, each, rf_random_fraction(random) * (double)family_of(self, each)->size);
    }
    for (int part = 0; part < PARTS; part++)
        for (size_t i = 0; i < self->parts[part].count; i++)
            self->points[self->process.point_count++] = self->parts[part].entries[i].candidate;
    self->known = self->parts[FASTEST].count + self->parts[OTHER_TRIALS].count;
}

/* A parameter may act through its size, through being a power of two, or differently at each
 * value. The process learns how much of each is true. */
static rafter_status describe_parameter(surrogate *self, const rf_algorithm *algorithm, size_t p,
                                        double weight) {
    const rf_parameter *parameter = &algorithm->parameters[p];
    float identity[RF_MAX_POINTS], size[RF_MAX_POINTS], roundness[RF_MAX_POINTS];
    for (size_t i = 0; i < self->process.point_count; i++) {
        const rf_configuration *configuration = &self->points[i]->configuration;
        identity[i] = size[i] = roundness[i] = 0.5f;
        if (configuration->algorithm != algorithm)
            continue;
        const int value = configuration->values[p];
        int rank = 0;
        for (size_t v = 0; v < parameter->count; v++)
            rank += parameter->values[v] < value;
        identity[i] = (float)rank;
        size[i] = (float)rank / (float)(parameter->count - 1);
        roundness[i] = __builtin_popcount((unsigned)value) <= 1;
    }
    if (parameter->labels || parameter->count == 2)
        return rf_gp_add_feature(&self->process, identity, 0.5 * weight);
    RF_TRY(rf_gp_add_feature(&self->process, size, weight));
    RF_TRY(rf_gp_add_feature(&self->process, roundness, 0.15 * weight));
    return rf_gp_add_feature(&self->process, identity, 0.05 * weight);
}

/* Weights are shared out, so that distances do not grow with the number of parameters. */
static rafter_status describe(surrogate *self) {
    for (size_t f = 0; f < self->families.count; f++) {
        const rf_algorithm *algorithm = self->families.items[f].algorithm;
        int varying = 0;
        for (size_t p = 0; p < algorithm->parameter_count; p++)
            varying += algorithm->parameters[p].count > 1;
        for (size_t p = 0; p < algorithm->parameter_count; p++)
            if (algorithm->parameters[p].count > 1)
                RF_TRY(describe_parameter(self, algorithm, p, 2.0 / varying));
    }
    float identity[RF_MAX_POINTS];
    for (size_t i = 0; i < self->process.point_count; i++)
        identity[i] = (float)(family_of(self, self->points[i]) - self->families.items);
    return rf_gp_add_feature(&self->process, identity, 1);
}

/* The logarithm of a trial's rank spreads the fast ones apart and bunches the slow and the failed,
 * whose differences would otherwise take up the whole fit. */
static void score_trials(const surrogate *self, double *scores) {
    const double known = (double)self->known;
    double mean = 0, squares = 0;
    for (size_t i = 0; i < self->known; i++) {
        const double own = seconds_of(self->points[i]);
        double rank = 0;
        for (size_t j = 0; j < self->known; j++) {
            const double other = seconds_of(self->points[j]);
            rank += other == own ? 0.5 : other < own;
        }
        scores[i] = log(rank / known + 0.05);
        mean += scores[i] / known;
    }
    for (size_t i = 0; i < self->known; i++) {
        scores[i] -= mean;
        squares += scores[i] * scores[i];
    }
    for (size_t i = 0; i < self->known; i++)
        scores[i] /= sqrt(RF_MAX(squares / known, 1e-6));
}

/* Like the scores, the trend is steep near the best and levels off among the slow. */
static void follow_predictions(surrogate *self) {
    double *trend = self->process.trend, mean = 0;
    for (size_t i = 0; i < self->process.point_count; i++)
        trend[i] = log1p(log(self->points[i]->predicted / self->least_predicted) / MODEL_ERROR);
    for (size_t i = 0; i < self->known; i++)
        mean += trend[i] / (double)self->known;
    for (size_t i = 0; i < self->process.point_count; i++)
        trend[i] -= mean;
}

/* A pending trial is believed to turn out a little worse than expected, which spreads a batch. */
static rafter_status believe(rf_gp *process, size_t point, double *best) {
    *best = fmin(*best, process->mean[point]);
    const double deviation = sqrt(fmax(process->variance[point], 0));
    return rf_gp_observe(process, point, process->mean[point] + deviation / 2);
}

/* `best` is the score to beat. */
static rafter_status fit(surrogate *self, double *best) {
    double scores[RF_MAX_POINTS] = {};
    score_trials(self, scores);
    RF_TRY(describe(self));
    if (self->least_predicted > 0)
        follow_predictions(self);
    RF_TRY(rf_gp_fit(&self->process, scores, self->known));
    *best = scores[0];
    for (size_t i = 0; i < self->parts[PENDING].count; i++)
        RF_TRY(believe(&self->process, self->known + i, best));
    return RAFTER_OK;
}

/* The index of a point, or SIZE_MAX if none is untried. While guessing, their order is random. */
static size_t most_promising(const surrogate *self, double best) {
    size_t choice = SIZE_MAX;
    double most = -INFINITY;
    for (size_t i = self->known; i < self->process.point_count; i++) {
        if (self->points[i]->standing != RF_UNTRIED)
            continue;
        if (is_guessing(self))
            return i;
        const double gain = rf_gp_improvement(&self->process, i, best);
        if (choice == SIZE_MAX || gain > most) {
            most = gain;
            choice = i;
        }
    }
    return choice;
}

/* Appends to `chosen` until it holds `wanted`, or the sample has no more. */
static rafter_status choose(surrogate *self, rf_candidate *candidates, size_t candidate_count,
                            uint64_t *random, size_t wanted, size_t *chosen, size_t *count) {
    RF_TRY(survey(self, candidates, candidate_count));
    sample(self, candidates, candidate_count, random);
    double best = 0;
    if (!is_guessing(self))
        RF_TRY(fit(self, &best));
    while (*count < wanted) {
        const size_t point = most_promising(self, best);
        if (point == SIZE_MAX)
            break;
        self->points[point]->standing = RF_PENDING;
        chosen[(*count)++] = (size_t)(self->points[point] - candidates);
        if (!is_guessing(self))
            RF_TRY(believe(&self->process, point, &best));
    }
    return RAFTER_OK;
}

rafter_status rf_surrogate_choose(rf_candidate *candidates, size_t candidate_count,
                                  uint64_t *random, size_t *chosen, size_t *count) {
    size_t untried = 0;
    for (size_t i = 0; i < candidate_count; i++)
        untried += candidates[i].standing == RF_UNTRIED;
    const size_t wanted = RF_MIN(*count, untried);
    for (*count = 0; *count < wanted;) {
        surrogate *self = calloc(1, sizeof *self);
        if (!self)
            return RF_OUT_OF_MEMORY();
        const rafter_status status =
            choose(self, candidates, candidate_count, random,
                   RF_MIN(wanted, *count + CHOICES_PER_FIT), chosen, count);
        rf_gp_free(&self->process);
        free(self->families.items);
        free(self);
        RF_TRY(status);
    }
    return RAFTER_OK;
}
