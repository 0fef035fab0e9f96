/* The user's tunings and rooflines. */
#ifndef RF_DATABASE_H
#define RF_DATABASE_H

#include "tuner/store/record.h"

/* Of one problem, the latest comes first. It never waits for a writer; a missing file is empty. */
rafter_status rf_database_visit(rf_record_visitor *visit, void *context);

/* Fails if saving would, as far as can be told without writing. */
rafter_status rf_database_check(void);

/* Adds the record, or replaces the one with its key. */
rafter_status rf_database_save(const rf_record *record);

/* Adds records, of which only a faster tuning replaces anything. */
rafter_status rf_database_merge(const rf_record *records, size_t count, size_t *taken);

/* Removes that very tuning, if it is there. */
rafter_status rf_database_drop(const rafter_tuning *tuning);

/* `device` is part of a name. */
rafter_status rf_database_remove(const char *device, size_t *removed);

#endif
