#include "server/store/catalogue.h"

#include "api/json_parse.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { APPLICATION_ID = 0x62636f72 /* "bcor" */, RESERVE_BYTES = 4 << 20, BUSY_MS = 5000 };

/* `position` orders the lists and is their cursor, so it is never used twice. */
static const char schema[] =
    "CREATE TABLE datasets ("
    "  position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,"
    "  document TEXT NOT NULL);"
    "CREATE TABLE jobs ("
    "  position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, state TEXT NOT NULL,"
    "  crashes INTEGER NOT NULL DEFAULT 0, least_memory INTEGER NOT NULL,"
    "  wanted_memory INTEGER NOT NULL, idempotency_key TEXT UNIQUE, document TEXT NOT NULL,"
    "  request TEXT, result TEXT);"
    "CREATE INDEX jobs_by_state ON jobs (state, position);"
    "CREATE TABLE needs ("
    "  job TEXT NOT NULL, needed TEXT NOT NULL, PRIMARY KEY (job, needed)) WITHOUT ROWID;";

/* Callers clear errno first: sqlite3_system_errno is not set when a commit fails. */
static bc_status fail_sqlite(sqlite3 *db, bc_error *error) {
    int code = sqlite3_errcode(db) & 0xff;
    if (code == SQLITE_NOMEM || sqlite3_extended_errcode(db) == SQLITE_IOERR_NOMEM) {
        return BC_FAIL_MEMORY(error);
    }
    int cause = code == SQLITE_IOERR ? errno : 0;
    if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) {
        errno = ENOSPC;
        return store_fail_errno(error, "write the catalogue");
    }
    if (code == SQLITE_CORRUPT && errno == EIO) { /* how SQLite reports a failed read */
        return store_fail_errno(error, "read the catalogue");
    }
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
        return BC_FAIL(error, BC_ERR_CORRUPT,
                       "The catalogue is damaged (%s). Restore the data folder from a backup.",
                       sqlite3_errmsg(db));
    }
    return BC_FAIL(error, BC_ERR_IO, "Cannot use the catalogue: %s.", sqlite3_errmsg(db));
}

static bc_status run_script(sqlite3 *db, const char *sql, bc_error *error) {
    errno = 0;
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? BC_OK : fail_sqlite(db, error);
}

static bc_status step_through(sqlite3 *db, sqlite3_stmt *statement, const store_query *query,
                              bc_error *error) {
    for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++) {
        if (sqlite3_bind_text(statement, i + 1, query->values[i], -1, SQLITE_STATIC) != SQLITE_OK) {
            return fail_sqlite(db, error);
        }
    }
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        BC_TRY(query->read(query->context, statement, error));
    }
    return code == SQLITE_DONE ? BC_OK : fail_sqlite(db, error);
}

bc_status store_execute(sqlite3 *db, const store_query *query, bc_error *error) {
    sqlite3_stmt *statement;
    errno = 0;
    if (sqlite3_prepare_v2(db, query->sql, -1, &statement, NULL) != SQLITE_OK) {
        return fail_sqlite(db, error);
    }
    bc_status status = step_through(db, statement, query, error);
    sqlite3_finalize(statement);
    return status;
}

bc_status store_read(store *self, const store_query *query, bc_error *error) {
    pthread_mutex_lock(&self->reader.mutex);
    bc_status status = store_execute(self->reader.db, query, error);
    pthread_mutex_unlock(&self->reader.mutex);
    return status;
}

/* Space that is given up when the disk is full, so that jobs can still end and data be deleted. */
static void keep_reserve(const store *self) {
    store_path path = store_path_of(self, "reserve");
    int file = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0) {
        if (posix_fallocate(file, 0, RESERVE_BYTES) != 0) {
            unlink(path.text);
        }
        close(file);
    }
}

static bool release_reserve(const store *self) {
    return unlink(store_path_of(self, "reserve").text) == 0;
}

static void roll_back(sqlite3 *db) {
    if (!sqlite3_get_autocommit(db)) {
        sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
    }
}

static bc_status transact(sqlite3 *db, store_commit commit, store_change *change,
                          const void *context, bc_error *error) {
    roll_back(db); /* in case the last attempt to do so ran out of memory */
    bc_status status =
        run_script(db,
                   commit == STORE_UNSYNCED ? "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE"
                                            : "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
                   error);
    if (status == BC_OK) {
        status = change(db, context, error);
    }
    if (status == BC_OK) {
        status = run_script(db, "COMMIT", error);
    }
    roll_back(db);
    return status;
}

bc_status store_write(store *self, store_commit commit, store_change *change, const void *context,
                      bc_error *error) {
    pthread_mutex_lock(&self->writer.mutex);
    if (commit == STORE_DURABLE) {
        keep_reserve(self);
    }
    bc_status status = transact(self->writer.db, commit, change, context, error);
    if (status == BC_ERR_DISK_FULL && commit != STORE_DURABLE && release_reserve(self)) {
        status = transact(self->writer.db, commit, change, context, error);
    }
    pthread_mutex_unlock(&self->writer.mutex);
    return status;
}

static bc_status connect_to(const store *self, store_connection *connection, bc_error *error) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(store_path_of(self, "catalogue.db").text, &connection->db, flags, NULL) !=
        SQLITE_OK) {
        return fail_sqlite(connection->db, error);
    }
    sqlite3_busy_timeout(connection->db, BUSY_MS);
    return BC_OK;
}

