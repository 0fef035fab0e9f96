/* Sparse matrices of every structure that a format cares about. They follow seed_random. */
#ifndef TEST_MATRICES_H
#define TEST_MATRICES_H

#include "tests/support/fixtures.h"

typedef struct matrix_entry {
    int row, column;
    double value;
} matrix_entry;

/* The makers give entries row by row, with random values. */
typedef struct test_matrix {
    int rows, columns;
    RF_ARRAY(matrix_entry) entries;
} test_matrix;

void free_matrix(test_matrix *matrix);

/* From -1 to 1, with all the bits of a double. */
double random_real(void);

void add_entry(test_matrix *matrix, int row, int column);

/* Here and in the next, a row's columns are in no order, and may repeat. */
test_matrix random_matrix(int rows, int columns, int shortest, int longest);

/* Lengths fall from `longest` as a power law, a third of the rows are empty, and the first columns
 * are read most. */
test_matrix skewed_matrix(int rows, int columns, int longest);

/* The five-point stencil of a grid. */
test_matrix stencil_matrix(int width, int height);

/* Runs of rows lie within `reach` columns, whose first and last each row reads. Every third run
 * spans all columns. */
test_matrix far_matrix(int rows, int columns, int reach);

/* These change a matrix. The first makes a dense block of each entry, which come row by row. */
void make_blocks(test_matrix *matrix, int side);
void shuffle_entries(test_matrix *matrix);

/* New values: so many distinct ones, also in f32; or with 0, any. */
void draw_values(test_matrix *matrix, int distinct);

#endif
