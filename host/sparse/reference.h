/* The product that trials are checked against, worked out on the host.
 *
 * Its x is a column times a row, both random and so short of digits that x is exact. So the
 * reference takes as long for many vectors as for one, and still tells all rows and columns apart.
 */
#ifndef RF_SPARSE_REFERENCE_H
#define RF_SPARSE_REFERENCE_H

#include <rafter/matrix.h>

typedef struct rf_reference_row {
    double sum, magnitude; /* of its terms with the column */
} rf_reference_row;

/* Of CSR in the host's memory, with 32-bit indices. */
void rf_reference_product(const rafter_matrix *matrix, rf_reference_row *rows);

void rf_write_reference_x(const rafter_matrix *matrix, size_t vectors, void *x);

/* Fails unless the first `count` rows of y are `factor` times the product, within `slack` times
 * the promised error. */
rafter_status rf_compare_to_reference(const rf_reference_row *rows, size_t count, size_t vectors,
                                      rafter_arithmetic type, const void *y, double factor,
                                      double slack);

#endif
