/* A cascade in memory, whichever format it came from. */
#ifndef RF_CASCADE_H
#define RF_CASCADE_H

#include "base/file.h"

#include <limits.h>
#include <rafter/cascade.h>
#include <stdint.h>

constexpr int RF_MIN_WINDOW_SIDE = 3;
constexpr int RF_MAX_WINDOW_SIDE = 1024;
/* soon after, squares overflow 32 bits, in OpenCV too */
constexpr int RF_MAX_WINDOW_PIXELS = 1 << 16;
constexpr int RF_MAX_STAGE_NODES = 1 << 14;
constexpr int RF_MAX_NODES = 1 << 18;

typedef struct rf_point {
    int x, y;
} rf_point;

typedef struct rf_rectangle {
    int x, y, width, height;
    float weight;
} rf_rectangle;

/* Haar: weighted rectangles, the unused ones zeroed. LBP: the first is a 3x3 grid's first cell. */
typedef struct rf_feature {
    rf_rectangle rectangles[3];
    bool tilted;
} rf_feature;

enum { RF_LEFT, RF_RIGHT };

typedef struct rf_node {
    rf_feature feature;
    float threshold; /* Haar: smaller values go left */
    uint32_t set[8]; /* LBP: a bit for each code that goes left */
    int child[2];    /* a later node of the same tree, or 0 for: */
    float leaf[2];
} rf_node;

typedef struct rf_tree {
    size_t first_node, node_count;
} rf_tree;

typedef struct rf_stage {
    size_t first_tree, tree_count;
    size_t first_node, node_count;
    float threshold; /* with OpenCV's epsilon already taken off */
} rf_stage;

struct rafter_cascade {
    rafter_size window;
    bool is_lbp, has_trees, has_tilted;
    RF_ARRAY(rf_stage) stages;
    RF_ARRAY(rf_tree) trees;
    RF_ARRAY(rf_node) nodes;
    rf_bytes xml;
};

/* The path of a file, or of an installed cascade with that short name. */
rafter_status rf_cascade_find(const char *file_or_name, char path[PATH_MAX]);

/* Fills a cascade from its `xml`. It is otherwise zeroed, and the caller destroys it, on failure
 * too. */
rafter_status rf_cascade_read(const char *path, rafter_cascade *cascade);

/* The rectangle's sum is the integral at corners 0 and 3, less that at corners 1 and 2. */
void rf_corners(const rf_rectangle *rectangle, bool tilted, rf_point corners[4]);

/* How many leading stages have no more than `nodes` nodes between them. */
size_t rf_stages_within(const rafter_cascade *cascade, size_t nodes);

/* Whether a Haar window varies enough to be classified; `spread` is area² times its variance. */
bool rf_is_textured(const rafter_cascade *cascade, int64_t spread);

float rf_normaliser(int64_t spread);

#endif
