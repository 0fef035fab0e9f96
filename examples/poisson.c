#include "poisson.h"

#include "reals.h"

#include <stdlib.h>

typedef struct builder {
    int side;
    rafter_arithmetic type;
    poisson_conductance *conductance;
    int32_t *columns;
    void *values;
    int32_t entries;
} builder;

static void append(builder *cube, int column, double value) {
    cube->columns[cube->entries] = column;
    set_real(cube->values, cube->type, (size_t)cube->entries++, value);
}

/* A link is named by its axis and the point above it. */
static double link_below(const builder *cube, int point, int axis) {
    return cube->conductance ? cube->conductance(3 * (uint64_t)point + (uint64_t)axis) : 1;
}

static void append_row(builder *cube, int point) {
    const int side = cube->side;
    const int strides[3] = {1, side, side * side};
    double below[3];
    double above[3];
    double diagonal = 0;
    for (int axis = 0; axis < 3; axis++) {
        below[axis] = link_below(cube, point, axis);
        above[axis] = link_below(cube, point + strides[axis], axis);
        diagonal += below[axis] + above[axis];
    }
    for (int axis = 2; axis >= 0; axis--)
        if (point / strides[axis] % side > 0)
            append(cube, point - strides[axis], -below[axis]);
    append(cube, point, diagonal);
    for (int axis = 0; axis < 3; axis++)
        if (point / strides[axis] % side < side - 1)
            append(cube, point + strides[axis], -above[axis]);
}

bool poisson_create(int side, rafter_arithmetic type, poisson_conductance *conductance,
                    rafter_matrix *matrix) {
    const int points = side * side * side;
    int32_t *offsets = calloc((size_t)points + 1, sizeof *offsets);
    builder cube = {side, type, conductance,
                    .columns = malloc(7 * (size_t)points * sizeof(int32_t)),
                    .values = malloc(7 * (size_t)points * real_bytes(type))};
    const bool allocated = offsets && cube.columns && cube.values;
    for (int point = 0; allocated && point < points; point++) {
        append_row(&cube, point);
        offsets[point + 1] = cube.entries;
    }
    *matrix = (rafter_matrix){.rows = points,
                              .columns = points,
                              .entries = cube.entries,
                              .format = RAFTER_CSR,
                              .index_type = RAFTER_INT32,
                              .value_type = type,
                              .row_indices.host = offsets,
                              .column_indices.host = cube.columns,
                              .values.host = cube.values};
    return allocated;
}

void poisson_destroy(rafter_matrix *matrix) {
    free((void *)matrix->row_indices.host);
    free((void *)matrix->column_indices.host);
    free((void *)matrix->values.host);
}
