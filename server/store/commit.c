/* Changing the catalogue: a transaction, the record's copy, and room for both on a full disk. */
#include "server/store/records.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { RESERVE_BYTES = 2 << 20, CHUNK_BYTES = 256 << 10 };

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

bool store_release_reserve(const store *self) {
    return unlink(store_path_of(self, "reserve").text) == 0;
}

/* `which` asks for the catalogue's file, or its log's. */
static bc_status allocate(sqlite3 *db, int which, sqlite3_int64 size, bc_error *error) {
    sqlite3_file *file = NULL;
    int chunk = CHUNK_BYTES;
    if (sqlite3_file_control(db, "main", which, &file) != SQLITE_OK || !file || !file->pMethods) {
        return BC_OK;
    }
    file->pMethods->xFileControl(file, SQLITE_FCNTL_CHUNK_SIZE, &chunk);
    errno = ENOSPC; /* posix_fallocate sets none */
    return file->pMethods->xFileControl(file, SQLITE_FCNTL_SIZE_HINT, &size) == SQLITE_OK
               ? BC_OK
               : store_fail_errno(error, "write the catalogue");
}

bc_status store_keep_room(sqlite3 *db, bc_error *error) {
    int64_t pages = 0, page_size = 0;
    BC_TRY(store_select_integer(db, "PRAGMA page_count", &pages, error));
    BC_TRY(store_select_integer(db, "PRAGMA page_size", &page_size, error));
    BC_TRY(allocate(db, SQLITE_FCNTL_JOURNAL_POINTER, CHUNK_BYTES, error));
    return allocate(db, SQLITE_FCNTL_FILE_POINTER, pages * page_size + CHUNK_BYTES / 2, error);
}

static void roll_back(sqlite3 *db) {
    if (!sqlite3_get_autocommit(db)) {
        sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
    }
}

/* A damaged row must not replace a copy that could restore it. */
static bc_status draft_copy(const store *self, const store_transaction *transaction, bool *drafted,
                            bc_error *error) {
    STORE_SCRATCH_RECORD(row);
    BC_TRY(store_record_of_row(self->writer.db, transaction->kind, transaction->id, &row, error));
    BC_TRY(row.whole ? store_copy_draft(self, &row, error) : BC_OK);
    *drafted = row.whole;
    return BC_OK;
}

static bc_status apply(const store *self, const store_transaction *transaction, bool *drafted,
                       bc_error *error) {
    sqlite3 *db = self->writer.db;
    store_commit commit = transaction->commit;
    BC_TRY(store_run_script(db,
                            commit == STORE_UNSYNCED
                                ? "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE"
                                : "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
                            error));
    BC_TRY(transaction->change(db, transaction->context, error));
    if (transaction->id) {
        BC_TRY(store_row_seal(db, transaction->kind, transaction->id, error));
    }
    if (transaction->id && commit != STORE_UNSYNCED) {
        bc_status copied = draft_copy(self, transaction, drafted, error);
        BC_TRY(commit == STORE_DURABLE ? copied : BC_OK);
    }
    BC_TRY(commit == STORE_DURABLE ? store_keep_room(db, error) : BC_OK);
    return store_run_script(db, "COMMIT", error);
}

static bc_status transact(const store *self, const store_transaction *transaction,
                          bc_error *error) {
    roll_back(self->writer.db); /* in case the last attempt to do so ran out of memory */
    bool drafted = false;
    bc_status status = apply(self, transaction, &drafted, error);
    roll_back(self->writer.db);
    if (drafted) {
        store_copy_publish(self, status == BC_OK ? transaction->id : NULL);
    }
    return status;
}

/* The log is then written from its start again, in blocks that it already has. */
static bool rewind_log(sqlite3 *db) {
    return sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_RESTART, NULL, NULL) == SQLITE_OK;
}

bc_status store_write(store *self, const store_transaction *transaction, bc_error *error) {
    pthread_mutex_lock(&self->writer.mutex);
    bool must_fit = transaction->commit != STORE_DURABLE;
    if (!must_fit) {
        keep_reserve(self);
    }
    bc_status status = transact(self, transaction, error);
    if (status == BC_ERR_DISK_FULL && must_fit && rewind_log(self->writer.db)) {
        status = transact(self, transaction, error);
    }
    if (status == BC_ERR_DISK_FULL && must_fit && store_release_reserve(self)) {
        (void)store_keep_room(self->writer.db, error); /* before another program takes it */
        status = transact(self, transaction, error);
    }
    pthread_mutex_unlock(&self->writer.mutex);
    return status;
}
