#include "server/store/schema.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum { APPLICATION_ID = 0x62636f72 /* "bcor" */, SCHEMA_STATEMENTS = 3 };

/* `position` orders the lists and is their cursor. `needs` has the ids that may not be deleted
 * until the job ends. `files` is described in job_files.c. */
static const char schema[] =
    "CREATE TABLE datasets ("
    "  id TEXT NOT NULL UNIQUE, position INTEGER PRIMARY KEY AUTOINCREMENT, checksum TEXT,"
    "  document TEXT NOT NULL);"
    "CREATE TABLE jobs ("
    "  id TEXT NOT NULL UNIQUE, position INTEGER PRIMARY KEY AUTOINCREMENT, checksum TEXT,"
    "  state TEXT NOT NULL, crashes INTEGER NOT NULL DEFAULT 0, least_memory INTEGER NOT NULL,"
    "  wanted_memory INTEGER NOT NULL, idempotency_key TEXT UNIQUE, needs TEXT,"
    "  outcome_checksum TEXT, document TEXT NOT NULL, request TEXT, files TEXT, result TEXT);"
    "CREATE INDEX jobs_by_state ON jobs (state, position);";

static void xxh3(sqlite3_context *call, int count, sqlite3_value **values) {
    uint64_t sum = 0;
    for (int i = 0; i < count; i++) {
        const unsigned char *text = sqlite3_value_text(values[i]);
        if (!text && sqlite3_value_type(values[i]) != SQLITE_NULL) {
            sqlite3_result_error_nomem(call);
            return;
        }
        sum = XXH3_64bits_withSeed(text, sqlite3_value_bytes(values[i]), sum);
    }
    char digits[2 * sizeof sum + 1];
    snprintf(digits, sizeof digits, "%016" PRIx64, sum);
    sqlite3_result_text(call, digits, -1, SQLITE_TRANSIENT);
}

static void verified(sqlite3_context *call, int count, sqlite3_value **values) {
    (void)count;
    if (!sqlite3_value_int(values[1])) {
        const char *id = (const char *)sqlite3_value_text(values[0]);
        sqlite3_result_error(call, id ? id : "", -1);
        sqlite3_result_error_code(call, STORE_DAMAGED_ROW);
    }
}

int store_add_functions(sqlite3 *db) {
    int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;
    int code = sqlite3_create_function(db, "xxh3", -1, flags, NULL, xxh3, NULL, NULL);
    return code != SQLITE_OK
               ? code
               : sqlite3_create_function(db, "verified", 2, flags, NULL, verified, NULL, NULL);
}

static bc_status read_finding(void *context, sqlite3_stmt *row, bc_error *error) {
    (void)context;
    const char *finding = (const char *)sqlite3_column_text(row, 0);
    if (!finding) {
        return BC_FAIL_MEMORY(error);
    }
    const char *last_line = strrchr(finding, '\n');
    return strcmp(finding, "ok") == 0
               ? BC_OK
               : store_fail_catalogue(error, last_line ? last_line + 1 : finding);
}

static bc_status check_tables(sqlite3 *db, int64_t format, bc_error *error) {
    /* The upgrade reads only the tables, and makes their indexes anew. */
    const char *sql = format == 1 ? "PRAGMA quick_check(1)" : "PRAGMA integrity_check(1)";
    BC_TRY(store_execute(db, &(store_query){.sql = sql, .read = read_finding}, error));
    int64_t known = 0;
    store_query count = {"SELECT count(*) FROM sqlite_schema WHERE instr(?1, sql || ';')",
                         {schema},
                         store_read_integer,
                         &known};
    BC_TRY(store_execute(db, &count, error));
    return format == 1 || known == SCHEMA_STATEMENTS
               ? BC_OK
               : store_fail_catalogue(error, "its tables are not those of its format");
}

