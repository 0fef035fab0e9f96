/* What a matrix is like: all that the choice of its format rests on. */
#ifndef RF_SPARSE_CENSUS_H
#define RF_SPARSE_CENSUS_H

#include "cl-kernels/sparse/records.h"
#include "host/sparse/csr.h"

constexpr int RF_MAX_BLOCK = 5;
constexpr int RF_HOT_STEP = 1024;
constexpr int RF_MAX_HOT = 47 * RF_HOT_STEP;

/* Distinct values, or patterns of rows. */
typedef struct rf_repertoire {
    uint32_t count;   /* 0 if there are too many */
    rf_memory *table; /* an rf_distinct */
} rf_repertoire;

typedef struct rf_matrix_census {
    rf_row_survey survey;
    unsigned blocks; /* bit b: it is made of dense blocks of b by b */
    rf_repertoire patterns, values;
    /* Only of a large matrix whose rows reach far: */
    rf_memory *hot_columns;
    double hot_shares[RF_MAX_HOT / RF_HOT_STEP + 1]; /* of the entries, in so many steps of those */
} rf_matrix_census;

/* The first counts the rows alone, and the others add to that. */
rf_matrix_census rf_survey_rows(rf_workshop *shop, const rf_csr *matrix);
void rf_survey_structure(rf_workshop *shop, const rf_csr *matrix, rf_matrix_census *census);
void rf_survey_values(rf_workshop *shop, const rf_csr *matrix, rf_matrix_census *census);
void rf_survey_columns(rf_workshop *shop, const rf_csr *matrix, rf_matrix_census *census);

/* Gives back its memory, and keeps its figures. */
void rf_matrix_census_release(rf_workshop *shop, rf_matrix_census *census);

#endif
