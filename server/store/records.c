#include "server/store/records.h"

#include "server/store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char first_line[] = "bcore record 2\n", draft_name[] = ".draft";

enum { FACTS = 3 }; /* sound, whole and unfinished come before the columns */

#define STATEMENTS(table, columns, values, sum, whole, unfinished)                                 \
    .of_row = SELECT_RECORD(table, columns, sum, whole, unfinished),                               \
    .of_copy = "WITH " table "(" columns ") AS (VALUES (" values                                   \
               ")) " SELECT_RECORD(table, columns, sum, whole, unfinished),                        \
    .seal = "UPDATE " table " SET checksum = " sum " WHERE id = ?1 AND checksum IS NULL",          \
    .restore = "INSERT OR REPLACE INTO " table "(" columns ") VALUES (" values ")"
#define SELECT_RECORD(table, columns, sum, whole, unfinished)                                      \
    "SELECT checksum IS " sum ", " whole ", " unfinished ", " columns " FROM " table               \
    " WHERE id = ?1"

static const struct {
    size_t columns;
    const char *of_row, *of_copy, *seal, *restore;
} tables[] = {
    [STORE_DATASET] = {4, STATEMENTS("datasets", STORE_DATASET_COLUMNS, "?, ?, ?, ?",
                                     STORE_DATASET_SUM, "1", "0")},
    [STORE_JOB] = {14,
                   STATEMENTS("jobs", STORE_JOB_COLUMNS, "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?",
                              STORE_JOB_SUM, "outcome_checksum IS " STORE_OUTCOME_SUM,
                              STORE_JOB_IS_UNFINISHED)},
};

void store_record_free(store_record *record) {
    bc_buffer_free(&record->text);
}

static bc_status read_facts(void *context, sqlite3_stmt *row, bc_error *error) {
    (void)error;
    store_record *record = context;
    record->exists = true;
    record->sound = sqlite3_column_int(row, 0);
    record->whole = record->sound && sqlite3_column_int(row, 1);
    record->unfinished = sqlite3_column_int(row, 2);
    return BC_OK;
}

/* No column is empty or has a line break, so NULL is an empty line. */
static bc_status read_row(void *context, sqlite3_stmt *row, bc_error *error) {
    bc_buffer *text = &((store_record *)context)->text;
    bc_buffer_append(text, first_line, strlen(first_line));
    for (int column = FACTS; column < sqlite3_column_count(row); column++) {
        if (sqlite3_column_type(row, column) != SQLITE_NULL) {
            const unsigned char *value = sqlite3_column_text(row, column);
            if (!value) {
                return BC_FAIL_MEMORY(error);
            }
            bc_buffer_append(text, value, sqlite3_column_bytes(row, column));
        }
        bc_buffer_append(text, "\n", 1);
    }
    BC_TRY(bc_buffer_status(text, error));
    return read_facts(context, row, error);
}

bc_status store_record_of_row(sqlite3 *db, store_kind kind, const char *id, store_record *record,
                              bc_error *error) {
    return store_execute(db, &(store_query){tables[kind].of_row, {id}, read_row, record}, error);
}

/* Runs `query` with a copy's columns as its values, if the text has that shape. */
static bc_status execute_on_copy(sqlite3 *db, store_kind kind, const bc_buffer *text,
                                 store_query query, bc_error *error) {
    if (strncmp(text->bytes, first_line, strlen(first_line)) != 0) {
        return BC_OK;
    }
    BC_SCRATCH(scratch);
    char *lines = BC_COPY(&scratch, char, text->bytes, text->size + 1);
    BC_TRY(bc_arena_status(&scratch, error));
    char *rest = lines + strlen(first_line);
    for (size_t column = 0; rest && column < tables[kind].columns; column++) {
        const char *line = strsep(&rest, "\n");
        query.values[column] = *line ? line : NULL;
    }
    return rest == lines + text->size ? store_execute(db, &query, error) : BC_OK;
}

static bc_status read_whole(int file, bc_buffer *contents, bc_error *error) {
    struct stat facts;
    if (fstat(file, &facts) != 0) {
        return store_fail_errno(error, "read a record");
    }
    char *bytes = bc_buffer_extend(contents, facts.st_size);
    BC_TRY(bc_buffer_status(contents, error));
    return store_read_exactly(file, bytes, facts.st_size, 0, error);
}

