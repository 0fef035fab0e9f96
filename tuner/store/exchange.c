/* The public face of the database: listing, export and import. */
#include "base/file.h"
#include "tuner/store/database.h"
#include "tuner/store/journal.h"
#include "tuner/store/tables.h"

#include <stdlib.h>
#include <string.h>

constexpr int MAX_IMPORT_BYTES = 64 << 20;

static bool is_of(const rf_record *record, const char *device) {
    return !device || strcasestr(record->tuning.device, device);
}

typedef struct listing {
    const char *device;
    void (*visit)(const rafter_tuning *, void *context);
    void *context;
} listing;

static void list_one(const rf_record *record, void *context) {
    const listing *list = context;
    if (!record->roofline && is_of(record, list->device))
        list->visit(&record->tuning, list->context);
}

rafter_status rafter_database_list(const char *device,
                                   void (*visit)(const rafter_tuning *, void *context),
                                   void *context) {
    RF_REQUIRE(visit);
    return rf_database_visit(list_one, &(listing){device, visit, context});
}

typedef struct exporter {
    const char *device;
    FILE *out;
    bool failed;
} exporter;

static void export_one(const rf_record *record, void *context) {
    exporter *to = context;
    if (!is_of(record, to->device))
        return;
    json_t *line = rf_record_to_json(record);
    to->failed |=
        json_dumpf(line, to->out, JSON_REAL_PRECISION(10)) != 0 || fputc('\n', to->out) == EOF;
    json_decref(line);
}

rafter_status rafter_database_export(const char *device, FILE *out) {
    RF_REQUIRE(out);
    exporter to = {device, out, false};
    RF_TRY(rf_database_visit(export_one, &to));
    return to.failed ? RF_FAIL(RAFTER_ERROR_FILE, "cannot write the whole export") : RAFTER_OK;
}

static rafter_status merge(json_t *objects, const char *device, size_t *read, size_t *taken) {
    rf_record *records = calloc(json_array_size(objects) + 1, sizeof *records);
    if (!records)
        return RF_OUT_OF_MEMORY();
    rafter_status status = RAFTER_OK;
    for (size_t i = 0; !status && i < json_array_size(objects); i++) {
        status = rf_record_from_json(json_array_get(objects, i), &records[*read]);
        *read += !status && is_of(&records[*read], device);
    }
    if (!status)
        status = rf_database_merge(records, *read, taken);
    free(records);
    return status;
}

rafter_status rafter_database_import(const char *path, const char *device, size_t *read,
                                     size_t *taken) {
    RF_REQUIRE(path);
    RF_REQUIRE(read);
    RF_REQUIRE(taken);
    *read = *taken = 0;
    rf_bytes file = {};
    json_t *objects = json_array();
    rafter_status status = rf_read_text(path, MAX_IMPORT_BYTES, &file);
    if (!status)
        status = rf_records_parse(path, file.items, objects);
    if (!status)
        status = merge(objects, device, read, taken);
    json_decref(objects);
    free(file.items);
    return status;
}

rafter_status rafter_database_clear(const char *device, size_t *removed) {
    RF_REQUIRE(removed);
    RF_TRY(rf_database_remove(device ? device : "", removed));
    return rf_journals_remove(device ? device : "");
}

typedef struct tally {
    const rafter_device_info *device;
    size_t stored, shipped;
} tally;

static void count_stored(const rf_record *record, void *context) {
    tally *count = context;
    count->stored += !record->roofline && strcmp(record->tuning.device, count->device->name) == 0;
}

static void count_shipped(const rf_record *record, void *context) {
    tally *count = context;
    count->shipped += !record->roofline && rf_table_serves(record->tuning.device, count->device);
}

void rafter_count_tunings(const rafter_device_info *device, size_t *stored, size_t *shipped) {
    tally count = {.device = device};
    (void)rf_database_visit(count_stored, &count);
    rf_tables_visit(count_shipped, &count);
    *stored = count.stored;
    *shipped = count.shipped;
}
