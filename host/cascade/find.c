/* Short names: "frontalface_alt" for haarcascades/haarcascade_frontalface_alt.xml. */
#include "host/cascade/cascade.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* Adds the files that match `pattern` in each folder of a colon-separated list. */
static void collect(const char *folders, const char *pattern, glob_t *found) {
    for (const char *folder = folders; folder && *folder; folder += *folder == ':') {
        const int length = (int)strcspn(folder, ":");
        char full[PATH_MAX];
        snprintf(full, sizeof full, "%.*s/%s", length, folder, pattern);
        if (length > 0)
            glob(full, found->gl_pathc ? GLOB_APPEND : 0, nullptr, found);
        folder += length;
    }
}

static bool spells(const char *name, const char *file_name) {
    const size_t length = strlen(name);
    return strncasecmp(name, file_name, length) == 0 &&
           (file_name[length] == '\0' || strcmp(file_name + length, ".xml") == 0);
}

static const char *without(const char *prefix, const char *text) {
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : text;
}

static rafter_status pick(const char *name, const glob_t *installed, char path[PATH_MAX]) {
    for (size_t i = 0; i < installed->gl_pathc; i++) {
        const char *file_name = strrchr(installed->gl_pathv[i], '/') + 1;
        if (spells(name, file_name) || spells(name, without("haarcascade_", file_name)) ||
            spells(name, without("lbpcascade_", file_name))) {
            snprintf(path, PATH_MAX, "%s", installed->gl_pathv[i]);
            return RAFTER_OK;
        }
    }
    rf_set_error("%s: no such file, and no installed cascade has that name; %s", name,
                 installed->gl_pathc ? "these are installed:"
                                     : "install OpenCV's (apt install opencv-data), or name their "
                                       "folder in RAFTER_CASCADE_PATH");
    for (size_t i = 0; i < installed->gl_pathc; i++) {
        const char *shown = without("haarcascade_", strrchr(installed->gl_pathv[i], '/') + 1);
        rf_set_error("%s %.*s", rf_error(), (int)(strlen(shown) - strlen(".xml")), shown);
    }
    return RAFTER_ERROR_FILE;
}

rafter_status rf_cascade_find(const char *file_or_name, char path[PATH_MAX]) {
    struct stat file;
    const bool exists = stat(file_or_name, &file) == 0;
    if ((exists && !S_ISDIR(file.st_mode)) || strchr(file_or_name, '/')) {
        snprintf(path, PATH_MAX, "%s", file_or_name);
        return RAFTER_OK;
    }
    glob_t installed = {};
    collect(getenv("RAFTER_CASCADE_PATH"), "*.xml", &installed);
    const char *data_folders = getenv("XDG_DATA_DIRS");
    collect(data_folders && *data_folders ? data_folders : "/usr/local/share:/usr/share",
            "opencv4/*cascades/*.xml", &installed);
    const rafter_status status = pick(file_or_name, &installed, path);
    globfree(&installed);
    return status;
}
