/* The cascade as the tables that classifier.cl reads, all in one buffer. */
#ifndef RF_MODEL_H
#define RF_MODEL_H

#include "host/cascade/layout.h"
#include "host/cascade/scores.h"

/* Offsets in bytes. */
typedef struct rf_model_map {
    size_t stages, roots, links, gains, tests;
    size_t quads[2], thirds[2]; /* by step - 1 */
    size_t bytes;
} rf_model_map;

rf_model_map rf_map_model(const rafter_cascade *cascade, const rf_layout *layout);

/* `tables` has room for the map's bytes. */
void rf_pack_model(const rafter_cascade *cascade, const rf_scores *scores, const rf_layout *layout,
                   unsigned char *tables);

#endif
