/* Where tunings are kept: the user's database, and the tables that ship with Rafter. */
#ifndef RF_STORE_H
#define RF_STORE_H

#include "base/error.h"

#include <rafter/device.h>

typedef struct rf_tuning {
    const char *device, *driver;
    const char *operation, *problem;
    int kernel_version;
    const char *configuration;
    double seconds;
} rf_tuning;

/* The tuning's strings last only for the call. */
typedef void rf_tuning_visitor(const rf_tuning *tuning, void *context);

/* Never waits for a writer. A database that is missing or unreadable has no tunings. */
void rf_visit_database(const rafter_device_info *device, rf_tuning_visitor *visit, void *context);

/* Fails if saving would, as far as can be told without writing. */
rafter_status rf_database_check(void);

/* Adds the tuning, or replaces the one for the same device, driver, problem and kernel version. */
rafter_status rf_database_save(const rf_tuning *tuning);

void rf_visit_tables(const rafter_device_info *device, rf_tuning_visitor *visit, void *context);

#endif
