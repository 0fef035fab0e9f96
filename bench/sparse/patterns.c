#include "bench/sparse/patterns.h"

#include "base/array.h"
#include "base/random.h"
#include "bench/check.h"
#include "bench/sparse/assemble.h"
#include "bench/sparse/threads.h"

static int list_stencil(const void *context, int32_t row, int32_t *columns) {
    const stencil *s = context;
    const int side = s->side, depth = s->dimensions == 3 ? side : 1, node = row / s->unknowns;
    const int x = node % side, y = node / side % side, z = node / side / side;
    int count = 0;
    for (int k = RF_MAX(z - 1, 0); k <= RF_MIN(z + 1, depth - 1); k++)
        for (int j = RF_MAX(y - 1, 0); j <= RF_MIN(y + 1, side - 1); j++)
            for (int i = RF_MAX(x - 1, 0); i <= RF_MIN(x + 1, side - 1); i++)
                if (s->corners || (i != x) + (j != y) + (k != z) <= 1)
                    for (int unknown = 0; unknown < s->unknowns; unknown++)
                        columns[count++] = ((k * side + j) * side + i) * s->unknowns + unknown;
    return count;
}

host_matrix stencil_pattern(stencil shape) {
    const int depth = shape.dimensions == 3 ? shape.side : 1;
    host_matrix matrix =
        assemble_rows(shape.side * shape.side * depth * shape.unknowns, list_stencil, &shape);
    matrix.block = shape.unknowns;
    return matrix;
}

constexpr int SHORTEST_BANDED_ROW = 4;
constexpr int LONGEST_BANDED_ROW = 60;

typedef struct band {
    int64_t rows, width;
} band;

static int list_banded(const void *context, int32_t row, int32_t *columns) {
    const band *b = context;
    const int64_t first = RF_MAX(row - b->width / 2, 0);
    const int64_t last = RF_MIN(row + b->width / 2, b->rows - 1);
    uint64_t state = (uint64_t)row;
    const int count = SHORTEST_BANDED_ROW +
                      (int)rf_random_below(&state, LONGEST_BANDED_ROW - SHORTEST_BANDED_ROW + 1);
    columns[0] = row;
    for (int i = 1; i < count; i++)
        columns[i] = (int32_t)(first + rf_random_below(&state, last - first + 1));
    return count;
}

host_matrix banded_pattern(int32_t rows, int32_t width) {
    return assemble_rows(rows, list_banded, &(band){rows, width});
}

constexpr int EDGES_PER_VERTEX = 16;

typedef struct rmat {
    int scale;
    int32_t *ids, *sources, *targets;
} rmat;

/* Each level takes 16 random bits to choose a quadrant, with chances 0.57, 0.19, 0.19 and 0.05. */
static void draw_edges(void *context, size_t first, size_t end) {
    constexpr int A = 65536 * 57 / 100;
    constexpr int B = 65536 * 76 / 100;
    constexpr int C = 65536 * 95 / 100;
    const rmat *r = context;
    uint64_t state = first;
    for (size_t edge = first; edge < end; edge++) {
        int32_t source = 0, target = 0;
        uint64_t bits = 0;
        for (int level = 0; level < r->scale; level++) {
            bits = level % 4 ? bits >> 16 : rf_random(&state);
            const uint16_t draw = (uint16_t)bits;
            source = 2 * source + (draw >= B);
            target = 2 * target + ((draw >= A) ^ (draw >= B) ^ (draw >= C));
        }
        r->sources[edge] = source;
        r->targets[edge] = target;
    }
    /* In a loop of their own, the cache misses overlap. */
    for (size_t edge = first; edge < end; edge++) {
        r->sources[edge] = r->ids[r->sources[edge]];
        r->targets[edge] = r->ids[r->targets[edge]];
    }
}

host_matrix rmat_pattern(int scale) {
    const int32_t vertices = 1 << scale, edges = EDGES_PER_VERTEX * vertices;
    rmat r = {scale, allocate(vertices, sizeof(int32_t)), allocate(edges, sizeof(int32_t)),
              allocate(edges, sizeof(int32_t))};
    uint64_t state = (uint64_t)scale;
    for (int32_t i = 0; i < vertices; i++) {
        const size_t other = rf_random_below(&state, (size_t)i + 1);
        r.ids[i] = r.ids[other];
        r.ids[other] = i;
    }
    in_parallel(edges, ITEMS_PER_CHUNK, draw_edges, &r);
    const host_matrix matrix = assemble_entries(
        &(rafter_matrix){vertices, vertices, edges, RAFTER_COO, RAFTER_INT32,
                         .row_indices.host = r.sources, .column_indices.host = r.targets});
    free(r.ids);
    free(r.sources);
    free(r.targets);
    return matrix;
}
