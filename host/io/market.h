/* The grammar of Matrix Market files. */
#ifndef RF_MARKET_H
#define RF_MARKET_H

#include "host/io/dense.h"

typedef struct rf_market {
    rafter_shape shape; /* a vector has one dimension */
    bool is_array, is_pattern;
    int mirror;      /* the factor for the half that is left out: 1, -1, or 0 where none is */
    int64_t entries; /* the lines that follow */
} rf_market;

rafter_status rf_market_read_header(rf_lines *lines, rf_market *header);

/* The rest of a coordinate file, or of an array file. The caller releases what they fill, on
 * failure too. */
rafter_status rf_market_read_entries(rf_lines *lines, const rf_market *header,
                                     rafter_arithmetic type, rf_table *entries);
rafter_status rf_market_read_array(rf_lines *lines, const rf_market *header, rafter_dense *dense);

#endif
