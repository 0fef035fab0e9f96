/* An entry of the database, of an export or of a shipped table, and its form as JSON. */
#ifndef RF_RECORD_H
#define RF_RECORD_H

#include "base/error.h"

#include <jansson.h>
#include <rafter/database.h>

/* Of the database and of its exports. */
constexpr int RF_STORE_FORMAT = 2;

typedef struct rf_record {
    rafter_tuning tuning;
    const char *roofline; /* if not null, JSON; of the tuning, only device and driver are set */
} rf_record;

/* The record lasts only for the call. */
typedef void rf_record_visitor(const rf_record *record, void *context);

json_t *rf_record_to_json(const rf_record *record);

/* The record borrows from `object`, which this may change. */
rafter_status rf_record_from_json(json_t *object, rf_record *record);

/* Appends to `objects` those of a text that has several, one after another or in an array, once it
 * has checked that each is a record. `name` is for messages. */
rafter_status rf_records_parse(const char *name, const char *text, json_t *objects);

#endif
