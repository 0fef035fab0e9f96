/* An unstructured mesh: random points in a cube, each joined to all within a radius. Its rows vary
 * in length about as those of a mesh of tetrahedra do. */
#include "bench/sparse/patterns.h"

#include "base/array.h"
#include "base/random.h"
#include "bench/check.h"
#include "bench/sparse/assemble.h"

#include <math.h>

constexpr int MEAN_NEIGHBOURS = 14;

/* In cells, which are at least a radius wide. */
typedef struct point {
    float x, y, z;
} point;

typedef struct cloud {
    int side;
    float radius;
    int32_t *cell_starts;
    point *points; /* cell by cell */
} cloud;

static int32_t cell_at(const cloud *c, int x, int y, int z) {
    return (z * c->side + y) * c->side + x;
}

static point draw_point(const cloud *c, int32_t index, int32_t *cell) {
    uint64_t state = (uint64_t)index;
    float at[3];
    for (int axis = 0; axis < 3; axis++)
        at[axis] = (float)rf_random_below(&state, (size_t)c->side * 4096) / 4096;
    *cell = cell_at(c, (int)at[0], (int)at[1], (int)at[2]);
    return (point){at[0], at[1], at[2]};
}

static cloud draw_cloud(int32_t count) {
    const double radii = cbrt(4 * M_PI / 3 * count / MEAN_NEIGHBOURS);
    cloud c = {.side = RF_MAX((int)radii, 1), .points = allocate(count, sizeof(point))};
    c.radius = (float)(c.side / radii);
    const size_t cells = (size_t)c.side * c.side * c.side;
    /* Counted two places on, so that filling the cells leaves their starts. */
    c.cell_starts = allocate(cells + 2, sizeof(int32_t));
    int32_t cell;
    for (int32_t i = 0; i < count; i++) {
        draw_point(&c, i, &cell);
        c.cell_starts[cell + 2]++;
    }
    accumulate(c.cell_starts + 1, cells);
    for (int32_t i = 0; i < count; i++) {
        const point drawn = draw_point(&c, i, &cell);
        c.points[c.cell_starts[cell + 1]++] = drawn;
    }
    return c;
}

static int list_neighbours(const void *context, int32_t row, int32_t *columns) {
    const cloud *c = context;
    const point p = c->points[row];
    const int left = RF_MAX((int)p.x - 1, 0), right = RF_MIN((int)p.x + 2, c->side);
    int count = 0;
    for (int z = RF_MAX((int)p.z - 1, 0); z < RF_MIN((int)p.z + 2, c->side); z++)
        for (int y = RF_MAX((int)p.y - 1, 0); y < RF_MIN((int)p.y + 2, c->side); y++) {
            const int32_t end = c->cell_starts[cell_at(c, right, y, z)];
            for (int32_t i = c->cell_starts[cell_at(c, left, y, z)];
                 i < end && count < LONGEST_LISTED_ROW; i++) {
                const point d = {c->points[i].x - p.x, c->points[i].y - p.y, c->points[i].z - p.z};
                columns[count] = i;
                count += d.x * d.x + d.y * d.y + d.z * d.z < c->radius * c->radius;
            }
        }
    return count;
}

/* Appends the points of a cube of cells, eighth by eighth, and returns the new end. */
static int32_t *order_by_morton(const cloud *c, int x, int y, int z, int side, int32_t *order) {
    if (x >= c->side || y >= c->side || z >= c->side)
        return order;
    if (side == 1) {
        const int32_t cell = cell_at(c, x, y, z);
        for (int32_t i = c->cell_starts[cell]; i < c->cell_starts[cell + 1]; i++)
            *order++ = i;
        return order;
    }
    const int half = side / 2;
    for (int i = 0; i < 8; i++)
        order = order_by_morton(c, x + i % 2 * half, y + i / 2 % 2 * half, z + i / 4 * half, half,
                                order);
    return order;
}

static int32_t degree(const host_matrix *m, int32_t row) {
    return m->offsets[row + 1] - m->offsets[row];
}

/* Breadth first from a corner, with each point's new neighbours by rising degree. */
static void order_by_cuthill_mckee(const host_matrix *m, int32_t *order) {
    bool *seen = allocate(m->rows, sizeof *seen);
    for (int32_t head = 0, tail = 0, root = 0; head < m->rows; head++) {
        if (head == tail) {
            while (seen[root])
                root++;
            seen[order[tail++] = root] = true;
        }
        const int32_t row = order[head], first_new = tail;
        for (int32_t entry = m->offsets[row]; entry < m->offsets[row + 1]; entry++) {
            const int32_t neighbour = m->indices[entry];
            if (seen[neighbour])
                continue;
            seen[neighbour] = true;
            int32_t place = tail++;
            for (; place > first_new && degree(m, order[place - 1]) > degree(m, neighbour); place--)
                order[place] = order[place - 1];
            order[place] = neighbour;
        }
    }
    free(seen);
}

typedef struct renumbering {
    const host_matrix *matrix;
    const int32_t *old_numbers, *new_numbers;
} renumbering;

static int list_renumbered(const void *context, int32_t row, int32_t *columns) {
    const renumbering *r = context;
    const int32_t old = r->old_numbers[row], count = degree(r->matrix, old);
    for (int32_t i = 0; i < count; i++)
        columns[i] = r->new_numbers[r->matrix->indices[r->matrix->offsets[old] + i]];
    return count;
}

static void renumber(host_matrix *matrix, const cloud *c, mesh_order order) {
    const int32_t rows = matrix->rows;
    int32_t *old_numbers = allocate(rows, sizeof(int32_t));
    int32_t *new_numbers = allocate(rows, sizeof(int32_t));
    if (order == MESH_MORTON)
        order_by_morton(c, 0, 0, 0, 1 << (int)ceil(log2(c->side)), old_numbers);
    else
        order_by_cuthill_mckee(matrix, old_numbers);
    for (int32_t i = 0; i < rows; i++)
        new_numbers[old_numbers[i]] = order == MESH_MORTON ? i : rows - 1 - i;
    for (int32_t i = 0; i < rows; i++)
        old_numbers[new_numbers[i]] = i;
    const host_matrix renumbered =
        assemble_rows(rows, list_renumbered, &(renumbering){matrix, old_numbers, new_numbers});
    free_matrix(matrix);
    *matrix = renumbered;
    free(old_numbers);
    free(new_numbers);
}

host_matrix mesh_pattern(int32_t points, mesh_order order) {
    const cloud c = draw_cloud(points);
    host_matrix matrix = assemble_rows(points, list_neighbours, &c);
    if (order != MESH_CELLS)
        renumber(&matrix, &c, order);
    free(c.cell_starts);
    free(c.points);
    return matrix;
}
