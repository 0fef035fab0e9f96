/* The roofline as a picture. */
#ifndef RF_CHART_H
#define RF_CHART_H

#include <rafter/roofline.h>
#include <stdio.h>

/* By rafter_arithmetic. */
extern const char *const arithmetic_names[3];
extern const char *const rate_units[3];

/* Writes SVG. `kernel`, if not NULL, is marked in it. */
void draw_roofline(FILE *out, const char *device, const rafter_roofline *roofline,
                   const rafter_explanation *kernel);

#endif
