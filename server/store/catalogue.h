/* The store's inside: its connections to SQLite. Only for server/store. */
#pragma once

#include "server/store/store.h"

#include <pthread.h>
#include <sqlite3.h>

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
    const char *plural; /* names its table and its folder */
} store_kind_names;

extern const store_kind_names store_kinds[2];

typedef bc_status store_row_reader(void *context, sqlite3_stmt *row, bc_error *error);

typedef struct {
    const char *sql;
    const char *values[8]; /* for ?1, ?2, …: a column's type turns text into a number */
    store_row_reader *read;
    void *context;
} store_query;

typedef struct {
    char text[24];
} store_number;

store_number store_number_of(uint64_t value);

bc_status store_catalogue_open(store *self, bc_error *error);
void store_catalogue_close(store *self);

/* One statement, on a connection that the caller holds. */
bc_status store_execute(sqlite3 *db, const store_query *query, bc_error *error);
/* One statement on the reader. */
bc_status store_read(store *self, const store_query *query, bc_error *error);

/* On a full disk, any but STORE_DURABLE may use the reserve. */
typedef enum {
    STORE_UNSYNCED, /* a job starts, or goes back to the queue */
    STORE_DURABLE,  /* something new is stored */
    STORE_URGENT    /* also durable: a failure, a cancel, a deletion */
} store_commit;

typedef bc_status store_change(sqlite3 *db, const void *context, bc_error *error);
/* Runs `change` in a transaction, which a failure rolls back. */
bc_status store_write(store *self, store_commit commit, store_change *change, const void *context,
                      bc_error *error);

/* Row readers for the first column: into an int64_t, a store_id, and a json_t *. */
store_row_reader store_read_integer, store_read_id, store_read_json;
bc_status store_column_json(sqlite3_stmt *row, int column, json_t **value, bc_error *error);
bc_status store_parse(const char *text, json_t **value, bc_error *error);

bc_status store_fail_unknown(bc_error *error, store_kind kind, const char *id);
bool store_is_id(store_kind kind, const char *text);
/* `name` in the data folder. */
store_path store_path_of(const store *self, const char *name);
/* Removes the folders that the catalogue does not vouch for. */
bc_status store_sweep(store *self, store_kind kind, bc_error *error);
