/* The catalogue's tables, as pieces of SQL. Only for server/store.
 *
 * A row's `checksum` covers its other columns, except a job's `files` and `result`. Those are long
 * and seldom read, so they come last and have `outcome_checksum`. */
#pragma once

#include "server/store/catalogue.h"

#define STORE_DATASET_COLUMNS "id, position, checksum, document"
#define STORE_JOB_COLUMNS                                                                          \
    "id, position, checksum, state, crashes, least_memory, wanted_memory, idempotency_key, "       \
    "needs, outcome_checksum, document, request, files, result"

#define STORE_DATASET_SUM "xxh3(id, position, document)"
#define STORE_JOB_SUM                                                                              \
    "xxh3(id, position, state, crashes, least_memory, wanted_memory, idempotency_key, needs, "     \
    "outcome_checksum, document, request)"
#define STORE_OUTCOME_SUM "xxh3(id, files, result)"

#define STORE_JOB_IS_SOUND "checksum IS " STORE_JOB_SUM
#define STORE_JOB_IS_WHOLE STORE_JOB_IS_SOUND " AND outcome_checksum IS " STORE_OUTCOME_SUM
#define STORE_JOB_IS_UNFINISHED "state IN ('queued', 'running')"

/* Gives a connection two functions. xxh3(values…) is their checksum, as text. verified(id, holds)
 * fails the statement with STORE_DAMAGED_ROW, and the id as its message, unless `holds`. */
int store_add_functions(sqlite3 *db);
enum { STORE_DAMAGED_ROW = SQLITE_CONSTRAINT_FUNCTION };

/* Only reads. Sets `format`, to 0 for an empty catalogue. BC_ERR_CORRUPT unless its tables and
 * indexes can be trusted to find every row. */
bc_status store_schema_check(const store *self, sqlite3 *db, int64_t *format, bc_error *error);
/* From that format to the present one, in one transaction. */
bc_status store_schema_upgrade(store *self, int64_t format, bc_error *error);
