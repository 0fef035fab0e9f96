#include "tuner/search/candidates.h"

#include "base/hash.h"
#include "base/random.h"
#include "tuner/space.h"

#include <stdlib.h>

/* For each algorithm: combinations that are examined, and valid ones that are kept. */
constexpr int MAX_DRAWS = 1 << 20;
constexpr int MAX_KEPT = 20000;

static size_t *slot_for(const rf_candidates *candidates, const rf_configuration *configuration) {
    const size_t bytes = configuration->algorithm->parameter_count * sizeof(int);
    size_t at = (size_t)(rf_hash(0, configuration->values, bytes) >> 16);
    for (;; at++) {
        size_t *slot = &candidates->slots[at % candidates->slot_count];
        if (!*slot ||
            rf_same_configuration(&candidates->all.items[*slot - 1].configuration, configuration))
            return slot;
    }
}

static rafter_status make_room(rf_candidates *candidates) {
    if (2 * candidates->all.count < candidates->slot_count)
        return RAFTER_OK;
    const size_t count = 4 * candidates->all.count + 64;
    size_t *slots = calloc(count, sizeof *slots);
    if (!slots)
        return RF_OUT_OF_MEMORY();
    free(candidates->slots);
    candidates->slots = slots;
    candidates->slot_count = count;
    for (size_t i = 0; i < candidates->all.count; i++)
        *slot_for(candidates, &candidates->all.items[i].configuration) = i + 1;
    return RAFTER_OK;
}

rafter_status rf_candidates_add(rf_candidates *candidates, const rf_configuration *configuration,
                                size_t *index) {
    RF_TRY(make_room(candidates));
    size_t *slot = slot_for(candidates, configuration);
    if (!*slot) {
        RF_TRY(RF_APPEND(candidates->all, (rf_candidate){.configuration = *configuration}));
        *slot = candidates->all.count;
    }
    *index = *slot - 1;
    return RAFTER_OK;
}

static bool is_valid(const rf_candidates *candidates, const rf_configuration *configuration) {
    return !rf_objection(candidates->problem, configuration);
}

bool rf_candidates_admit(const rf_candidates *candidates, const rf_configuration *configuration) {
    rf_configuration fixed = *configuration;
    return rf_apply_settings(candidates->problem, candidates->fixed, &fixed) == RAFTER_OK &&
           rf_same_configuration(&fixed, configuration);
}

rafter_status rf_candidates_add_neighbours(rf_candidates *candidates, size_t index) {
    const rf_configuration centre = candidates->all.items[index].configuration;
    for (size_t p = 0; p < centre.algorithm->parameter_count; p++) {
        const rf_parameter *parameter = &centre.algorithm->parameters[p];
        rf_configuration neighbour = centre;
        for (size_t v = 0; v < parameter->count && !rf_is_set(candidates->fixed, parameter->name);
             v++) {
            neighbour.values[p] = parameter->values[v];
            if (is_valid(candidates, &neighbour))
                RF_TRY(rf_candidates_add(candidates, &neighbour, &index));
        }
    }
    return RAFTER_OK;
}

/* Goes through the combinations of the free parameters if they are few enough, in an order that is
 * scattered, so that stopping early leaves a fair sample. Else it draws them at random. */
static rafter_status add_algorithm(rf_candidates *candidates, rf_configuration next,
                                   uint64_t *random) {
    const uint64_t scatter = 1000000007; /* a prime, and larger than any count that it divides */
    const rf_algorithm *algorithm = next.algorithm;
    bool is_free[RF_MAX_PARAMETERS];
    uint64_t combinations = 1;
    for (size_t p = 0; p < algorithm->parameter_count; p++) {
        is_free[p] = !rf_is_set(candidates->fixed, algorithm->parameters[p].name);
        combinations =
            RF_MIN(combinations * (is_free[p] ? algorithm->parameters[p].count : 1), MAX_DRAWS + 1);
    }
    const size_t most = candidates->all.count + MAX_KEPT;
    uint64_t draw = 0;
    for (; draw < RF_MIN(combinations, MAX_DRAWS) && candidates->all.count < most; draw++) {
        uint64_t digits = draw * scatter % combinations;
        for (size_t p = 0; p < algorithm->parameter_count; p++) {
            const rf_parameter *parameter = &algorithm->parameters[p];
            if (!is_free[p])
                continue;
            next.values[p] =
                parameter->values[(combinations > MAX_DRAWS ? rf_random(random) : digits) %
                                  parameter->count];
            digits /= parameter->count;
        }
        size_t index;
        if (is_valid(candidates, &next))
            RF_TRY(rf_candidates_add(candidates, &next, &index));
    }
    candidates->complete &= draw == combinations;
    return RAFTER_OK;
}

rafter_status rf_candidates_make(rf_candidates *candidates, const rf_problem *problem,
                                 const char *fixed, const rf_configuration *start,
                                 uint64_t *random) {
    *candidates = (rf_candidates){.problem = problem, .fixed = fixed, .complete = true};
    RF_TRY(add_algorithm(candidates, *start, random));
    for (size_t i = 0; i < problem->operation->algorithm_count; i++) {
        const rf_algorithm *algorithm = problem->operation->algorithms[i];
        if (algorithm == start->algorithm || !rf_suits(problem, algorithm))
            continue;
        rf_configuration other = rf_estimate(problem, algorithm);
        if (rf_apply_settings(problem, fixed, &other) == RAFTER_OK && other.algorithm == algorithm)
            RF_TRY(add_algorithm(candidates, other, random));
    }
    return RAFTER_OK;
}

void rf_candidates_release(rf_candidates *candidates) {
    free(candidates->all.items);
    free(candidates->slots);
}
