/* The store's inside: its connections to SQLite. Only for server/store. */
#pragma once

#include "server/store/store.h"

#include <pthread.h>
#include <sqlite3.h>

#define STORE_CATALOGUE "catalogue.db"

typedef struct {
    sqlite3 *db;
    pthread_mutex_t mutex;
} store_connection;

struct store {
    char *folder;
    int lock; /* the folder, open and locked */
    /* Two, so that no reader waits for a commit's sync. */
    store_connection writer, reader;
};

typedef struct {
    const char *noun, *id_prefix;
    const char *plural;   /* names its table and its folder */
    const char *is_sound; /* SQL: whether a row matches its checksum */
} store_kind_names;

extern const store_kind_names store_kinds[2];

typedef bc_status store_row_reader(void *context, sqlite3_stmt *row, bc_error *error);

typedef struct {
    const char *sql;
    const char *values[16]; /* for ?1, ?2, …: a column's type turns text into a number */
    store_row_reader *read;
    void *context;
} store_query;

typedef struct {
    char text[24];
} store_number;

store_number store_number_of(uint64_t value);

/* Over a bc_buffer of store_id. */
#define STORE_EACH_ID(id, ids)                                                                     \
    for (const store_id *(id) = (const store_id *)(ids)->bytes;                                    \
         (id) && (const char *)(id) < (ids)->bytes + (ids)->size; (id)++)

/* catalogue.c: statements. */

/* `flags` are sqlite3_open_v2's. */
bc_status store_connect(const store *self, int flags, store_connection *connection,
                        bc_error *error);
/* Only the reader, which cannot write. */
bc_status store_connect_to_read(store *self, bc_error *error);
void store_disconnect(store *self);
/* These take a connection that the caller holds. */
bc_status store_execute(sqlite3 *db, const store_query *query, bc_error *error);
bc_status store_run_script(sqlite3 *db, const char *sql, bc_error *error);
bc_status store_select_integer(sqlite3 *db, const char *sql, int64_t *value, bc_error *error);
/* One statement on the reader. */
bc_status store_read(store *self, const store_query *query, bc_error *error);

/* Row readers for the first column: into an int64_t, a store_id, and a json_t *. */
store_row_reader store_read_integer, store_read_id, store_read_json;
/* And onto a bc_buffer: its text, or a store_id. */
store_row_reader store_append_text, store_append_id;
bc_status store_column_json(sqlite3_stmt *row, int column, json_t **value, bc_error *error);
bc_status store_parse(const char *text, json_t **value, bc_error *error);

/* Clear errno before the call that failed. */
bc_status store_fail_sqlite(sqlite3 *db, bc_error *error);
/* Each is BC_ERR_CORRUPT. */
bc_status store_fail_catalogue(bc_error *error, const char *finding);
bc_status store_fail_record(bc_error *error, const char *id);

/* commit.c: transactions. */

/* Any but STORE_DURABLE also works on a full disk. */
typedef enum {
    STORE_UNSYNCED, /* a job starts, or goes back to the queue */
    STORE_DURABLE,  /* something new is stored */
    STORE_URGENT    /* also durable: a failure, a cancel, a deletion */
} store_commit;

typedef struct {
    store_commit commit;
    bc_status (*change)(sqlite3 *db, const void *context, bc_error *error);
    const void *context;
    /* Optional: the row that `change` writes, with NULL as its checksum. It then gets one and,
     * unless the commit is STORE_UNSYNCED, its copy. */
    store_kind kind;
    const char *id;
} store_transaction;

/* A failure rolls it back. */
bc_status store_write(store *self, const store_transaction *transaction, bc_error *error);
/* Gives the catalogue's file blocks for all its pages, and its log blocks for a few commits. A
 * deletion then needs no free space, which another program might take as soon as there is any. */
bc_status store_keep_room(sqlite3 *db, bc_error *error);
/* Frees a file that is kept for the purpose, if it is still there. */
bool store_release_reserve(const store *self);

/* documents.c */

bc_status store_fail_unknown(bc_error *error, store_kind kind, const char *id);
/* For an id with no row: unknown or, if it has a copy, damaged. */
bc_status store_fail_absent(const store *self, store_kind kind, const char *id, bc_error *error);
bc_status store_row_delete(sqlite3 *db, store_kind kind, const char *id, bc_error *error);

/* folders.c */

/* Neither locked nor connected. Close it with store_close. */
bc_status store_new(const char *folder, store **made, bc_error *error);
bool store_is_id(store_kind kind, const char *text);
/* `name` in the data folder. */
store_path store_path_of(const store *self, const char *name);
bc_status store_sync_folder(const char *path, bc_error *error);
/* BC_ERR_CORRUPT if the file ends first. */
bc_status store_read_exactly(int file, void *bytes, size_t size, uint64_t offset, bc_error *error);

typedef bc_status store_entry_visitor(void *context, int folder, const char *name, bc_error *error);
/* All entries but "." and "..". A folder that does not exist has none. Allocates nothing. */
bc_status store_visit_folder(const char *path, store_entry_visitor *visit, void *context,
                             bc_error *error);
/* Appends a store_id for each entry that is named by an id of that kind. */
bc_status store_ids_in(const char *path, store_kind kind, bc_buffer *ids, bc_error *error);

/* job_files.c */

/* Reads the files that the job has now, and appends their list for its record. */
bc_status store_job_files_describe(const store *self, const char *id, bc_buffer *list,
                                   bc_error *error);
bc_status store_job_files_verify(store *self, const char *id, bc_error *error);

/* recovery.c */

/* Connects a locked store, mends what is damaged, and removes what a crash left behind. */
bc_status store_recover(store *self, bc_error *error);
