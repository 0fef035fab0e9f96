/* The tuning database: one SQLite file that is only ever replaced whole.
 *
 * Home folders are often on NFS, where SQLite's own locks and journals cannot be trusted. So SQLite
 * works on a copy in memory, and a rename publishes it. Readers need no lock. Writers take turns
 * where the file system has locks; where it has none, a race loses one tuning, never the file. */
#include "tuner/store.h"

#include "base/file.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define FILE_NAME "tunings.db"

enum { FORMAT_VERSION = 1, MAX_DATABASE_BYTES = 256 << 20 };

static const char schema[] =
    "PRAGMA user_version = 1;"
    "CREATE TABLE IF NOT EXISTS tunings ("
    " device TEXT NOT NULL, driver TEXT NOT NULL, operation TEXT NOT NULL, problem TEXT NOT NULL,"
    " kernel_version INTEGER NOT NULL, configuration TEXT NOT NULL, seconds REAL NOT NULL,"
    " PRIMARY KEY (device, driver, operation, problem, kernel_version))";

typedef struct database {
    char path[PATH_MAX];
    sqlite3 *connection;
    sqlite3_stmt *statement;
} database;

static rafter_status damaged(const database *db) {
    return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: %s; move it away to start a new tuning database",
                   db->path, sqlite3_errmsg(db->connection));
}

static rafter_status prepare(database *db, const char *sql) {
    sqlite3_finalize(db->statement);
    db->statement = NULL;
    return sqlite3_prepare_v2(db->connection, sql, -1, &db->statement, NULL) ? damaged(db)
                                                                             : RAFTER_OK;
}

static rafter_status load_file(database *db) {
    rf_bytes file = {0};
    rafter_status status = rf_read_file(db->path, MAX_DATABASE_BYTES, &file);
    unsigned char *copy = status ? NULL : sqlite3_malloc64(file.count + 1);
    if (copy) {
        const sqlite3_int64 size = (sqlite3_int64)file.count;
        memcpy(copy, file.items, file.count);
        if (sqlite3_deserialize(db->connection, "main", copy, size, size,
                                SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE))
            status = damaged(db);
    } else if (!status) {
        status = RF_OUT_OF_MEMORY();
    }
    free(file.items);
    return status;
}

/* The caller closes it, on failure too. */
static rafter_status open_database(database *db) {
    if (sqlite3_open(":memory:", &db->connection) != SQLITE_OK)
        return RF_OUT_OF_MEMORY();
    if (access(db->path, F_OK) == 0)
        RF_TRY(load_file(db));
    RF_TRY(prepare(db, "PRAGMA user_version"));
    if (sqlite3_step(db->statement) != SQLITE_ROW)
        return damaged(db);
    const int version = sqlite3_column_int(db->statement, 0);
    sqlite3_reset(db->statement);
    if (version > FORMAT_VERSION)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "%s is in format %d, from a newer Rafter; this one writes format %d",
                       db->path, version, FORMAT_VERSION);
    return sqlite3_exec(db->connection, schema, NULL, NULL, NULL) ? damaged(db) : RAFTER_OK;
}

static void close_database(database *db) {
    sqlite3_finalize(db->statement);
    sqlite3_close(db->connection);
}

static const char *text_column(sqlite3_stmt *row, int column) {
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

void rf_visit_database(const rafter_device_info *device, rf_tuning_visitor *visit, void *context) {
    database db = {0};
    if (rf_home_path(RF_HOME_DATA, FILE_NAME, db.path) && !open_database(&db) &&
        !prepare(&db, "SELECT driver, operation, problem, kernel_version, configuration, seconds "
                      "FROM tunings WHERE device = ?")) {
        sqlite3_stmt *row = db.statement;
        sqlite3_bind_text(row, 1, device->name, -1, SQLITE_STATIC);
        while (sqlite3_step(row) == SQLITE_ROW)
            visit(&(rf_tuning){.device = device->name,
                               .driver = text_column(row, 0),
                               .operation = text_column(row, 1),
                               .problem = text_column(row, 2),
                               .kernel_version = sqlite3_column_int(row, 3),
                               .configuration = text_column(row, 4),
                               .seconds = sqlite3_column_double(row, 5)},
                  context);
    }
    close_database(&db);
}

static rafter_status insert_and_publish(database *db, const rf_tuning *tuning) {
    RF_TRY(open_database(db));
    RF_TRY(prepare(db, "INSERT OR REPLACE INTO tunings VALUES (?, ?, ?, ?, ?, ?, ?)"));
    sqlite3_bind_text(db->statement, 1, tuning->device, -1, SQLITE_STATIC);
    sqlite3_bind_text(db->statement, 2, tuning->driver, -1, SQLITE_STATIC);
    sqlite3_bind_text(db->statement, 3, tuning->operation, -1, SQLITE_STATIC);
    sqlite3_bind_text(db->statement, 4, tuning->problem, -1, SQLITE_STATIC);
    sqlite3_bind_int(db->statement, 5, tuning->kernel_version);
    sqlite3_bind_text(db->statement, 6, tuning->configuration, -1, SQLITE_STATIC);
    sqlite3_bind_double(db->statement, 7, tuning->seconds);
    if (sqlite3_step(db->statement) != SQLITE_DONE)
        return damaged(db);

    sqlite3_int64 size;
    unsigned char *image = sqlite3_serialize(db->connection, "main", &size, 0);
    if (!image)
        return RF_OUT_OF_MEMORY();
    const rafter_status status = rf_replace_file(db->path, image, (size_t)size);
    sqlite3_free(image);
    return status;
}

static rafter_status locate(database *db) {
    if (!rf_home_path(RF_HOME_DATA, FILE_NAME, db->path))
        return RF_FAIL(RAFTER_ERROR_FILE,
                       "there is no folder for the tuning database; set HOME or RAFTER_HOME");
    return rf_make_parents(db->path);
}

rafter_status rf_database_check(void) {
    database db = {0};
    RF_TRY(locate(&db));
    const rafter_status status = open_database(&db);
    close_database(&db);
    return status;
}

rafter_status rf_database_save(const rf_tuning *tuning) {
    database db = {0};
    RF_TRY(locate(&db));
    char lock_path[PATH_MAX + sizeof ".lock"];
    snprintf(lock_path, sizeof lock_path, "%s.lock", db.path);
    const int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    const rafter_status status = insert_and_publish(&db, tuning);
    close_database(&db);
    if (lock >= 0)
        close(lock);
    return status;
}
