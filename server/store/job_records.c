/* Jobs in the catalogue. Its transactions settle every race: between a cancel and an end, between
 * two uses of a key, and between a submission and the deletion of what it needs. */
#include "server/store/catalogue.h"

#include <string.h>

const char *const store_state_names[STORE_STATE_COUNT] = {"queued", "running", "succeeded",
                                                          "failed", "cancelled"};

typedef struct {
    const store_job *job;
    const store_submission *submission;
    const char *document, *request, *result; /* as JSON */
} job_change;

static bc_status add_need(sqlite3 *db, const char *job, const char *needed, bc_error *error) {
    int64_t exists = 0;
    store_query find = {
        "SELECT 1 FROM datasets WHERE id = ?1 UNION SELECT 1 FROM jobs WHERE id = ?1",
        {needed},
        store_read_integer,
        &exists};
    BC_TRY(store_execute(db, &find, error));
    if (!exists) {
        return store_fail_unknown(error, store_is_id(STORE_JOB, needed) ? STORE_JOB : STORE_DATASET,
                                  needed);
    }
    store_query insert = {.sql = "INSERT OR IGNORE INTO needs VALUES (?1, ?2)",
                          .values = {job, needed}};
    return store_execute(db, &insert, error);
}

static bc_status insert_job(sqlite3 *db, const void *context, bc_error *error) {
    const job_change *change = context;
    const store_job *job = change->job;
    store_number least = store_number_of(bc_min(job->least_memory, INT64_MAX));
    store_number wanted = store_number_of(bc_min(job->wanted_memory, INT64_MAX));
    store_query insert = {
        .sql = "INSERT INTO jobs (id, state, least_memory, wanted_memory, idempotency_key, "
               "document, request) VALUES (?1, 'queued', ?2, ?3, ?4, ?5, ?6) "
               "ON CONFLICT (idempotency_key) DO NOTHING",
        .values = {job->id, least.text, wanted.text, change->submission->key, change->document,
                   change->request}};
    BC_TRY(store_execute(db, &insert, error));
    if (!sqlite3_changes(db)) {
        return BC_FAIL(error, BC_ERR_CONFLICT, "Another job has this Idempotency-Key.");
    }
    const bc_strings *needs = change->submission->needs;
    for (size_t i = 0; i < needs->count; i++) {
        BC_TRY(add_need(db, job->id, needs->items[i], error));
    }
    return BC_OK;
}

bc_status store_job_add(store *self, const store_job *job, const store_submission *submission,
                        bc_error *error) {
    BC_SCRATCH_BUFFER(document);
    BC_SCRATCH_BUFFER(request);
    BC_TRY(store_dump(job->document, &document, error));
    if (submission->key) {
        BC_TRY(store_dump(submission->request, &request, error));
    }
    job_change change = {job, submission, document.bytes, request.bytes, NULL};
    return store_write(self, STORE_DURABLE, insert_job, &change, error);
}

typedef struct {
    const json_t *request;
    json_t **document;
} key_search;

static bc_status read_keyed(void *context, sqlite3_stmt *row, bc_error *error) {
    const key_search *search = context;
    json_auto_t *first = NULL;
    BC_TRY(store_column_json(row, 0, &first, error));
    if (!json_equal(first, search->request)) {
        return BC_FAIL(error, BC_ERR_KEY_REUSED,
                       "This Idempotency-Key was first sent with another body. Use a new key for "
                       "a new job.");
    }
    return store_column_json(row, 1, search->document, error);
}

bc_status store_job_by_key(store *self, const store_submission *submission, json_t **document,
                           bc_error *error) {
    *document = NULL;
    if (!submission->key) {
        return BC_OK;
    }
    store_query find = {"SELECT request, document FROM jobs WHERE idempotency_key = ?1",
                        {submission->key},
                        read_keyed,
                        &(key_search){submission->request, document}};
    return store_read(self, &find, error);
}

