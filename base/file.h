/* Whole files, and the folders where Rafter keeps its own. */
#ifndef RF_FILE_H
#define RF_FILE_H

#include "base/array.h"

#include <limits.h>
#include <stdbool.h>

typedef RF_ARRAY(char) rf_bytes;

/* Reads a plain or gzipped file of at most `limit` bytes, and puts a NUL after it.
 * The caller frees `content`, on failure too. */
rafter_status rf_read_file(const char *path, size_t limit, rf_bytes *content);

/* Makes the folders that lead to `path`. */
rafter_status rf_make_parents(const char *path);

/* Readers see the old file or all of the new one, also after a crash. Makes missing folders. */
rafter_status rf_replace_file(const char *path, const void *data, size_t bytes);

typedef enum rf_home { RF_HOME_DATA, RF_HOME_CACHE } rf_home;

/* The path of `name` in the user's folder. False if the environment gives none. */
bool rf_home_path(rf_home home, const char *name, char path[PATH_MAX]);

#endif
