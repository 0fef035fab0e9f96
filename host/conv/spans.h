/* The layout of cl-kernels/conv/spans.cl. */
#ifndef RF_CONV_SPANS_H
#define RF_CONV_SPANS_H

#include "host/conv/job.h"

typedef struct rf_spans {
    int strips, strip_width; /* the latter in outputs */
    int margin;              /* the places before a row's first input */
    int pitch, sheet_rows, slot_columns;
    size_t span;          /* of a tile */
    size_t slots, places; /* of all sheets */
} rf_spans;

/* Rows start at multiples of `pack`. Without `is_compact`, idle slots fill the gaps between rows,
 * so that neighbouring slots have neighbouring inputs. */
rf_spans rf_spans_of(const rf_layer *layer, int tile_slots, int pack, bool is_compact);

/* Of a tap's input from the corner, in places. */
size_t rf_tap_distance(const rf_layer *layer, const rf_spans *spans, int tap);

#endif
