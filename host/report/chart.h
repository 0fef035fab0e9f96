/* The roofline as a picture. */
#ifndef RF_CHART_H
#define RF_CHART_H

#include <rafter/roofline.h>

/* Writes an SVG file, unless `path` is null. `kernel`, if not null, is marked in it. */
rafter_status save_roofline(const char *path, const char *device, const rafter_roofline *roofline,
                            const rafter_explanation *kernel);

#endif
