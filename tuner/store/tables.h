/* The tables that ship with Rafter: exports of tuning databases, compiled in. */
#ifndef RF_TABLES_H
#define RF_TABLES_H

#include "tuner/store/record.h"

#include <rafter/device.h>

void rf_tables_visit(rf_record_visitor *visit, void *context);

/* A table names a family: by the start of its devices' names, or CPUs by their vectors' width. */
bool rf_table_serves(const char *family, const rafter_device_info *device);

/* A table's tuning holds for any version of its driver, but not through the other back end. */
bool rf_same_backend(const char *driver, const rafter_device_info *device);

#endif
