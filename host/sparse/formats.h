/* Ranking a matrix's formats, and advising on the matrix itself. */
#ifndef RF_SPARSE_FORMATS_H
#define RF_SPARSE_FORMATS_H

#include "host/sparse/job.h"

/* Fills in the formats and the advice. The model is scaled to the explanation's own run. */
rafter_status rf_rank_formats(const rf_problem *problem, rafter_spmv_explanation *explanation);

#endif
