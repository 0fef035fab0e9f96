/* The layout of cl-kernels/conv/spans.cl. */
#ifndef RF_CONV_SPANS_H
#define RF_CONV_SPANS_H

#include "host/conv/job.h"

typedef struct rf_spans {
    int strips, strip_width; /* the latter in outputs */
    int margin;              /* the places before a row's first input */
    int pitch, sheet_rows, slot_rows, slot_columns;
    size_t span;          /* of a tile */
    size_t slots, places; /* of all sheets */
} rf_spans;

/* Idle slots can fill the gaps between rows, and between sheets too, so that neighbouring slots
 * have neighbouring inputs. The latter needs a stride of 1. */
typedef enum rf_slot_filling { RF_NO_IDLE_SLOTS, RF_WHOLE_ROWS, RF_WHOLE_SHEETS } rf_slot_filling;

/* Rows start at multiples of `pack`. */
rf_spans rf_spans_of(const rf_layer *layer, int tile_slots, int pack, rf_slot_filling filling);

/* The most inputs, up to 4, that come in aligned runs. */
int rf_widest_pack(const rf_layer *layer);

/* Of a tap's input from the corner, in places. */
size_t rf_tap_distance(const rf_layer *layer, const rf_spans *spans, int tap);

#endif
