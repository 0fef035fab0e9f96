/* --draw: a copy of each photo with its boxes, in a folder that mirrors the inputs. */
#ifndef RF_DRAW_H
#define RF_DRAW_H

#include "host/cli/inputs.h"
#include "host/cli/photo/photo.h"

/* Draws on the photo and writes it. Of the files that exist, it replaces only its own earlier
 * drawings, and never an input. `frame` counts a video's frames. */
rafter_status draw_boxes(const char *folder, const input_list *inputs, const input *source,
                         size_t frame, photo *picture, rafter_boxes boxes);

#endif
