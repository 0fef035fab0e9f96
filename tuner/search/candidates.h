/* The configurations that a search chooses among: all valid ones or, of a vast space, a sample that
 * grows around the good ones. */
#ifndef RF_CANDIDATES_H
#define RF_CANDIDATES_H

#include "tuner/search/surrogate.h"

typedef struct rf_candidates {
    const rf_problem *problem;
    const char *fixed;
    RF_ARRAY(rf_candidate) all;
    bool complete; /* every valid configuration is there */
    size_t *slots; /* a hash table of indices + 1 */
    size_t slot_count;
} rf_candidates;

/* Those of the algorithms that suit the problem, and of `start`'s, that keep the fixed settings.
 * The caller releases them, on failure too. */
rafter_status rf_candidates_make(rf_candidates *candidates, const rf_problem *problem,
                                 const char *fixed, const rf_configuration *start,
                                 uint64_t *random);
void rf_candidates_release(rf_candidates *candidates);

/* Whether the configuration is valid and keeps the fixed settings. */
bool rf_candidates_admit(const rf_candidates *candidates, const rf_configuration *configuration);

/* Finds the configuration, or adds it. */
rafter_status rf_candidates_add(rf_candidates *candidates, const rf_configuration *configuration,
                                size_t *index);

/* Adds those that differ from a candidate in one parameter. */
rafter_status rf_candidates_add_neighbours(rf_candidates *candidates, size_t index);

#endif
