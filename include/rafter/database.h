/* The user's tuning database. Where a function takes `device`, that is part of a device's name, in
 * any letter case, or NULL for all devices. */
#ifndef RAFTER_DATABASE_H
#define RAFTER_DATABASE_H

#include <rafter/status.h>
#include <stdio.h>

/* All but the last two fields are its key. */
typedef struct rafter_tuning {
    const char *device, *driver;
    const char *operation, *problem;
    int kernel_version;
    const char *configuration;
    double seconds;
} rafter_tuning;

/* NULL if the environment names no home. Valid until the thread's next Rafter call. */
RAFTER_API const char *rafter_database_path(void);

/* The tuning's strings last only for the call. */
RAFTER_API rafter_status rafter_database_list(const char *device,
                                              void (*visit)(const rafter_tuning *, void *context),
                                              void *context);

/* Writes tunings and rooflines, as a JSON object to a line. */
RAFTER_API rafter_status rafter_database_export(const char *device, FILE *out);

/* Takes in an export, or nothing of it if any part is malformed. What the database has under the
 * same key stays, unless the file's tuning is faster. It counts entries read, and those taken. */
RAFTER_API rafter_status rafter_database_import(const char *path, const char *device, size_t *read,
                                                size_t *taken);

/* Removes tunings, rooflines and the trials that searches would resume from. */
RAFTER_API rafter_status rafter_database_clear(const char *device, size_t *removed);

#endif