bc_status store_record_of_copy(const store *self, sqlite3 *db, store_kind kind, const char *id,
                               store_record *record, bc_error *error) {
    int file = open(store_copy_path(self, id).text, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno == ENOENT ? BC_OK : store_fail_errno(error, "open a record");
    }
    bc_status status = read_whole(file, &record->text, error);
    close(file);
    BC_TRY(status);
    record->exists = true;
    if (record->text.size < strlen(first_line) ||
        strncmp(record->text.bytes + strlen(first_line), id, strlen(id)) != 0) {
        return BC_OK;
    }
    store_query judge = {.sql = tables[kind].of_copy, .read = read_facts, .context = record};
    return execute_on_copy(db, kind, &record->text, judge, error);
}

bc_status store_row_seal(sqlite3 *db, store_kind kind, const char *id, bc_error *error) {
    return store_execute(db, &(store_query){.sql = tables[kind].seal, .values = {id}}, error);
}

bc_status store_row_restore(sqlite3 *db, store_kind kind, const store_record *copy,
                            bc_error *error) {
    return execute_on_copy(db, kind, &copy->text, (store_query){.sql = tables[kind].restore},
                           error);
}

store_path store_copy_path(const store *self, const char *id) {
    store_path path;
    snprintf(path.text, sizeof path.text, "%s/" STORE_RECORDS "/%s", self->folder, id);
    return path;
}

bool store_has_copy(const store *self, const char *id) {
    return access(store_copy_path(self, id).text, F_OK) == 0;
}

bc_status store_copy_draft(const store *self, const store_record *record, bc_error *error) {
    int file = open(store_copy_path(self, draft_name).text,
                    O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0) {
        return store_fail_errno(error, "write a record");
    }
    bc_status status = BC_OK;
    for (size_t done = 0; status == BC_OK && done < record->text.size;) {
        ssize_t count = write(file, record->text.bytes + done, record->text.size - done);
        status = count < 0 ? store_fail_errno(error, "write a record") : BC_OK;
        done += count;
    }
    close(file);
    if (status != BC_OK) {
        store_copy_publish(self, NULL);
    }
    return status;
}

void store_copy_publish(const store *self, const char *id) {
    store_path draft = store_copy_path(self, draft_name);
    if (!id || rename(draft.text, store_copy_path(self, id).text) != 0) {
        unlink(draft.text);
    }
}

bc_status store_copy_remove(const store *self, const char *id, bc_error *error) {
    if (unlink(store_copy_path(self, id).text) != 0 && errno != ENOENT) {
        return store_fail_errno(error, "remove a record");
    }
    /* Without this sync a power cut can at worst bring the record back, which is no reason to
     * refuse a deletion on a disk that is in trouble. */
    bc_error ignored;
    (void)store_sync_folder(store_copy_path(self, "").text, &ignored);
    return BC_OK;
}

bc_status store_knows(store *self, store_kind kind, const char *id, bool *knows, bc_error *error) {
    char sql[64];
    snprintf(sql, sizeof sql, "SELECT 1 FROM %s WHERE id = ?1", store_kinds[kind].plural);
    int64_t has_row = 0;
    BC_TRY(store_read(self, &(store_query){sql, {id}, store_read_integer, &has_row}, error));
    *knows = has_row || (store_is_id(kind, id) && store_has_copy(self, id));
    return BC_OK;
}

static int compare_ids(const void *left, const void *right) {
    return strcmp(left, right);
}

bc_status store_all_ids(const store *self, sqlite3 *db, store_kind kind, bc_buffer *ids,
                        bc_error *error) {
    BC_SCRATCH_BUFFER(found);
    char sql[64];
    snprintf(sql, sizeof sql, "SELECT id FROM %s NOT INDEXED", store_kinds[kind].plural);
    BC_TRY(store_execute(db, &(store_query){.sql = sql, .read = store_append_id, .context = &found},
                         error));
    BC_TRY(store_ids_in(store_copy_path(self, "").text, kind, &found, error));
    if (found.size > 0) {
        qsort(found.bytes, found.size / sizeof(store_id), sizeof(store_id), compare_ids);
    }
    const char *last = NULL;
    STORE_EACH_ID(id, &found) {
        if (!last || strcmp(last, id->text) != 0) {
            bc_buffer_append(ids, id, sizeof *id);
        }
        last = id->text;
    }
    return bc_buffer_status(ids, error);
}
