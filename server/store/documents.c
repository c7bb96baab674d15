/* What the catalogue does alike for datasets and jobs: get, list and delete. */
#include "server/base/limits.h"
#include "server/base/log.h"
#include "server/store/records.h"
#include "server/store/schema.h"

#include <string.h>
#include <sys/statvfs.h>

enum { SQL_BYTES = 512 };

bc_status store_fail_unknown(bc_error *error, store_kind kind, const char *id) {
    return BC_FAIL(error, BC_ERR_NOT_FOUND, "There is no %s \"%.80s\". GET /v1/%s lists them.",
                   store_kinds[kind].noun, server_escape(id).text, store_kinds[kind].plural);
}

bc_status store_fail_absent(const store *self, store_kind kind, const char *id, bc_error *error) {
    return store_is_id(kind, id) && store_has_copy(self, id) ? store_fail_record(error, id)
                                                             : store_fail_unknown(error, kind, id);
}

bc_status store_get(store *self, store_kind kind, const char *id, json_t **document,
                    bc_error *error) {
    char sql[SQL_BYTES];
    snprintf(sql, sizeof sql, "SELECT %s, verified(?1, id = ?1 AND %s) FROM %s WHERE id = ?1",
             document ? "document" : "'[]'", document ? store_kinds[kind].is_sound : "1",
             store_kinds[kind].plural);
    json_auto_t *found = NULL;
    BC_TRY(store_read(self, &(store_query){sql, {id}, store_read_json, &found}, error));
    if (!found) {
        return store_fail_absent(self, kind, id, error);
    }
    if (document) {
        *document = json_incref(found);
    }
    return BC_OK;
}

typedef struct {
    size_t limit, bytes;
    json_t *items;
    int64_t last;
    bool more;
} page_reader;

static bc_status read_item(void *context, sqlite3_stmt *row, bc_error *error) {
    page_reader *page = context;
    if (json_array_size(page->items) == page->limit || page->bytes > SERVER_MAX_PAGE_BYTES) {
        page->more = true;
        return BC_OK;
    }
    json_t *item = NULL;
    BC_TRY(store_column_json(row, 0, &item, error));
    page->bytes += sqlite3_column_bytes(row, 0);
    page->last = sqlite3_column_int64(row, 1);
    return json_array_append_new(page->items, item) == 0 ? BC_OK : BC_FAIL_MEMORY(error);
}

bc_status store_list(store *self, store_kind kind, const store_page *page, json_t **list,
                     bc_error *error) {
    char sql[SQL_BYTES];
    snprintf(sql, sizeof sql,
             "SELECT document, position, verified(id, %s) FROM %s WHERE position < ?1 %s "
             "ORDER BY position DESC LIMIT ?2",
             store_kinds[kind].is_sound, store_kinds[kind].plural,
             page->state ? "AND state = ?3" : "");
    store_number before = store_number_of(page->after ? page->after : INT64_MAX);
    store_number rows = store_number_of(page->limit + 1);
    json_auto_t *items = json_array();
    BC_TRY(api_built(items, error));
    page_reader reader = {.limit = page->limit, .items = items};
    store_query query = {sql, {before.text, rows.text, page->state}, read_item, &reader};
    BC_TRY(store_read(self, &query, error));
    store_number next = store_number_of(reader.last);
    *list = json_pack("{sO so}", "items", items, "next",
                      reader.more ? json_string(next.text) : json_null());
    return api_built(*list, error);
}

bc_status store_row_delete(sqlite3 *db, store_kind kind, const char *id, bc_error *error) {
    char sql[SQL_BYTES];
    snprintf(sql, sizeof sql, "DELETE FROM %s WHERE id = ?1", store_kinds[kind].plural);
    return store_execute(db, &(store_query){.sql = sql, .values = {id}}, error);
}

typedef struct {
    const store *store;
    store_kind kind;
    const char *id;
} deletion;

static bc_status delete_record(sqlite3 *db, const void *context, bc_error *error) {
    const deletion *target = context;
    store_id active = {0};
    store_query find = {"SELECT id FROM jobs WHERE " STORE_JOB_IS_UNFINISHED
                        " AND (id = ?1 OR instr(needs, ?1)) LIMIT 1",
                        {target->id},
                        store_read_id,
                        &active};
    BC_TRY(store_execute(db, &find, error));
    if (strcmp(active.text, target->id) == 0) {
        return BC_FAIL(error, BC_ERR_CONFLICT, "Job %s has not ended. Wait for it, or cancel it.",
                       active.text);
    }
    if (active.text[0]) {
        return BC_FAIL(error, BC_ERR_CONFLICT,
                       "This %s is in use while %s is queued or running. Wait for that job, or "
                       "cancel it.",
                       store_kinds[target->kind].noun, active.text);
    }
    BC_TRY(store_row_delete(db, target->kind, target->id, error));
    return sqlite3_changes(db) || store_has_copy(target->store, target->id)
               ? store_copy_remove(target->store, target->id, error)
               : store_fail_unknown(error, target->kind, target->id);
}

bc_status store_delete(store *self, store_kind kind, const char *id, bc_error *error) {
    if (!store_is_id(kind, id)) {
        return store_fail_unknown(error, kind, id);
    }
    store_transaction removal = {
        .commit = STORE_URGENT, .change = delete_record, .context = &(deletion){self, kind, id}};
    bc_status status = store_write(self, &removal, error);
    if (status == BC_ERR_DISK_FULL) {
        return BC_FAIL(error, status,
                       "The disk is too full even to record a deletion. Free 1 MiB of it by other "
                       "means, and try again.");
    }
    BC_TRY(status);
    store_folder_remove(self, kind, id);
    return BC_OK;
}

static bc_status read_counts(void *context, sqlite3_stmt *row, bc_error *error) {
    (void)error;
    store_usage *usage = context;
    usage->datasets = sqlite3_column_int64(row, 0);
    usage->jobs = sqlite3_column_int64(row, 1);
    return BC_OK;
}

bc_status store_measure(store *self, store_usage *usage, bc_error *error) {
    struct statvfs disk;
    if (fstatvfs(self->lock, &disk) != 0) {
        return store_fail_errno(error, "measure the disk");
    }
    usage->free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    const char *sql = "SELECT (SELECT count(*) FROM datasets), (SELECT count(*) FROM jobs)";
    return store_read(self, &(store_query){.sql = sql, .read = read_counts, .context = usage},
                      error);
}

static bc_status execute_query(sqlite3 *db, const void *query, bc_error *error) {
    return store_execute(db, query, error);
}

bc_status store_dataset_add(store *self, const char *id, const json_t *document, bc_error *error) {
    BC_SCRATCH_BUFFER(text);
    BC_TRY(store_dump(document, &text, error));
    store_query insert = {.sql = "INSERT INTO datasets (id, document) VALUES (?1, ?2)",
                          .values = {id, text.bytes}};
    return store_write(
        self, &(store_transaction){STORE_DURABLE, execute_query, &insert, STORE_DATASET, id},
        error);
}
