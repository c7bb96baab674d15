/* Jobs in the catalogue. Its transactions settle every race: between a cancel and an end, between
 * two uses of a key, and between a submission and the deletion of what it needs. */
#include "server/store/schema.h"

#include <string.h>

const char *const store_state_names[STORE_STATE_COUNT] = {"queued", "running", "succeeded",
                                                          "failed", "cancelled"};

typedef struct {
    const store_job *job;
    const store_submission *submission;
    const char *document, *request, *result; /* as JSON */
    const char *needs, *files;
} job_change;

static bc_status check_need(sqlite3 *db, const char *needed, bc_error *error) {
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
    return BC_OK;
}

static bc_status insert_job(sqlite3 *db, const void *context, bc_error *error) {
    const job_change *change = context;
    const store_job *job = change->job;
    store_number least = store_number_of(bc_min(job->least_memory, INT64_MAX));
    store_number wanted = store_number_of(bc_min(job->wanted_memory, INT64_MAX));
    store_query insert = {
        .sql = "INSERT INTO jobs (id, state, least_memory, wanted_memory, idempotency_key, "
               "document, request, needs, outcome_checksum) "
               "VALUES (?1, 'queued', ?2, ?3, ?4, ?5, ?6, ?7, xxh3(?1, NULL, NULL)) "
               "ON CONFLICT (idempotency_key) DO NOTHING",
        .values = {job->id, least.text, wanted.text, change->submission->key, change->document,
                   change->request, change->needs}};
    BC_TRY(store_execute(db, &insert, error));
    if (!sqlite3_changes(db)) {
        return BC_FAIL(error, BC_ERR_CONFLICT, "Another job has this Idempotency-Key.");
    }
    const bc_strings *needs = change->submission->needs;
    for (size_t i = 0; i < needs->count; i++) {
        BC_TRY(check_need(db, needs->items[i], error));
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
    BC_SCRATCH_BUFFER(needs);
    for (size_t i = 0; i < submission->needs->count; i++) {
        bc_buffer_printf(&needs, "%s%s", i ? " " : "", submission->needs->items[i]);
    }
    BC_TRY(bc_buffer_status(&needs, error));
    job_change change = {job, submission, document.bytes, request.bytes, .needs = needs.bytes};
    return store_write(
        self, &(store_transaction){STORE_DURABLE, insert_job, &change, STORE_JOB, job->id}, error);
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
    store_query find = {
        "SELECT request, document, verified(id, idempotency_key = ?1 AND " STORE_JOB_IS_SOUND
        ") FROM jobs WHERE idempotency_key = ?1",
        {submission->key},
        read_keyed,
        &(key_search){submission->request, document}};
    return store_read(self, &find, error);
}

static bc_status update_job(sqlite3 *db, const void *context, bc_error *error) {
    const job_change *change = context;
    const store_job *job = change->job;
    store_number crashes = store_number_of(job->crashes);
    /* A damaged row keeps its checksum, and so stays damaged. */
    store_query update = {
        .sql = "UPDATE jobs SET state = ?2, crashes = ?3, document = ?4, files = ?5, result = ?6, "
               "outcome_checksum = xxh3(?1, ?5, ?6), "
               "needs = iif(?2 IN ('queued', 'running'), needs, NULL), "
               "checksum = iif(" STORE_JOB_IS_SOUND ", NULL, checksum) "
               "WHERE id = ?1 AND " STORE_JOB_IS_UNFINISHED,
        .values = {job->id, store_state_names[job->state], crashes.text, change->document,
                   change->files, change->result}};
    BC_TRY(store_execute(db, &update, error));
    return sqlite3_changes(db) ? BC_OK
                               : BC_FAIL(error, BC_ERR_CONFLICT, "The job has already ended.");
}

bc_status store_job_update(store *self, const store_job *job, const json_t *result,
                           bc_error *error) {
    BC_SCRATCH_BUFFER(document);
    BC_SCRATCH_BUFFER(result_text);
    BC_SCRATCH_BUFFER(files);
    BC_TRY(store_dump(job->document, &document, error));
    store_commit commit = job->state <= STORE_RUNNING ? STORE_UNSYNCED : STORE_URGENT;
    if (result) {
        BC_TRY(store_dump(result, &result_text, error));
        BC_TRY(store_job_files_describe(self, job->id, &files, error));
        commit = STORE_DURABLE;
    }
    job_change change = {
        .job = job, .document = document.bytes, .result = result_text.bytes, .files = files.bytes};
    return store_write(self, &(store_transaction){commit, update_job, &change, STORE_JOB, job->id},
                       error);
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
    store_query find = {"SELECT state, result, verified(?1, id = ?1 AND " STORE_JOB_IS_WHOLE
                        ") FROM jobs WHERE id = ?1",
                        {id},
                        read_result,
                        text};
    BC_TRY(store_read(self, &find, error));
    return text->size > before ? BC_OK : store_fail_absent(self, STORE_JOB, id, error);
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
               "FROM jobs WHERE " STORE_JOB_IS_UNFINISHED " AND " STORE_JOB_IS_SOUND
               " ORDER BY position",
        .read = read_unfinished,
        .context = &(job_visit){visit, context}};
    return store_read(self, &query, error);
}
