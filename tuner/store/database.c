/* The tuning database: one SQLite file that is only ever replaced whole.
 *
 * Home folders are often on NFS, where SQLite's own locks and journals cannot be trusted. So SQLite
 * works on a copy in memory, and a rename publishes it. Readers need no lock. Writers take turns
 * where the file system has locks; where it has none, a race loses one tuning, never the file. */
#include "tuner/store/database.h"

#include "base/file.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

constexpr int MAX_DATABASE_BYTES = 256 << 20;

/* It also brings a file of format 1, which had no rooflines, up to date. */
static const char schema[] =
    "PRAGMA user_version = 2;"
    "CREATE TABLE IF NOT EXISTS tunings ("
    " device TEXT NOT NULL, driver TEXT NOT NULL, operation TEXT NOT NULL, problem TEXT NOT NULL,"
    " kernel_version INTEGER NOT NULL, configuration TEXT NOT NULL, seconds REAL NOT NULL,"
    " PRIMARY KEY (device, driver, operation, problem, kernel_version));"
    "CREATE TABLE IF NOT EXISTS rooflines ("
    " device TEXT NOT NULL, driver TEXT NOT NULL, figures TEXT NOT NULL, PRIMARY KEY (device, "
    "driver))";

typedef struct database {
    const char *path;
    sqlite3 *connection;
    sqlite3_stmt *statement;
} database;

static rafter_status damaged(const database *db) {
    return RF_FAIL(RAFTER_ERROR_FORMAT, "%s: %s; move it away to start a new tuning database",
                   db->path, sqlite3_errmsg(db->connection));
}

static rafter_status prepare(database *db, const char *sql) {
    sqlite3_finalize(db->statement);
    db->statement = nullptr;
    return sqlite3_prepare_v2(db->connection, sql, -1, &db->statement, nullptr) ? damaged(db)
                                                                                : RAFTER_OK;
}

static rafter_status load_file(database *db) {
    rf_bytes file = {};
    rafter_status status = rf_read_file(db->path, MAX_DATABASE_BYTES, &file);
    unsigned char *copy = status ? nullptr : sqlite3_malloc64(file.count + 1);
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
    if (version > RF_STORE_FORMAT)
        return RF_FAIL(RAFTER_ERROR_UNSUPPORTED,
                       "%s is in format %d, from a newer Rafter; this one writes format %d",
                       db->path, version, RF_STORE_FORMAT);
    return sqlite3_exec(db->connection, schema, nullptr, nullptr, nullptr) ? damaged(db)
                                                                           : RAFTER_OK;
}

static void close_database(database *db) {
    sqlite3_finalize(db->statement);
    sqlite3_close(db->connection);
}

