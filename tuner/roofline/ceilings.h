/* The roofline as users see it: roofs, and two chains of ceilings under each. */
#ifndef RF_CEILINGS_H
#define RF_CEILINGS_H

#include "tuner/roofline/roofline.h"

/* The ceiling that a figure measures. */
rafter_ceiling rf_ceiling(const rf_roofline *roofline, rf_figure figure);

/* `figures`, if not null, gets the figure of each ceiling. */
void rf_roofline_publish(const rf_roofline *roofline, rafter_roofline *published,
                         rf_figure figures[RAFTER_CEILING_COUNT]);

#endif
