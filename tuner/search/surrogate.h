/* Learning from trials which configurations to try next. */
#ifndef RF_SURROGATE_H
#define RF_SURROGATE_H

#include "tuner/problem.h"

typedef enum rf_standing {
    RF_UNTRIED,
    RF_PENDING, /* chosen, and not yet known */
    RF_MEASURED,
    RF_FAILED,
    RF_RULED_OUT /* untried, and never to be chosen */
} rf_standing;

typedef struct rf_candidate {
    rf_configuration configuration;
    rf_standing standing;
    double seconds;   /* if measured */
    double predicted; /* by the performance model; 0 for every candidate where there is none */
} rf_candidate;

/* Makes up to `*count` untried candidates pending, lists their indices in `chosen` from the most
 * promising on, and sets `*count` to how many: fewer only if no more are untried. */
rafter_status rf_surrogate_choose(rf_candidate *candidates, size_t candidate_count,
                                  uint64_t *random, size_t *chosen, size_t *count);

#endif
