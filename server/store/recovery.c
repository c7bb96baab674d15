/* Opening the store after whatever happened to it. The catalogue is verified, and mended from the
 * copies of its records, before anything is removed on its word. */
#include "server/base/log.h"
#include "server/store/dataset_lineage.h"
#include "server/store/records.h"
#include "server/store/schema.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SET_ASIDE "set-aside"

static bool has(const store *self, const char *name) {
    return access(store_path_of(self, name).text, F_OK) == 0;
}

static bc_status make_folder(const store *self, const char *name, bc_error *error) {
    return mkdirat(self->lock, name, 0700) == 0 || errno == EEXIST
               ? BC_OK
               : store_fail_errno(error, "create a folder in the store");
}

static bc_status set_aside(const store *self, const char *path, bc_error *error) {
    char kept[sizeof SET_ASIDE + NAME_MAX + 1];
    snprintf(kept, sizeof kept, SET_ASIDE "%s", strrchr(path, '/'));
    BC_TRY(make_folder(self, SET_ASIDE, error));
    if (rename(path, store_path_of(self, kept).text) == 0) {
        server_log("set_aside", "path=%s", kept);
    } else if (errno != ENOENT) {
        return store_fail_errno(error, "move something to the store's " SET_ASIDE " folder");
    }
    return BC_OK;
}

static bc_status check_unused(const store *self, bc_error *error) {
    for (size_t kind = 0; kind < BC_COUNT(store_kinds); kind++) {
        if (has(self, store_kinds[kind].plural)) {
            return BC_FAIL(error, BC_ERR_CORRUPT,
                           "%s has a folder \"%s\" but no catalogue. Restore catalogue.db, or give "
                           "another --data-dir.",
                           self->folder, store_kinds[kind].plural);
        }
    }
    return BC_OK;
}

static bc_status connect_both(store *self, bool rebuilding, bc_error *error) {
    bool has_log = has(self, STORE_CATALOGUE "-wal");
    BC_TRY(rebuilding || has(self, STORE_CATALOGUE) ? BC_OK : check_unused(self, error));
    BC_TRY(store_connect(self, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &self->writer, error));
    sqlite3 *db = self->writer.db;
    /* Closing would fold the log into a catalogue that turns out not to be ours to change. */
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    int64_t format = 0;
    BC_TRY(store_schema_check(self, db, &format, error));
    BC_TRY(rebuilding || format > 0 ? BC_OK : check_unused(self, error));
    if (sqlite3_db_readonly(db, "main") && access(sqlite3_db_filename(db, "main"), W_OK) == 0) {
        return store_fail_catalogue(error, "its header forbids writing");
    }
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    /* Wiping a deleted result's pages would need room in the log for them all. */
    BC_TRY(store_run_script(
        db, "PRAGMA journal_mode = WAL; PRAGMA temp_store = MEMORY; PRAGMA secure_delete = FAST",
        error));
    BC_TRY(store_schema_upgrade(self, format, error));
    bc_error ignored;
    (void)store_keep_room(db, &ignored);
    return store_connect(self, SQLITE_OPEN_READWRITE, &self->reader, error);
}

static bc_status open_catalogue(store *self, bool rebuilding, bc_error *error) {
    bc_status status = connect_both(self, rebuilding, error);
    if (status == BC_ERR_DISK_FULL && store_release_reserve(self)) {
        store_disconnect(self);
        status = connect_both(self, rebuilding, error);
    }
    return status;
}

/* For when the catalogue may have lost records that have no copy. A folder that others extend
 * stays, unless they all go too. */
static bc_status set_aside_unclaimed(store *self, store_kind kind, bc_error *error) {
    for (bool moved = true; moved;) {
        BC_SCRATCH_BUFFER(ids);
        BC_TRY(store_ids_in(store_folder(self, kind, "").text, kind, &ids, error));
        moved = false;
        STORE_EACH_ID(id, &ids) {
            store_path folder = store_folder(self, kind, id->text);
            bool claimed = store_has_copy(self, id->text);
            BC_TRY(self->reader.db ? store_knows(self, kind, id->text, &claimed, error) : BC_OK);
            if (!claimed && !store_dataset_has_heir(folder.text)) {
                BC_TRY(set_aside(self, folder.text, error));
                moved = true;
            }
        }
    }
    return store_sync_folder(store_folder(self, kind, "").text, error);
}

/* The folders go first, so that a start after a crash in between does not take them for
 * leftovers. */
static bc_status replace_catalogue(store *self, bc_error *error) {
    store_disconnect(self);
    for (store_kind kind = 0; kind < BC_COUNT(store_kinds); kind++) {
        BC_TRY(make_folder(self, store_kinds[kind].plural, error));
        BC_TRY(set_aside_unclaimed(self, kind, error));
    }
    unlink(store_path_of(self, STORE_CATALOGUE "-shm").text);
    BC_TRY(set_aside(self, store_path_of(self, STORE_CATALOGUE "-wal").text, error));
    BC_TRY(set_aside(self, store_path_of(self, STORE_CATALOGUE).text, error));
    return open_catalogue(self, true, error);
}

