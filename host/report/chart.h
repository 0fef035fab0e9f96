/* The roofline as a picture. */
#ifndef RF_CHART_H
#define RF_CHART_H

#include <rafter/roofline.h>
#include <stdio.h>

/* Writes SVG. `kernel`, if not NULL, is marked in it. */
void draw_roofline(FILE *out, const char *device, const rafter_roofline *roofline,
                   const rafter_explanation *kernel);

#endif
