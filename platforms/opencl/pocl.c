/* PoCL offers no device at all unless it can write its own cache, in the user's home. Where that is
 * read-only or unset, it is given a private folder in /tmp. */
#include "platforms/opencl/opencl.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_writable_cache(void) {
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    char path[PATH_MAX];
    if (cache && *cache)
        snprintf(path, sizeof path, "%s/pocl/kcache", cache);
    else if (home && *home)
        snprintf(path, sizeof path, "%s/.cache/pocl/kcache", home);
    else
        return false;
    char *folder = path;
    while (access(folder, F_OK) != 0 && errno == ENOENT && folder[1])
        folder = dirname(folder);
    return access(folder, W_OK) == 0;
}

void rf_opencl_house_pocl(void) {
    if (getenv("POCL_CACHE_DIR") || has_writable_cache())
        return;
    char path[64];
    snprintf(path, sizeof path, "/tmp/rafter-pocl-%u", getuid());
    mkdir(path, 0700);
    /* Programs are loaded from it, so it must not be another user's. */
    struct stat folder;
    if (lstat(path, &folder) == 0 && S_ISDIR(folder.st_mode) && folder.st_uid == getuid() &&
        (folder.st_mode & 077) == 0)
        setenv("POCL_CACHE_DIR", path, 0);
}
