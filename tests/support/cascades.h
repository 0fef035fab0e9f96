/* Cascade files for tests. Each function gives a path, which lasts until it is called again. */
#ifndef TEST_CASCADES_H
#define TEST_CASCADES_H

#include <rafter/cascade.h>

constexpr int STOCK_CASCADES = 22;

extern const char *const stock_names[STOCK_CASCADES];

const char *installed_cascade(const char *name);

/* An installed cascade with only its first stages. */
const char *cut_cascade(const char *name, int stages);

typedef struct cascade_recipe {
    rafter_size window;
    int stages;
    int most_nodes; /* in a tree */
    bool lbp, tilted, fractional_weights, old_format;
} cascade_recipe;

/* Random features, of whose windows each stage passes about half. */
const char *random_cascade(cascade_recipe recipe);

#endif
