/* YUV4MPEG2 video, of which only the luma is used. */
#ifndef RF_Y4M_H
#define RF_Y4M_H

#include "host/cli/photo/photo.h"

/* Starts zeroed but for `stream`, and ends with close_y4m. */
typedef struct y4m {
    FILE *stream;
    int width, height; /* 0 until the header is read */
    int bits;
    bool full_range;
    size_t chroma_bytes; /* with alpha, in each frame */
    size_t frames;       /* read so far */
    unsigned char *scratch;
} y4m;

/* Gives full-range 8-bit grey. At the stream's end it succeeds, and leaves frame->pix null. */
rafter_status read_y4m_frame(y4m *video, photo *frame);
void close_y4m(y4m *video);

#endif
