/* The queue: jobs from submission to their end. The catalogue holds the truth, and the queue a copy
 * of the jobs that have not ended. Any thread may call these, but the loop thread only those that
 * say so, because the others wait for the disk or the pool. */
#pragma once

#include "server/base/threads.h"
#include "server/jobs/pool.h"
#include "server/remote/dispatch.h"
#include "server/store/store.h"

typedef struct {
    store *store;
    jobs_pool *pool;
    remote_dispatch *dispatch; /* or NULL, to use no workers */
    server_threads *threads;
    size_t max_memory, max_running, max_queue;
    size_t max_young; /* of the running jobs, how many may be in their first second */
} jobs_options;

typedef struct jobs_queue jobs_queue;

/* Takes up the jobs that the last daemon left unfinished. None runs before jobs_start. */
bc_status jobs_open(const jobs_options *options, jobs_queue **opened, bc_error *error);
/* Also the loop thread. `on_end` is called, on any thread, after each job's end. */
void jobs_start(jobs_queue *queue, void (*on_end)(void *context), void *context);
/* Also the loop thread. Interrupts the running jobs, which the next daemon runs again. */
void jobs_stop(jobs_queue *queue);
/* Stops, and waits for the running jobs to let go. No other call may be in progress. */
void jobs_close(jobs_queue *queue);

/* Each `document` is a new reference to the job as the API shows it. */

/* Takes a job's document before the job is committed, so that a failure to reply leaves no job. A
 * second call replaces the first. */
typedef struct {
    bc_status (*write)(void *context, const json_t *document, bc_error *error);
    void *context;
} jobs_receipt;

/* Checks the request, and queues it durably. With a `key` that is known, gives the first job. */
bc_status jobs_submit(jobs_queue *queue, json_t *request, const char *key, jobs_receipt receipt,
                      bc_error *error);
bc_status jobs_get(jobs_queue *queue, const char *id, json_t **document, bc_error *error);
bc_status jobs_list(jobs_queue *queue, const store_page *page, json_t **list, bc_error *error);
/* Returns once the job has stopped. One that has already ended stays as it is. */
bc_status jobs_cancel(jobs_queue *queue, const char *id, bc_error *error);

/* Also the loop thread. The job's document if memory has it, or NULL: then ask jobs_get. */
json_t *jobs_peek(jobs_queue *queue, const char *id);
/* Also the loop thread. Whether it is queued or running. */
bool jobs_is_active(jobs_queue *queue, const char *id);

typedef struct {
    size_t queued, running;
    size_t memory;                     /* granted to the running jobs */
    uint64_t ended[STORE_STATE_COUNT]; /* since the daemon started */
    double run_seconds;                /* of those */
} jobs_figures;

/* Also the loop thread. */
jobs_figures jobs_measure(jobs_queue *queue);
