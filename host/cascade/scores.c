#include "host/cascade/scores.h"

#include <math.h>
#include <stdlib.h>

/* A leaf that falls between fixed-point values is rounded, if they are at most 2^-40 apart. */
constexpr int LEAST_INEXACT_EXPONENT = 40;

static rf_score split(const rf_scores *scores, int64_t value) {
    const uint64_t bits = (uint64_t)value;
    return (rf_score){(uint32_t)(bits >> scores->low_bits),
                      (uint32_t)(bits & ((1ULL << scores->low_bits) - 1))};
}

static double largest_sum(const rafter_cascade *cascade, const rf_stage *stage) {
    double sum = 0;
    for (size_t t = 0; t < stage->tree_count; t++) {
        const rf_tree *tree = &cascade->trees.items[stage->first_tree + t];
        float largest = 0;
        for (size_t i = 0; i < 2 * tree->node_count; i++)
            largest =
                fmaxf(largest, fabsf(cascade->nodes.items[tree->first_node + i / 2].leaf[i % 2]));
        sum += largest;
    }
    return sum;
}

/* The leaf that a branch leads to if every node below it goes right. */
static int64_t default_leaf(const rf_node *tree, int node, int side, int exponent) {
    for (; tree[node].child[side] != 0; side = RF_RIGHT)
        node = tree[node].child[side];
    return llrint(ldexp(tree[node].leaf[side], exponent));
}

static rafter_status check_leaves(const rafter_cascade *cascade, size_t index, int exponent) {
    const rf_stage *stage = &cascade->stages.items[index];
    for (size_t i = 0; exponent < LEAST_INEXACT_EXPONENT && i < 2 * stage->node_count; i++) {
        const double leaf =
            ldexp(cascade->nodes.items[stage->first_node + i / 2].leaf[i % 2], exponent);
        if (leaf != rint(leaf))
            return RF_FAIL(RAFTER_ERROR_FORMAT,
                           "the leaves of stage %zu differ too much in size to be summed exactly",
                           index);
    }
    return RAFTER_OK;
}

static rafter_status scale_stage(const rafter_cascade *cascade, size_t index, rf_scores *scores) {
    const rf_stage *stage = &cascade->stages.items[index];
    const double largest = largest_sum(cascade, stage);
    /* A threshold that no sum reaches would only waste bits. */
    const double beyond = largest > 0 ? 1.5 * largest : 1;
    const double threshold = fmax(-beyond, fmin(stage->threshold, beyond));
    int magnitude;
    frexp((largest + fabs(threshold)) * 1.001, &magnitude);

    rf_stage_scale *scale = &scores->stages[index];
    const int exponent = 31 + scores->low_bits - magnitude;
    scale->unit = ldexp(1, -exponent);
    scale->threshold = (int64_t)ceil(ldexp(threshold, exponent));
    int64_t start = -scale->threshold;
    for (size_t t = 0; t < stage->tree_count; t++) {
        const rf_tree *tree = &cascade->trees.items[stage->first_tree + t];
        const rf_node *nodes = cascade->nodes.items + tree->first_node;
        start += default_leaf(nodes, 0, RF_RIGHT, exponent);
        for (int i = 0; i < (int)tree->node_count; i++)
            scores->gains[tree->first_node + (size_t)i] =
                split(scores, default_leaf(nodes, i, RF_LEFT, exponent) -
                                  default_leaf(nodes, i, RF_RIGHT, exponent));
    }
    scale->start = split(scores, start);
    return check_leaves(cascade, index, exponent);
}

rafter_status rf_scores_make(const rafter_cascade *cascade, rf_scores *scores) {
    *scores = (rf_scores){.low_bits = 30,
                          .stages = calloc(cascade->stages.count, sizeof *scores->stages),
                          .gains = calloc(cascade->nodes.count, sizeof *scores->gains)};
    if (!scores->stages || !scores->gains)
        return RF_OUT_OF_MEMORY();
    /* The low parts of a start and of all gains must add up within 32 bits. */
    for (size_t i = 0; i < cascade->stages.count; i++)
        while ((cascade->stages.items[i].node_count + 1ULL) << scores->low_bits > 1ULL << 32)
            scores->low_bits--;
    for (size_t i = 0; i < cascade->stages.count; i++)
        RF_TRY(scale_stage(cascade, i, scores));
    return RAFTER_OK;
}

void rf_scores_release(rf_scores *scores) {
    free(scores->stages);
    free(scores->gains);
}
