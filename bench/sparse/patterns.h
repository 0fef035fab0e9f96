/* The generated matrices of matrices.h, without their values. */
#ifndef BENCH_SPARSE_PATTERNS_H
#define BENCH_SPARSE_PATTERNS_H

#include "bench/sparse/matrices.h"

typedef struct stencil {
    int dimensions; /* 2 or 3 */
    bool corners;   /* else only the neighbours along an axis */
    int side, unknowns;
} stencil;

typedef enum mesh_order { MESH_CUTHILL_MCKEE, MESH_MORTON, MESH_CELLS } mesh_order;

host_matrix stencil_pattern(stencil shape);
host_matrix banded_pattern(int32_t rows, int32_t width);
host_matrix rmat_pattern(int scale);
host_matrix mesh_pattern(int32_t points, mesh_order order);

#endif
