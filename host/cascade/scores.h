/* Stage sums in fixed point, which are exact in any order and need no f64.
 *
 * A stage's score starts as its sum if every node went right, less its threshold. Each node that is
 * reached and goes left adds its gain, and the stage passes unless the score is negative. */
#ifndef RF_SCORES_H
#define RF_SCORES_H

#include "host/cascade/cascade.h"

/* high * 2^low_bits + low, with `high` in two's complement. */
typedef struct rf_score {
    uint32_t high, low;
} rf_score;

typedef struct rf_stage_scale {
    double unit; /* what a score of 1 stands for: a power of two */
    int64_t threshold;
    rf_score start;
} rf_stage_scale;

typedef struct rf_scores {
    int low_bits;
    rf_stage_scale *stages;
    rf_score *gains; /* per node */
} rf_scores;

/* The caller releases `scores`, on failure too. */
rafter_status rf_scores_make(const rafter_cascade *cascade, rf_scores *scores);
void rf_scores_release(rf_scores *scores);

/* The sum of the leaves, from the stage's score. */
static inline double rf_stage_sum(const rf_scores *scores, size_t stage, rf_score score) {
    const int64_t base = 1LL << scores->low_bits;
    const int32_t high = (int32_t)(score.high + (score.low >> scores->low_bits));
    const int64_t total = high * base + (score.low & (base - 1)) + scores->stages[stage].threshold;
    return (double)total * scores->stages[stage].unit;
}

#endif
