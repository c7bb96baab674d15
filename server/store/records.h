/* A dataset's or a job's record is kept twice: as a row of the catalogue, and as the file
 * records/ID. Each has checksums, so either can restore the other. Only for server/store.
 *
 * A copy gets its name only after its row's commit, and is removed, durably, before its row is.
 * So where there is a copy, there must be a row. Writing one costs no sync. */
#pragma once

#include "server/store/catalogue.h"

#define STORE_RECORDS "records"

/* Free `text` after use. */
typedef struct {
    bc_buffer text; /* a line with the format, and one for each column */
    bool exists;
    bool sound; /* all but a job's result and list of files matches its checksum */
    bool whole; /* those do too */
    bool unfinished;
} store_record;

void store_record_free(store_record *record);
#define STORE_SCRATCH_RECORD(name)                                                                 \
    store_record name __attribute__((cleanup(store_record_free))) = {0}

/* These take a connection that the caller holds. */
bc_status store_record_of_row(sqlite3 *db, store_kind kind, const char *id, store_record *record,
                              bc_error *error);
bc_status store_record_of_copy(const store *self, sqlite3 *db, store_kind kind, const char *id,
                               store_record *record, bc_error *error);
/* Gives a row whose checksum is NULL its checksum. */
bc_status store_row_seal(sqlite3 *db, store_kind kind, const char *id, bc_error *error);
/* In place of any row that it clashes with. */
bc_status store_row_restore(sqlite3 *db, store_kind kind, const store_record *copy,
                            bc_error *error);

store_path store_copy_path(const store *self, const char *id);
bool store_has_copy(const store *self, const char *id);
/* Writing a copy has two steps, and one copy at a time is between them. */
bc_status store_copy_draft(const store *self, const store_record *record, bc_error *error);
/* With no id, drops the draft. If this fails, the next start writes the copy. */
void store_copy_publish(const store *self, const char *id);
bc_status store_copy_remove(const store *self, const char *id, bc_error *error);

/* Whether it has a row or a copy. */
bc_status store_knows(store *self, store_kind kind, const char *id, bool *knows, bc_error *error);
/* Appends the store_id of all that has a row or a copy, once each. */
bc_status store_all_ids(const store *self, sqlite3 *db, store_kind kind, bc_buffer *ids,
                        bc_error *error);
