/* The data folder: a catalogue in SQLite, and a folder of files for each dataset and job.
 *
 * Files are written and synced first, and the catalogue's commit then makes them exist. Whatever
 * is read is compared with its checksum, and damage is BC_ERR_CORRUPT. Every function is
 * thread-safe and waits for the disk, so none is for the loop thread. */
#pragma once

#include "api/json.h"
#include "core/base/buffer.h"

#include <linux/limits.h>

enum { STORE_FORMAT = 2 };

typedef struct store store;

typedef enum { STORE_DATASET, STORE_JOB } store_kind;

typedef enum {
    STORE_QUEUED,
    STORE_RUNNING,
    STORE_SUCCEEDED,
    STORE_FAILED,
    STORE_CANCELLED,
    STORE_STATE_COUNT
} store_state;

extern const char *const store_state_names[STORE_STATE_COUNT];

typedef struct {
    char text[24];
} store_id;

typedef struct {
    char text[PATH_MAX];
} store_path;

/* Creates the folder if need be, locks it, mends what is damaged, and removes what a crash left
 * behind. */
bc_status store_open(const char *folder, store **opened, bc_error *error);
void store_close(store *self);

/* Folders and files. */

bc_status store_new_id(store_kind kind, store_id *id, bc_error *error);
store_path store_folder(const store *self, store_kind kind, const char *id);
bc_status store_folder_create(const store *self, store_kind kind, const char *id, bc_error *error);
/* Makes the folder's entries, and the folder itself, durable. */
bc_status store_folder_sync(const store *self, store_kind kind, const char *id, bc_error *error);
/* Changes when a file in the folder is written to, cut short, replaced or removed. */
uint64_t store_folder_stamp(const store *self, store_kind kind, const char *id);
/* What cannot be removed now is removed at the next start. */
void store_folder_remove(const store *self, store_kind kind, const char *id);
/* open(2) on a file of a job. -1 and errno on failure, also if `name` is not a plain name. */
int store_job_file(const store *self, const char *id, const char *name, int flags);

enum { STORE_PIECE_BYTES = 1 << 20 };

/* A file of a succeeded job, which is read in order. */
typedef struct {
    int descriptor;
    uint64_t size, checksum;
    uint64_t offset, sum; /* of what has been read */
    store_id job;
    char name[NAME_MAX + 1];
} store_file;

bc_status store_job_has_file(store *self, const char *id, const char *name, bool *has,
                             bc_error *error);
/* Opens a file that the job is known to have written. The caller closes its descriptor. */
bc_status store_job_file_open(store *self, const char *id, const char *name, store_file *file,
                              bc_error *error);
/* The next STORE_PIECE_BYTES, or the rest. Damage anywhere fails the last piece. */
bc_status store_file_read(store_file *file, void *piece, bc_error *error);
/* Reads ahead to its end. */
bc_status store_file_verify(const store_file *file, bc_error *error);
/* Appends the whole of such a file. */
bc_status store_job_file_read(store *self, const char *id, const char *name, bc_buffer *contents,
                              bc_error *error);
/* Fails with errno as the cause. `action` completes "Cannot …". */
bc_status store_fail_errno(bc_error *error, const char *action);

/* Appends `value` as compact JSON. */
bc_status store_dump(const json_t *value, bc_buffer *text, bc_error *error);

/* Either kind. A document is the JSON that the API shows. An unknown id is BC_ERR_NOT_FOUND. */

/* `document` may be NULL, to ask only whether it exists. */
bc_status store_get(store *self, store_kind kind, const char *id, json_t **document,
                    bc_error *error);
/* BC_ERR_CONFLICT while it is, or is needed by, a queued or running job. */
bc_status store_delete(store *self, store_kind kind, const char *id, bc_error *error);

typedef struct {
    int64_t after; /* a page's "next", or 0 for the first page */
    size_t limit;
    const char *state; /* of jobs, or NULL for any */
} store_page;

/* {"items", "next"}, newest first. */
bc_status store_list(store *self, store_kind kind, const store_page *page, json_t **list,
                     bc_error *error);

typedef struct {
    int64_t datasets, jobs;
    uint64_t free_bytes;
} store_usage;

bc_status store_measure(store *self, store_usage *usage, bc_error *error);

bc_status store_dataset_add(store *self, const char *id, const json_t *document, bc_error *error);

/* Jobs. */

typedef struct {
    const char *id;
    store_state state;
    json_t *document;
    int crashes; /* how often the daemon died while the job ran */
    size_t least_memory, wanted_memory;
} store_job;

typedef struct {
    const char *key;         /* the Idempotency-Key, or NULL */
    const json_t *request;   /* as it was sent */
    const bc_strings *needs; /* ids of the datasets and jobs that must stay until it ends */
} store_submission;

/* BC_ERR_CONFLICT if the key is taken, and BC_ERR_NOT_FOUND if something that it needs is gone. */
bc_status store_job_add(store *self, const store_job *job, const store_submission *submission,
                        bc_error *error);
/* The document of the job that was submitted with this key, or NULL if there is none.
 * BC_ERR_KEY_REUSED if that came with another request. */
bc_status store_job_by_key(store *self, const store_submission *submission, json_t **document,
                           bc_error *error);
/* Records the job's state, document and crashes, and its result and files unless `result` is NULL.
 * An ended job never changes: that is BC_ERR_CONFLICT. An end is durable. Any other change survives
 * the daemon's death, but perhaps not the machine's, and costs no sync. */
bc_status store_job_update(store *self, const store_job *job, const json_t *result,
                           bc_error *error);
/* Appends the result, as JSON. BC_ERR_CONFLICT unless the job succeeded. */
bc_status store_job_result_text(store *self, const char *id, bc_buffer *text, bc_error *error);
bc_status store_job_result(store *self, const char *id, json_t **result, bc_error *error);

/* Visits the queued and running jobs, oldest first. `visit` may update them. */
typedef bc_status store_job_visitor(void *context, const store_job *job, bc_error *error);
bc_status store_jobs_unfinished(store *self, store_job_visitor *visit, void *context,
                                bc_error *error);