typedef struct {
    store_kind kind;
    const char *id;
    const store_record *copy;
} mending;

static bc_status restore_row(sqlite3 *db, const void *context, bc_error *error) {
    const mending *item = context;
    return store_row_restore(db, item->kind, item->copy, error);
}

static bc_status drop_row(sqlite3 *db, const void *context, bc_error *error) {
    const mending *item = context;
    return store_row_delete(db, item->kind, item->id, error);
}

/* What cannot be written now is written at the next start. */
static void write_copy(const store *self, const char *id, const store_record *row) {
    bc_error ignored;
    if (store_copy_draft(self, row, &ignored) == BC_OK) {
        store_copy_publish(self, id);
    }
}

/* Leaves a record whole in both places, if it is in one. Otherwise it stays as a damaged copy with
 * no row, which keeps its folder and answers for its id. */
static bc_status mend(store *self, store_kind kind, const char *id, bc_error *error) {
    STORE_SCRATCH_RECORD(row);
    STORE_SCRATCH_RECORD(copy);
    bool named = store_is_id(kind, id);
    BC_TRY(store_record_of_row(self->writer.db, kind, id, &row, error));
    BC_TRY(named ? store_record_of_copy(self, self->writer.db, kind, id, &copy, error) : BC_OK);
    store_transaction change = {.commit = STORE_URGENT, .context = &(mending){kind, id, &copy}};
    if (copy.whole && (!row.whole || (row.unfinished && !copy.unfinished))) {
        server_log("restored", "id=%s", id);
        change.commit = STORE_UNSYNCED;
        change.change = restore_row;
        return store_write(self, &change, error);
    }
    bool same = copy.whole && strcmp(row.text.bytes, copy.text.bytes) == 0;
    if (named && (row.whole ? !same : row.exists && !copy.exists)) {
        write_copy(self, id, &row);
    }
    if (!row.whole) {
        server_log("damaged", "id=\"%s\"", server_escape(id).text);
    }
    change.change = drop_row;
    return row.exists && !row.sound && (!named || store_has_copy(self, id))
               ? store_write(self, &change, error)
               : BC_OK;
}

static bc_status mend_all(store *self, store_kind kind, bc_error *error) {
    BC_SCRATCH_BUFFER(ids);
    BC_TRY(store_all_ids(self, self->writer.db, kind, &ids, error));
    STORE_EACH_ID(id, &ids) {
        BC_TRY(mend(self, kind, id->text, error));
    }
    return BC_OK;
}

/* Removes the folders of uploads and jobs that were never committed, or were deleted. */
static bc_status sweep(store *self, store_kind kind, bc_error *error) {
    enum { UNKNOWN, LEFT_OVER, KEPT };
    const char *sql = kind == STORE_DATASET
                          ? "SELECT 2 FROM datasets WHERE id = ?1"
                          : "SELECT 1 + (state = 'succeeded' OR NOT " STORE_JOB_IS_SOUND
                            ") FROM jobs WHERE id = ?1";
    BC_SCRATCH_BUFFER(ids);
    BC_TRY(store_ids_in(store_folder(self, kind, "").text, kind, &ids, error));
    STORE_EACH_ID(id, &ids) {
        int64_t found = UNKNOWN;
        BC_TRY(
            store_read(self, &(store_query){sql, {id->text}, store_read_integer, &found}, error));
        if (found == LEFT_OVER || (found == UNKNOWN && !store_has_copy(self, id->text))) {
            store_folder_remove(self, kind, id->text);
        }
    }
    return BC_OK;
}

bc_status store_recover(store *self, bc_error *error) {
    bool has_copies = has(self, STORE_RECORDS);
    bc_status status = open_catalogue(self, false, error);
    if (status == BC_ERR_CORRUPT && has_copies) {
        server_log("rebuilding", "cause=\"%s\"", server_escape(error->detail).text);
        status = replace_catalogue(self, error);
    }
    BC_TRY(status);
    for (store_kind kind = 0; kind < BC_COUNT(store_kinds); kind++) {
        BC_TRY(make_folder(self, store_kinds[kind].plural, error));
        BC_TRY(has_copies ? BC_OK : set_aside_unclaimed(self, kind, error));
    }
    BC_TRY(make_folder(self, STORE_RECORDS, error));
    for (store_kind kind = 0; kind < BC_COUNT(store_kinds); kind++) {
        BC_TRY(mend_all(self, kind, error));
        BC_TRY(sweep(self, kind, error));
    }
    return store_sync_folder(self->folder, error);
}
