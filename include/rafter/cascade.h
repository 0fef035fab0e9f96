/* Trained cascades, in OpenCV's file formats. */
#ifndef RAFTER_CASCADE_H
#define RAFTER_CASCADE_H

#include <rafter/status.h>
#include <stddef.h>

typedef struct rafter_cascade rafter_cascade;

typedef struct rafter_size {
    int width, height;
} rafter_size;

/* Loads a Haar or LBP cascade from new or old XML, plain or gzipped. Where no file has that path,
 * it is the short name of an installed cascade, such as "frontalface_default". */
RAFTER_API rafter_status rafter_cascade_load(const char *file_or_name, rafter_cascade **cascade);

/* From plain XML in memory. */
RAFTER_API rafter_status rafter_cascade_parse(const char *xml, size_t bytes,
                                              rafter_cascade **cascade);

/* XML that parses to the same cascade, as in another process. It lasts as long as the cascade. */
RAFTER_API const char *rafter_cascade_xml(const rafter_cascade *cascade, size_t *bytes);

RAFTER_API void rafter_cascade_destroy(rafter_cascade *cascade);

/* The window that it was trained on: the smallest box that it can find. */
RAFTER_API rafter_size rafter_cascade_window(const rafter_cascade *cascade);

RAFTER_API size_t rafter_cascade_stage_count(const rafter_cascade *cascade);

#endif
