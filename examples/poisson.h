/* Poisson's equation on a cube whose surface is held at zero: a 7-point stencil. */
#ifndef EXAMPLES_POISSON_H
#define EXAMPLES_POISSON_H

#include <rafter/rafter.h>

constexpr int POISSON_MAX_SIDE = 650; /* for RAFTER_MAX_MATRIX_SIZE entries */

/* A positive number for each link between two points. It is asked twice, and must agree. */
typedef double poisson_conductance(uint64_t link);

/* CSR with 32-bit indices, on the host. With no `conductance`, all are 1. False if memory runs out.
 * Destroy it in either case. */
bool poisson_create(int side, rafter_arithmetic type, poisson_conductance *conductance,
                    rafter_matrix *matrix);
void poisson_destroy(rafter_matrix *matrix);

#endif
