#include "server/store/catalogue.h"

#include "api/json_parse.h"
#include "server/base/log.h"
#include "server/store/schema.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { BUSY_MS = 5000 };

#define ADVICE "If starting bcored again does not mend that, "

bc_status store_fail_catalogue(bc_error *error, const char *finding) {
    return BC_FAIL(error, BC_ERR_CORRUPT,
                   "The catalogue is damaged (%.200s). " ADVICE
                   "restore the data folder from a backup.",
                   server_escape(finding).text);
}

bc_status store_fail_record(bc_error *error, const char *id) {
    return BC_FAIL(error, BC_ERR_CORRUPT,
                   "The record of %.80s is damaged. " ADVICE "delete it, or restore a backup.",
                   server_escape(id).text);
}

/* By errno, because sqlite3_system_errno is not set when a commit fails. */
bc_status store_fail_sqlite(sqlite3 *db, bc_error *error) {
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
    if (sqlite3_extended_errcode(db) == STORE_DAMAGED_ROW) {
        return store_fail_record(error, sqlite3_errmsg(db));
    }
    /* The statements are fixed, so one that is wrong does not find the tables that it should. */
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
        return store_fail_catalogue(error, sqlite3_errmsg(db));
    }
    return BC_FAIL(error, BC_ERR_IO, "Cannot use the catalogue: %s.", sqlite3_errmsg(db));
}

bc_status store_run_script(sqlite3 *db, const char *sql, bc_error *error) {
    errno = 0;
    return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK ? BC_OK
                                                                : store_fail_sqlite(db, error);
}

static bc_status step_through(sqlite3 *db, sqlite3_stmt *statement, const store_query *query,
                              bc_error *error) {
    for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++) {
        if (sqlite3_bind_text(statement, i + 1, query->values[i], -1, SQLITE_STATIC) != SQLITE_OK) {
            return store_fail_sqlite(db, error);
        }
    }
    int code;
    while ((code = sqlite3_step(statement)) == SQLITE_ROW) {
        BC_TRY(query->read(query->context, statement, error));
    }
    return code == SQLITE_DONE ? BC_OK : store_fail_sqlite(db, error);
}

bc_status store_execute(sqlite3 *db, const store_query *query, bc_error *error) {
    sqlite3_stmt *statement;
    errno = 0;
    if (sqlite3_prepare_v2(db, query->sql, -1, &statement, NULL) != SQLITE_OK) {
        return store_fail_sqlite(db, error);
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

bc_status store_select_integer(sqlite3 *db, const char *sql, int64_t *value, bc_error *error) {
    return store_execute(
        db, &(store_query){.sql = sql, .read = store_read_integer, .context = value}, error);
}

bc_status store_connect(const store *self, int flags, store_connection *connection,
                        bc_error *error) {
    errno = 0;
    if (sqlite3_open_v2(store_path_of(self, STORE_CATALOGUE).text, &connection->db,
                        flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK ||
        store_add_functions(connection->db) != SQLITE_OK) {
        return store_fail_sqlite(connection->db, error);
    }
    sqlite3_busy_timeout(connection->db, BUSY_MS);
    return BC_OK;
}

bc_status store_connect_to_read(store *self, bc_error *error) {
    if (access(store_path_of(self, STORE_CATALOGUE).text, R_OK) != 0) {
        return BC_FAIL(error, BC_ERR_IO, "Cannot read a store's " STORE_CATALOGUE " in %s: %s.",
                       self->folder, strerror(errno));
    }
    return store_connect(self, SQLITE_OPEN_READONLY, &self->reader, error);
}

void store_disconnect(store *self) {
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

bc_status store_append_id(void *context, sqlite3_stmt *row, bc_error *error) {
    store_id id = {0};
    BC_TRY(store_read_id(&id, row, error));
    bc_buffer_append(context, &id, sizeof id);
    return bc_buffer_status(context, error);
}

bc_status store_append_text(void *context, sqlite3_stmt *row, bc_error *error) {
    const unsigned char *text = sqlite3_column_text(row, 0);
    if (!text) {
        return BC_FAIL_MEMORY(error);
    }
    bc_buffer_append(context, text, sqlite3_column_bytes(row, 0));
    return bc_buffer_status(context, error);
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
