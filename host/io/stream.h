/* A plain or gzipped file, or a pipe, that is read once from its start. */
#ifndef RF_STREAM_H
#define RF_STREAM_H

#include "base/error.h"

#include <stdint.h>
#include <zlib.h>

typedef struct rf_stream {
    const char *path;
    gzFile file;
    int first_byte;       /* -1 if there is none */
    int64_t stored_bytes; /* 0 for a pipe */
    int64_t most_bytes;   /* that it can hold: INT64_MAX for a pipe */
} rf_stream;

rafter_status rf_stream_open(const char *path, rf_stream *stream);
void rf_stream_close(rf_stream *stream);

/* Gives fewer than `wanted`, which is at most 1 GB, only at the end. */
rafter_status rf_stream_read(rf_stream *stream, void *bytes, size_t wanted, size_t *got);

#endif
