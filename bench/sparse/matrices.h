/* The benchmarks' matrices, by name. Any failure ends the program.
 *
 *   5-point:SIDE, 9-point:SIDE    stencils on a square
 *   7-point:SIDE, 27-point:SIDE   stencils on a cube
 *   fem:SIDE[:UNKNOWNS]           27-point nodes of 3 unknowns each
 *   rmat:SCALE                    R-MAT: 16 drawn edges to a vertex, ids shuffled, repeats merged
 *   banded:ROWS[:WIDTH]           4 to 60 random columns to a row, in a band that is 4,000 wide
 *   mesh:POINTS[:morton|:cells]   random points in a cube, joined to those near by: 15 to a row, in
 *                                 reverse Cuthill-McKee order
 *   PATH.smtx[.gz]                a pattern of the Deep Learning Matrix Collection
 *   any other path                a Matrix Market file, with its own values
 *
 * Values are random in [-1, 1), and the same on every machine. With ":few" after a generated
 * matrix's name there are at most 16, and each diagonal has one: a stencil's constant coefficients.
 */
#ifndef BENCH_SPARSE_MATRICES_H
#define BENCH_SPARSE_MATRICES_H

#include <rafter/matrix.h>

/* CSR, with each row's columns rising. */
typedef struct host_matrix {
    char name[RAFTER_NAME_SIZE]; /* of a file, without its folder and endings */
    int32_t rows, columns, entries;
    int32_t block; /* it is made of full, aligned blocks of this side; 1 if none are known */
    int32_t *offsets, *indices;
    double *f64;
    float *f32; /* the same values, rounded */
} host_matrix;

host_matrix load_matrix(const char *name);
void free_matrix(host_matrix *matrix);

/* The names in a set, up to a null; null if there is no such set. Nothing is tuned on "held" and
 * "held-few", which stand beside "large" and "few". */
const char *const *matrix_set(const char *name);

/* With the host's arrays, which stay the matrix's. */
rafter_matrix describe_matrix(const host_matrix *matrix, rafter_arithmetic type);

static inline size_t value_bytes(rafter_arithmetic type) {
    return type == RAFTER_F64 ? sizeof(double) : sizeof(float);
}

/* The one at `index` in an endless random sequence, in [-1, 1). */
double random_value(uint64_t seed, uint64_t index);

#endif