bc_status store_schema_check(const store *self, sqlite3 *db, int64_t *format, bc_error *error) {
    int64_t application = 0, tables = 0;
    BC_TRY(store_select_integer(db, "PRAGMA user_version", format, error));
    if (*format > STORE_FORMAT) {
        return BC_FAIL(error, BC_ERR_UNSUPPORTED,
                       "The store in %s has format %" PRId64 ", which is newer than this bcored's "
                       "%d. Upgrade bcored, or give another --data-dir. If no newer bcored has "
                       "used it, catalogue.db is damaged: move that file away, and it is rebuilt.",
                       self->folder, *format, STORE_FORMAT);
    }
    BC_TRY(store_select_integer(db, "PRAGMA application_id", &application, error));
    BC_TRY(store_select_integer(db, "SELECT count(*) FROM sqlite_schema", &tables, error));
    if (tables == 0 && *format == 0) {
        return BC_OK;
    }
    if (application != APPLICATION_ID || *format < 1) {
        return BC_FAIL(error, BC_ERR_CORRUPT,
                       "%s/catalogue.db belongs to another program, or is damaged. Give another "
                       "--data-dir, or restore this one from a backup.",
                       self->folder);
    }
    return check_tables(db, *format, error);
}

static bc_status create_tables(sqlite3 *db, const void *context, bc_error *error) {
    (void)context;
    char stamps[96];
    snprintf(stamps, sizeof stamps, "PRAGMA application_id = %d; PRAGMA user_version = %d",
             APPLICATION_ID, STORE_FORMAT);
    BC_TRY(store_run_script(db, schema, error));
    return store_run_script(db, stamps, error);
}

static bc_status add_files(const store *self, sqlite3 *db, bc_error *error) {
    BC_SCRATCH_BUFFER(ids);
    store_query find = {.sql = "SELECT id FROM jobs WHERE state = 'succeeded'",
                        .read = store_append_id,
                        .context = &ids};
    BC_TRY(store_execute(db, &find, error));
    STORE_EACH_ID(id, &ids) {
        BC_SCRATCH_BUFFER(files);
        BC_TRY(store_job_files_describe(self, id->text, &files, error));
        store_query update = {.sql = "UPDATE jobs SET files = ?2 WHERE id = ?1",
                              .values = {id->text, files.bytes}};
        BC_TRY(store_execute(db, &update, error));
    }
    return BC_OK;
}

#define DOCUMENT_HAS(column)                                                                       \
    "iif(json_valid(document), json_extract(document, '$." column "') = " column ", 0)"

/* Format 1 has no checksums, so what it holds is taken as it is found. Only a row that is at odds
 * with itself is left without one, which marks it as damaged. */
static bc_status upgrade_format_1(sqlite3 *db, const void *self, bc_error *error) {
    BC_TRY(store_run_script(db,
                            "DROP INDEX jobs_by_state;"
                            "ALTER TABLE datasets RENAME TO old_datasets;"
                            "ALTER TABLE jobs RENAME TO old_jobs",
                            error));
    BC_TRY(create_tables(db, NULL, error));
    BC_TRY(store_run_script(
        db,
        "INSERT INTO datasets (id, position, document)"
        "  SELECT id, position, document FROM old_datasets NOT INDEXED;"
        "INSERT INTO jobs (id, position, state, crashes, least_memory, wanted_memory,"
        "                  idempotency_key, needs, document, request, result)"
        "  SELECT id, position, state, crashes, least_memory, wanted_memory, idempotency_key,"
        "         (SELECT group_concat(needed, ' ') FROM needs WHERE job = id), document, request,"
        "         result FROM old_jobs NOT INDEXED;"
        "DROP TABLE old_datasets; DROP TABLE old_jobs; DROP TABLE needs",
        error));
    BC_TRY(add_files(self, db, error));
    return store_run_script(db,
                            "UPDATE jobs SET outcome_checksum = " STORE_OUTCOME_SUM
                            "  WHERE result IS NULL OR json_valid(result);"
                            "UPDATE jobs SET checksum = " STORE_JOB_SUM
                            "  WHERE " DOCUMENT_HAS("id") " AND " DOCUMENT_HAS(
                                "state") ";"
                                         "UPDATE datasets SET checksum = " STORE_DATASET_SUM
                                         " WHERE " DOCUMENT_HAS("id"),
                            error);
}

bc_status store_schema_upgrade(store *self, int64_t format, bc_error *error) {
    store_transaction upgrade = {.commit = STORE_DURABLE,
                                 .change = format == 0 ? create_tables : upgrade_format_1,
                                 .context = self};
    return format == STORE_FORMAT ? BC_OK : store_write(self, &upgrade, error);
}