static const char *text_column(sqlite3_stmt *row, int column) {
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

static rafter_status visit_rows(database *db, rf_record_visitor *visit, void *context) {
    RF_TRY(open_database(db));
    RF_TRY(prepare(db, "SELECT *, NULL, rowid AS age FROM tunings UNION ALL "
                       "SELECT device, driver, '', '', 0, '', 0, figures, rowid FROM rooflines "
                       "ORDER BY device, driver, operation, problem, age DESC"));
    sqlite3_stmt *row = db->statement;
    int code;
    while ((code = sqlite3_step(row)) == SQLITE_ROW)
        visit(&(rf_record){{text_column(row, 0), text_column(row, 1), text_column(row, 2),
                            text_column(row, 3), sqlite3_column_int(row, 4), text_column(row, 5),
                            sqlite3_column_double(row, 6)},
                           (const char *)sqlite3_column_text(row, 7)},
              context);
    return code == SQLITE_DONE ? RAFTER_OK : damaged(db);
}

const char *rafter_database_path(void) {
    static thread_local char path[PATH_MAX];
    return rf_home_path(RF_HOME_DATA, RF_DATABASE_NAME, path) ? path : nullptr;
}

rafter_status rf_database_visit(rf_record_visitor *visit, void *context) {
    database db = {.path = rafter_database_path()};
    const rafter_status status = db.path ? visit_rows(&db, visit, context) : RAFTER_OK;
    close_database(&db);
    return status;
}

/* Changing it */

typedef rafter_status change(database *db, void *context);

static rafter_status change_and_publish(database *db, change *make, void *context) {
    RF_TRY(open_database(db));
    RF_TRY(make(db, context));
    sqlite3_int64 size;
    unsigned char *image = sqlite3_serialize(db->connection, "main", &size, 0);
    if (!image)
        return RF_OUT_OF_MEMORY();
    const rafter_status status =
        size > MAX_DATABASE_BYTES
            ? RF_FAIL(RAFTER_ERROR_UNSUPPORTED, "%s would pass its limit of %d MB", db->path,
                      MAX_DATABASE_BYTES >> 20)
            : rf_replace_file(db->path, image, (size_t)size);
    sqlite3_free(image);
    return status;
}

static rafter_status locate(database *db) {
    db->path = rafter_database_path();
    if (!db->path)
        return RF_FAIL(RAFTER_ERROR_FILE,
                       "there is no folder for the tuning database; set HOME or RAFTER_HOME");
    return rf_check_writable(db->path);
}

rafter_status rf_database_check(void) {
    database db = {};
    RF_TRY(locate(&db));
    const rafter_status status = open_database(&db);
    close_database(&db);
    return status;
}

static rafter_status change_in_turn(change *make, void *context) {
    database db = {};
    RF_TRY(locate(&db));
    char lock_path[PATH_MAX + sizeof ".lock"];
    snprintf(lock_path, sizeof lock_path, "%s.lock", db.path);
    const int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    const rafter_status status = change_and_publish(&db, make, context);
    close_database(&db);
    if (lock >= 0)
        close(lock);
    return status;
}

static rafter_status execute(database *db, size_t *changes) {
    if (sqlite3_step(db->statement) != SQLITE_DONE)
        return damaged(db);
    *changes += (size_t)sqlite3_changes(db->connection);
    return RAFTER_OK;
}

/* All but its time. */
static void bind_tuning(database *db, const rafter_tuning *tuning) {
    sqlite3_bind_text(db->statement, 1, tuning->device, -1, SQLITE_STATIC);
    sqlite3_bind_text(db->statement, 2, tuning->driver, -1, SQLITE_STATIC);
    sqlite3_bind_text(db->statement, 3, tuning->operation, -1, SQLITE_STATIC);
    sqlite3_bind_text(db->statement, 4, tuning->problem, -1, SQLITE_STATIC);
    sqlite3_bind_int(db->statement, 5, tuning->kernel_version);
    sqlite3_bind_text(db->statement, 6, tuning->configuration, -1, SQLITE_STATIC);
}

typedef struct insertion {
    const rf_record *records;
    size_t count;
    bool yields;
    size_t taken;
} insertion;

static const char *statement_for(const rf_record *record, bool yields) {
    if (record->roofline)
        return yields ? "INSERT OR IGNORE INTO rooflines VALUES (?1, ?2, ?8)"
                      : "INSERT OR REPLACE INTO rooflines VALUES (?1, ?2, ?8)";
    return yields ? "INSERT INTO tunings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) "
                    "ON CONFLICT DO UPDATE SET configuration = ?6, seconds = ?7 WHERE ?7 < seconds"
                  : "INSERT OR REPLACE INTO tunings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
}

static rafter_status insert(database *db, void *context) {
    insertion *all = context;
    for (const rf_record *record = all->records; record < all->records + all->count; record++) {
        const rafter_tuning *tuning = &record->tuning;
        RF_TRY(prepare(db, statement_for(record, all->yields)));
        bind_tuning(db, tuning);
        sqlite3_bind_double(db->statement, 7, tuning->seconds);
        if (record->roofline)
            sqlite3_bind_text(db->statement, 8, record->roofline, -1, SQLITE_STATIC);
        RF_TRY(execute(db, &all->taken));
    }
    return RAFTER_OK;
}

rafter_status rf_database_save(const rf_record *record) {
    return change_in_turn(insert, &(insertion){record, 1, false, 0});
}

rafter_status rf_database_merge(const rf_record *records, size_t count, size_t *taken) {
    insertion all = {records, count, true, 0};
    RF_TRY(change_in_turn(insert, &all));
    *taken = all.taken;
    return RAFTER_OK;
}

static rafter_status drop(database *db, void *tuning) {
    RF_TRY(prepare(db, "DELETE FROM tunings WHERE (device, driver, operation, problem, "
                       "kernel_version, configuration) = (?, ?, ?, ?, ?, ?)"));
    bind_tuning(db, tuning);
    return execute(db, &(size_t){});
}

rafter_status rf_database_drop(const rafter_tuning *tuning) {
    return change_in_turn(drop, (void *)tuning);
}

typedef struct removal {
    const char *device;
    size_t count;
} removal;

static rafter_status remove_rows(database *db, void *context) {
    static const char *const statements[] = {
        "DELETE FROM tunings WHERE instr(lower(device), lower(?))",
        "DELETE FROM rooflines WHERE instr(lower(device), lower(?))"};
    removal *rows = context;
    for (size_t i = 0; i < RF_COUNT(statements); i++) {
        RF_TRY(prepare(db, statements[i]));
        sqlite3_bind_text(db->statement, 1, rows->device, -1, SQLITE_STATIC);
        RF_TRY(execute(db, &rows->count));
    }
    return RAFTER_OK;
}

rafter_status rf_database_remove(const char *device, size_t *removed) {
    removal rows = {device, 0};
    RF_TRY(change_in_turn(remove_rows, &rows));
    *removed = rows.count;
    return RAFTER_OK;
}
