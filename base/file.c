#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static rafter_status system_error(const char *path) {
    return RF_FAIL(RAFTER_ERROR_FILE, "%s: %s", path, strerror(errno));
}

static rafter_status read_stream(gzFile file, const char *path, size_t limit, rf_bytes *content) {
    enum { CHUNK = 1 << 18 };
    int got;
    do {
        RF_TRY(RF_RESERVE(*content, content->count + CHUNK + 1));
        got = gzread(file, content->items + content->count, CHUNK);
        content->count += (size_t)RF_MAX(got, 0);
        if (content->count > limit)
            return RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s: larger than the limit of %zu MB", path,
                           limit >> 20);
    } while (got > 0);
    content->items[content->count] = '\0';

    int code;
    const char *message = gzerror(file, &code); /* starts with the path */
    return code == Z_OK ? RAFTER_OK : RF_FAIL(RAFTER_ERROR_FILE, "%s", message);
}

rafter_status rf_read_file(const char *path, size_t limit, rf_bytes *content) {
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return system_error(path);
    const rafter_status status = read_stream(file, path, limit, content);
    gzclose(file);
    return status;
}

rafter_status rf_make_parents(const char *path) {
    char folder[PATH_MAX];
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return system_error(folder);
    }
    return RAFTER_OK;
}

rafter_status rf_replace_file(const char *path, const void *data, size_t bytes) {
    RF_TRY(rf_make_parents(path));
    uint64_t unique;
    if (getentropy(&unique, sizeof unique) != 0)
        return system_error(path);
    const char *slash = strrchr(path, '/');
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%.*s.rafter-%016llx", slash ? (int)(slash + 1 - path) : 0, path,
             (unsigned long long)unique);

    FILE *file = fopen(draft, "wbxe");
    if (!file)
        return system_error(path);
    const bool written =
        fwrite(data, 1, bytes, file) == bytes && fflush(file) == 0 && fsync(fileno(file)) == 0;
    if (fclose(file) == 0 && written && rename(draft, path) == 0)
        return RAFTER_OK;
    const rafter_status status = system_error(path);
    unlink(draft);
    return status;
}

bool rf_home_path(rf_home home, const char *name, char path[PATH_MAX]) {
    const bool data = home == RF_HOME_DATA;
    const char *const places[][2] = {
        {"RAFTER_HOME", data ? "" : "/cache"},
        {data ? "XDG_DATA_HOME" : "XDG_CACHE_HOME", "/rafter"},
        {"HOME", data ? "/.local/share/rafter" : "/.cache/rafter"},
    };
    for (size_t i = 0; i < RF_COUNT(places); i++) {
        const char *root = getenv(places[i][0]);
        if (root && *root)
            return snprintf(path, PATH_MAX, "%s%s/%s", root, places[i][1], name) < PATH_MAX;
    }
    return false;
}
