#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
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
    constexpr int CHUNK = 1 << 18;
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

rafter_status rf_read_text(const char *path, size_t limit, rf_bytes *content) {
    RF_TRY(rf_read_file(path, limit, content));
    if (strlen(content->items) < content->count)
        return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: not UTF-8 text", path);
    if (strncmp(content->items, "\xef\xbb\xbf", 3) == 0)
        memmove(content->items, content->items + 3, (content->count -= 3) + 1);
    return RAFTER_OK;
}

int rf_folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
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

rafter_status rf_check_writable(const char *path) {
    if (!*path)
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "an output file needs a name");
    RF_TRY(rf_make_parents(path));
    struct stat file;
    if (stat(path, &file) == 0 && !S_ISREG(file.st_mode))
        return RF_FAIL(RAFTER_ERROR_FILE, "%s: not a regular file", path);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", path);
    return access(dirname(folder), W_OK) == 0 ? RAFTER_OK : system_error(path);
}

rafter_status rf_protect_input(const char *output, const char *input) {
    struct stat a;
    struct stat b;
    if (output && input &&
        (strcmp(output, input) == 0 || (stat(output, &a) == 0 && stat(input, &b) == 0 &&
                                        a.st_dev == b.st_dev && a.st_ino == b.st_ino)))
        return RF_FAIL(RAFTER_ERROR_ARGUMENT, "writing %s would replace %s, which is read", output,
                       input);
    return RAFTER_OK;
}

rafter_status rf_check_output(const char *path) {
    char database[PATH_MAX];
    RF_TRY(rf_protect_input(
        path, rf_home_path(RF_HOME_DATA, RF_DATABASE_NAME, database) ? database : nullptr));
    return rf_check_writable(path);
}

rafter_status rf_replace_file(const char *path, const void *data, size_t bytes) {
    RF_TRY(rf_make_parents(path));
    uint64_t unique;
    if (getentropy(&unique, sizeof unique) != 0)
        return system_error(path);
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%.*s.rafter-%016llx", rf_folder_length(path), path,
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

rafter_status rf_draft_open(rf_draft *draft) {
    draft->out = open_memstream(&draft->text, &draft->length);
    return draft->out ? RAFTER_OK : RF_OUT_OF_MEMORY();
}

rafter_status rf_draft_close(rf_draft *draft) {
    const bool failed = ferror(draft->out);
    if (fclose(draft->out) == 0 && !failed)
        return RAFTER_OK;
    free(draft->text);
    draft->text = nullptr;
    return RF_OUT_OF_MEMORY();
}

rafter_status rf_draft_publish(rf_draft *draft, const char *path) {
    RF_TRY(rf_draft_close(draft));
    char target[PATH_MAX];
    rafter_status status = rf_check_output(path);
    if (!status)
        status =
            rf_replace_file(realpath(path, target) ? target : path, draft->text, draft->length);
    free(draft->text);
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