static bc_status update_job(sqlite3 *db, const void *context, bc_error *error) {
    const job_change *change = context;
    const store_job *job = change->job;
    store_number crashes = store_number_of(job->crashes);
    store_query update = {
        .sql = "UPDATE jobs SET state = ?2, crashes = ?3, document = ?4, result = ?5 "
               "WHERE id = ?1 AND state IN ('queued', 'running')",
        .values = {job->id, store_state_names[job->state], crashes.text, change->document,
                   change->result}};
    BC_TRY(store_execute(db, &update, error));
    if (!sqlite3_changes(db)) {
        return BC_FAIL(error, BC_ERR_CONFLICT, "The job has already ended.");
    }
    if (job->state <= STORE_RUNNING) {
        return BC_OK;
    }
    store_query release = {.sql = "DELETE FROM needs WHERE job = ?1", .values = {job->id}};
    return store_execute(db, &release, error);
}

bc_status store_job_update(store *self, const store_job *job, const json_t *result,
                           bc_error *error) {
    BC_SCRATCH_BUFFER(document);
    BC_SCRATCH_BUFFER(result_text);
    BC_TRY(store_dump(job->document, &document, error));
    store_commit commit = job->state <= STORE_RUNNING ? STORE_UNSYNCED : STORE_URGENT;
    if (result) {
        BC_TRY(store_dump(result, &result_text, error));
        commit = STORE_DURABLE;
    }
    job_change change = {.job = job, .document = document.bytes, .result = result_text.bytes};
    return store_write(self, commit, update_job, &change, error);
}

static bc_status read_result(void *context, sqlite3_stmt *row, bc_error *error) {
    const char *state = (const char *)sqlite3_column_text(row, 0);
    if (state && strcmp(state, store_state_names[STORE_SUCCEEDED]) != 0) {
        return BC_FAIL(error, BC_ERR_CONFLICT,
                       "The job has no result: its state is \"%s\", not \"succeeded\".", state);
    }
    const unsigned char *text = sqlite3_column_text(row, 1);
    if (!state || !text) {
        return BC_FAIL_MEMORY(error);
    }
    bc_buffer_append(context, text, sqlite3_column_bytes(row, 1));
    return bc_buffer_status(context, error);
}

bc_status store_job_result_text(store *self, const char *id, bc_buffer *text, bc_error *error) {
    size_t before = text->size;
    store_query find = {"SELECT state, result FROM jobs WHERE id = ?1", {id}, read_result, text};
    BC_TRY(store_read(self, &find, error));
    return text->size > before ? BC_OK : store_fail_unknown(error, STORE_JOB, id);
}

bc_status store_job_result(store *self, const char *id, json_t **result, bc_error *error) {
    BC_SCRATCH_BUFFER(text);
    BC_TRY(store_job_result_text(self, id, &text, error));
    return store_parse(text.bytes, result, error);
}

typedef struct {
    store_job_visitor *visit;
    void *context;
} job_visit;

static bc_status read_unfinished(void *context, sqlite3_stmt *row, bc_error *error) {
    const job_visit *visitor = context;
    store_id id;
    json_auto_t *document = NULL;
    BC_TRY(store_read_id(&id, row, error));
    BC_TRY(store_column_json(row, 2, &document, error));
    store_job job = {.id = id.text,
                     .state = sqlite3_column_int(row, 1) ? STORE_RUNNING : STORE_QUEUED,
                     .document = document,
                     .crashes = sqlite3_column_int(row, 3),
                     .least_memory = sqlite3_column_int64(row, 4),
                     .wanted_memory = sqlite3_column_int64(row, 5)};
    return visitor->visit(visitor->context, &job, error);
}

bc_status store_jobs_unfinished(store *self, store_job_visitor *visit, void *context,
                                bc_error *error) {
    store_query query = {
        .sql = "SELECT id, state = 'running', document, crashes, least_memory, wanted_memory "
               "FROM jobs WHERE state IN ('queued', 'running') ORDER BY position",
        .read = read_unfinished,
        .context = &(job_visit){visit, context}};
    return store_read(self, &query, error);
}