static bc_status create_tables(sqlite3 *db, const void *context, bc_error *error) {
    (void)context;
    char stamps[96];
    snprintf(stamps, sizeof stamps, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, STORE_FORMAT);
    BC_TRY(run_script(db, schema, error));
    return run_script(db, stamps, error);
}

static bc_status read_integer(sqlite3 *db, const char *sql, int64_t *value, bc_error *error) {
    return store_execute(
        db, &(store_query){.sql = sql, .read = store_read_integer, .context = value}, error);
}

/* Sets `format` to 0 for an empty catalogue. Only reads. */
static bc_status check_format(const store *self, int64_t *format, bc_error *error) {
    sqlite3 *db = self->writer.db;
    int64_t application = 0, tables = 0;
    BC_TRY(read_integer(db, "PRAGMA user_version", format, error));
    if (*format > STORE_FORMAT) {
        return BC_FAIL(error, BC_ERR_UNSUPPORTED,
                       "The store in %s has format %" PRId64 ", which is newer than this bcored's "
                       "%d. Upgrade bcored, or give another --data-dir.",
                       self->folder, *format, STORE_FORMAT);
    }
    BC_TRY(read_integer(db, "PRAGMA application_id", &application, error));
    BC_TRY(read_integer(db, "SELECT count(*) FROM sqlite_schema", &tables, error));
    if (tables > 0 && application != APPLICATION_ID) {
        return BC_FAIL(error, BC_ERR_CORRUPT,
                       "%s/catalogue.db belongs to another program. Give another --data-dir.",
                       self->folder);
    }
    return BC_OK;
}

/* With a new catalogue, the sweep would remove whatever the folders hold. */
static bc_status check_unused(const store *self, bc_error *error) {
    for (size_t kind = 0; kind < BC_COUNT(store_kinds); kind++) {
        if (access(store_path_of(self, store_kinds[kind].plural).text, F_OK) == 0) {
            return BC_FAIL(error, BC_ERR_CORRUPT,
                           "%s has a folder \"%s\" but no catalogue. Restore catalogue.db, or give "
                           "another --data-dir.",
                           self->folder, store_kinds[kind].plural);
        }
    }
    return BC_OK;
}

static bc_status open_both(store *self, bc_error *error) {
    bool has_log = access(store_path_of(self, "catalogue.db-wal").text, F_OK) == 0;
    if (access(store_path_of(self, "catalogue.db").text, F_OK) != 0) {
        BC_TRY(check_unused(self, error));
    }
    BC_TRY(connect_to(self, &self->writer, error));
    sqlite3 *db = self->writer.db;
    /* Closing would fold the log into a catalogue that turns out not to be ours to change. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    int64_t format = 0;
    BC_TRY(check_format(self, &format, error));
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    BC_TRY(run_script(db, "PRAGMA journal_mode = WAL; PRAGMA temp_store = MEMORY", error));
    if (format == 0) {
        BC_TRY(check_unused(self, error));
        BC_TRY(store_write(self, STORE_DURABLE, create_tables, NULL, error));
    }
    return connect_to(self, &self->reader, error);
}

bc_status store_catalogue_open(store *self, bc_error *error) {
    bc_status status = open_both(self, error);
    if (status == BC_ERR_DISK_FULL && release_reserve(self)) {
        store_catalogue_close(self);
        status = open_both(self, error);
    }
    return status;
}

void store_catalogue_close(store *self) {
    sqlite3_close(self->reader.db);
    sqlite3_close(self->writer.db);
    self->reader.db = self->writer.db = NULL;
}

store_number store_number_of(uint64_t value) {
    store_number number;
    snprintf(number.text, sizeof number.text, "%" PRIu64, value);
    return number;
}

bc_status store_read_integer(void *context, sqlite3_stmt *row, bc_error *error) {
    (void)error;
    *(int64_t *)context = sqlite3_column_int64(row, 0);
    return BC_OK;
}

bc_status store_read_id(void *context, sqlite3_stmt *row, bc_error *error) {
    store_id *id = context;
    const unsigned char *text = sqlite3_column_text(row, 0);
    if (!text) {
        return BC_FAIL_MEMORY(error);
    }
    snprintf(id->text, sizeof id->text, "%s", text);
    return BC_OK;
}

bc_status store_read_json(void *context, sqlite3_stmt *row, bc_error *error) {
    return store_column_json(row, 0, context, error);
}

bc_status store_column_json(sqlite3_stmt *row, int column, json_t **value, bc_error *error) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? store_parse(text, value, error) : BC_FAIL_MEMORY(error);
}

bc_status store_parse(const char *text, json_t **value, bc_error *error) {
    BC_TRY(api_json_parse(text, strlen(text), 0, value, NULL, error));
    return *value ? BC_OK : BC_FAIL(error, BC_ERR_CORRUPT, "A record in the catalogue is damaged.");
}

static int append_text(const char *bytes, size_t size, void *text) {
    bc_buffer_append(text, bytes, size);
    return 0;
}

bc_status store_dump(const json_t *value, bc_buffer *text, bc_error *error) {
    if (json_dump_callback(value, append_text, text, JSON_COMPACT | JSON_ENCODE_ANY) != 0) {
        return BC_FAIL_MEMORY(error);
    }
    return bc_buffer_status(text, error);
}
