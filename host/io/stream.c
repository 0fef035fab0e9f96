#include "host/io/stream.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

constexpr int BUFFER_BYTES = 1 << 15;
constexpr int BEST_DEFLATE_RATIO = 1032;

static rafter_status check(rf_stream *stream) {
    int code;
    const char *message = gzerror(stream->file, &code); /* starts with the path */
    if (code == Z_OK)
        return RAFTER_OK;
    if (code == Z_MEM_ERROR)
        return RF_OUT_OF_MEMORY();
    return code == Z_ERRNO ? RF_FAIL(RAFTER_ERROR_FILE, "%s", message)
                           : RF_FAIL(RAFTER_ERROR_FORMAT, "%s, in its gzip data", message);
}

rafter_status rf_stream_open(const char *path, rf_stream *stream) {
    *stream = (rf_stream){.path = path, .file = gzopen(path, "rbe"), .most_bytes = INT64_MAX};
    if (!stream->file)
        return RF_FAIL(RAFTER_ERROR_FILE, "%s: %s", path, strerror(errno));
    gzbuffer(stream->file, BUFFER_BYTES);
    stream->first_byte = gzgetc(stream->file);
    const rafter_status status = check(stream);
    if (status) {
        rf_stream_close(stream);
        return status;
    }
    gzungetc(stream->first_byte, stream->file);
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_size < INT64_MAX / BEST_DEFLATE_RATIO) {
        stream->stored_bytes = file.st_size;
        stream->most_bytes = file.st_size * (gzdirect(stream->file) ? 1 : BEST_DEFLATE_RATIO);
    }
    return RAFTER_OK;
}

void rf_stream_close(rf_stream *stream) {
    gzclose(stream->file);
    stream->file = nullptr;
}

rafter_status rf_stream_read(rf_stream *stream, void *bytes, size_t wanted, size_t *got) {
    const int count = gzread(stream->file, bytes, (unsigned)wanted);
    *got = count > 0 ? (size_t)count : 0;
    return check(stream);
}
