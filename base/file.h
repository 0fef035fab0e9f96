/* Whole files, and the folders where Rafter keeps its own. */
#ifndef RF_FILE_H
#define RF_FILE_H

#include "base/array.h"

#include <limits.h>
#include <stdio.h>

typedef RF_ARRAY(char) rf_bytes;

/* A stream that writes to memory. */
typedef struct rf_draft {
    FILE *out;
    char *text; /* these two are set once it is closed */
    size_t length;
} rf_draft;

rafter_status rf_draft_open(rf_draft *draft);

/* After success, the caller frees the text. */
rafter_status rf_draft_close(rf_draft *draft);

/* Closes it, and replaces the file at `path`, or that which a link there leads to. */
rafter_status rf_draft_publish(rf_draft *draft, const char *path);

/* Reads a plain or gzipped file of at most `limit` bytes, and puts a NUL after it.
 * The caller frees `content`, on failure too. */
rafter_status rf_read_file(const char *path, size_t limit, rf_bytes *content);

/* The same for UTF-8 text: it drops a byte order mark, and refuses a NUL. */
rafter_status rf_read_text(const char *path, size_t limit, rf_bytes *content);

/* Of the part of a path up to and with its last slash. */
int rf_folder_length(const char *path);

/* Makes the folders that lead to `path`. */
rafter_status rf_make_parents(const char *path);

/* Fails if the file could not be replaced, as far as can be told without writing it. */
rafter_status rf_check_writable(const char *path);

/* The same for a file that the user names, which also must not be the tuning database. */
rafter_status rf_check_output(const char *path);

/* Fails if writing `output` would replace `input`, by any name or link. Either may be null. */
rafter_status rf_protect_input(const char *output, const char *input);

/* Readers see the old file or all of the new one, also after a crash. Makes missing folders. */
rafter_status rf_replace_file(const char *path, const void *data, size_t bytes);

#define RF_DATABASE_NAME "tunings.db"

typedef enum rf_home { RF_HOME_DATA, RF_HOME_CACHE } rf_home;

/* The path of `name` in the user's folder. False if the environment gives none. */
bool rf_home_path(rf_home home, const char *name, char path[PATH_MAX]);

#endif
